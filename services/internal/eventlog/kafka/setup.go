package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	defaultPartitions = 12
	setupTimeout      = time.Minute
	// setupStepTimeout gives a controller that has just started time to create the topics.
	setupStepTimeout = 15 * time.Second
	// Retention drops only whole segments, and by default one stays open for a week.
	segmentAge = 12 * time.Hour
)

// Setup creates the missing topics, waits until every partition answers, and returns the partition count.
// The count of existing topics wins: partitions must be that or 0. For new topics 0 means 12. It is safe to
// repeat and to race, and fails at once if no broker can be reached.
func (l *Log) Setup(ctx context.Context, partitions int) (int, error) {
	if partitions < 0 {
		return 0, fmt.Errorf("the partition count is %d, and can't be negative", partitions)
	}
	var count int
	err := call(ctx, setupTimeout, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, setupStepTimeout)
		defer cancel()
		if count, err = l.ensureTopics(ctx, partitions); err != nil {
			return err
		}
		return l.probePartitions(ctx, count)
	})
	if err != nil {
		return 0, l.failure("set up the topics", err)
	}
	return count, nil
}

// ensureTopics returns errCatchingUp until a broker shows all topics.
func (l *Log) ensureTopics(ctx context.Context, wanted int) (int, error) {
	cluster, err := l.freshMetadata(ctx)
	if err != nil {
		return 0, err
	}
	var count int
	var missing []eventlog.Topic
	for _, t := range eventlog.Topics() {
		leaders, err := leadersOf(cluster, l.topics[t])
		if errors.Is(err, eventlog.ErrNotSetUp) {
			missing = append(missing, t)
			continue
		}
		if err != nil {
			return 0, err
		}
		if followsCount := t.Partitions(0) == 0; followsCount && count == 0 {
			count = cmp.Or(wanted, len(leaders))
		}
		if len(leaders) != t.Partitions(count) {
			return 0, fmt.Errorf("topic %s has %d partitions, not %d, and the count can't change",
				l.topics[t].name, len(leaders), t.Partitions(count))
		}
	}
	if len(missing) == 0 {
		return count, nil
	}
	if count == 0 {
		// The first topic alone settles the count, so that racing calls can't leave a mix.
		count, missing = cmp.Or(wanted, defaultPartitions), missing[:1]
	}
	if err := l.createTopics(ctx, missing, count, len(cluster.Brokers)); err != nil {
		return 0, err
	}
	return 0, errCatchingUp
}

func (l *Log) createTopics(ctx context.Context, topics []eventlog.Topic, count, brokers int) error {
	if brokers == 0 {
		return errCatchingUp
	}
	request := &kafkago.CreateTopicsRequest{}
	for _, t := range topics {
		request.Topics = append(request.Topics, topicConfig(l.topics[t].name, t, count, brokers))
	}
	response, err := l.client.CreateTopics(ctx, request)
	if err != nil {
		return err
	}
	for _, t := range request.Topics {
		switch err := response.Errors[t.Topic]; {
		case err == nil:
			l.config.Logger.Info("created topic", "topic", t.Topic, "partitions", t.NumPartitions, "replicas", t.ReplicationFactor)
		case !errors.Is(err, kafkago.TopicAlreadyExists):
			return fmt.Errorf("create %s: %w", t.Topic, err)
		}
	}
	return nil
}

func topicConfig(name string, t eventlog.Topic, count, brokers int) kafkago.TopicConfig {
	replicas := min(brokers, 3)
	retention := cmp.Or(t.Retention().Milliseconds(), -1)
	config := kafkago.TopicConfig{
		Topic:             name,
		NumPartitions:     t.Partitions(count),
		ReplicationFactor: replicas,
		ConfigEntries: []kafkago.ConfigEntry{
			{ConfigName: "cleanup.policy", ConfigValue: "delete"},
			{ConfigName: "retention.ms", ConfigValue: strconv.FormatInt(retention, 10)},
			{ConfigName: "retention.bytes", ConfigValue: "-1"},
			{ConfigName: "max.message.bytes", ConfigValue: strconv.Itoa(maxMessageBytes)},
			{ConfigName: "message.timestamp.type", ConfigValue: "LogAppendTime"},
			{ConfigName: "min.insync.replicas", ConfigValue: strconv.Itoa(max(replicas-1, 1))},
			{ConfigName: "unclean.leader.election.enable", ConfigValue: "false"},
		},
	}
	if retention > 0 {
		config.ConfigEntries = append(config.ConfigEntries,
			kafkago.ConfigEntry{ConfigName: "segment.ms", ConfigValue: strconv.FormatInt(segmentAge.Milliseconds(), 10)})
	}
	return config
}

// probePartitions asks each leader, since metadata names one before it is ready.
func (l *Log) probePartitions(ctx context.Context, count int) error {
	for _, t := range eventlog.Topics() {
		for index := range t.Partitions(count) {
			p := eventlog.Partition{Topic: t, Index: index}
			_, err := l.locate(ctx, p)
			if err == nil {
				_, err = l.end(ctx, p)
			}
			if errors.Is(err, eventlog.ErrNotSetUp) {
				err = errCatchingUp // another broker has just shown the topic
			}
			if err != nil {
				return fmt.Errorf("%s: %w", p, err)
			}
		}
	}
	return nil
}
