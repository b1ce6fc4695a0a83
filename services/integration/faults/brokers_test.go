package faults

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

const (
	askTimeout = 10 * time.Second
	// clientID is the product's, so that its quota applies.
	clientID = "shortline"
)

// ask sends one request straight to the broker with this node id. The proof that a fault took hold needs one
// broker's own view, and must not rest on the client that is being tested.
func ask[Response protocol.Message](ctx context.Context, c *cluster, broker int, version int16, request protocol.Message) (none Response, _ error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.kafka.Brokers[broker-1].Addr)
	if err != nil {
		return none, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(askTimeout)); err != nil {
		return none, err
	}
	response, err := protocol.RoundTrip(conn, version, 0, clientID, request)
	if err != nil {
		return none, fmt.Errorf("ask broker %d for %v: %w", broker, request.ApiKey(), err)
	}
	return response.(Response), nil
}

func brokerError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

func (c *cluster) brokerIDs() (ids []int) {
	for i := range c.kafka.Brokers {
		ids = append(ids, i+1)
	}
	return ids
}

func (c *cluster) topicName(topic eventlog.Topic) string { return c.Namespace + "." + string(topic) }

// topicsOn returns all the topics that a broker knows.
func (c *cluster) topicsOn(ctx context.Context, broker int) ([]metadata.ResponseTopic, error) {
	response, err := ask[*metadata.Response](ctx, c, broker, 8, &metadata.Request{})
	if err != nil {
		return nil, err
	}
	return response.Topics, nil
}

// leaderOf returns the broker that leads a partition, in the view of the broker that is asked.
func (c *cluster) leaderOf(ctx context.Context, asked int, topic eventlog.Topic, index int) (int, error) {
	topics, err := c.topicsOn(ctx, asked)
	for _, t := range topics {
		for _, p := range t.Partitions {
			if t.Name == c.topicName(topic) && int(p.PartitionIndex) == index && p.LeaderID > 0 {
				return int(p.LeaderID), nil
			}
		}
	}
	return 0, errors.Join(err, fmt.Errorf("broker %d knows no leader of %s/%d", asked, topic, index))
}

// endOn fails unless the broker believes that it leads the partition.
func (c *cluster) endOn(ctx context.Context, broker int, topic eventlog.Topic, index int) (int64, error) {
	response, err := ask[*listoffsets.Response](ctx, c, broker, 5, &listoffsets.Request{ReplicaID: -1, Topics: []listoffsets.RequestTopic{{
		Topic:      c.topicName(topic),
		Partitions: []listoffsets.RequestPartition{{Partition: int32(index), CurrentLeaderEpoch: -1, Timestamp: kafkago.LastOffset}},
	}}})
	if err != nil {
		return 0, err
	}
	answer := response.Topics[0].Partitions[0]
	return answer.Offset, brokerError(answer.ErrorCode)
}

// ends returns where each partition of the topics ends.
func (c *cluster) ends(ctx context.Context, topics ...eventlog.Topic) (ends []int64, err error) {
	for _, topic := range topics {
		for index := range topic.Partitions(partitions) {
			leader, err := c.leaderOf(ctx, 1, topic, index)
			if err != nil {
				return nil, err
			}
			end, err := c.endOn(ctx, leader, topic, index)
			if err != nil {
				return nil, err
			}
			ends = append(ends, end)
		}
	}
	return ends, nil
}

func sum(values []int64) (total int64) {
	for _, v := range values {
		total += v
	}
	return total
}

// inSync fails while a broker is catching up, when losing another would be two faults at once.
func (c *cluster) inSync(ctx context.Context) error {
	for _, broker := range c.brokerIDs() {
		topics, err := c.topicsOn(ctx, broker)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(topics, func(t metadata.ResponseTopic) bool { return t.Name == c.topicName(eventlog.Commands) }) {
			return fmt.Errorf("broker %d does not know the commands", broker)
		}
		for _, t := range topics {
			for _, p := range t.Partitions {
				if len(p.IsrNodes) < len(c.kafka.Brokers) {
					return fmt.Errorf("%s/%d has %d replicas in sync, says broker %d", t.Name, p.PartitionIndex, len(p.IsrNodes), broker)
				}
			}
		}
	}
	return nil
}
