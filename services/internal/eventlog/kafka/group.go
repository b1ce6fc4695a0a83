package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/time/rate"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	// sessionTimeout is how long a crashed consumer keeps its partitions. Heartbeats stop at a rebalance, so it
	// is also how long work has to finish and commit then.
	sessionTimeout    = 8 * time.Second
	heartbeatInterval = time.Second
	rebalanceTimeout  = 10 * time.Second
	// joinTimeout covers the steps of joining that kafka-go gives no deadline, such as SASL.
	joinTimeout  = 30 * time.Second
	joinBackoff  = 250 * time.Millisecond
	leaveTimeout = time.Second
	logInterval  = 30 * time.Second
)

// Committed implements eventlog.Log.
func (l *Log) Committed(ctx context.Context, group string, topic eventlog.Topic, count int) ([]int64, error) {
	name := l.qualify(string(topic))
	indexes := make([]int, count)
	for i := range indexes {
		indexes[i] = i
	}
	request := &kafkago.OffsetFetchRequest{GroupID: l.qualify(group), Topics: map[string][]int{name: indexes}}
	offsets := make([]int64, count)
	err := call(ctx, callTimeout, func(ctx context.Context) error {
		if _, err := l.routesOf(ctx, eventlog.Partition{Topic: topic, Index: count - 1}); err != nil {
			return err
		}
		response, err := l.client.OffsetFetch(ctx, request)
		switch {
		case err != nil:
			return err
		case errors.Is(response.Error, kafkago.GroupIdNotFound):
			return nil
		case response.Error != nil:
			return response.Error
		}
		for _, p := range response.Topics[name] {
			if p.Error != nil {
				return p.Error
			}
			if p.Partition >= 0 && p.Partition < count {
				offsets[p.Partition] = max(p.CommittedOffset, 0)
			}
		}
		return nil
	})
	if err != nil {
		return nil, l.failure("fetch the offsets of group "+group, err)
	}
	return offsets, nil
}

// Consume implements eventlog.Log. Work that returns early leaves its partition idle until the next rebalance.
func (l *Log) Consume(ctx context.Context, group string, topic eventlog.Topic, work func(context.Context, eventlog.Claim)) error {
	if l.topics[topic] == nil {
		return fmt.Errorf("consume %s: %w", topic, errNoPartition)
	}
	c := consumer{log: l, group: l.qualify(group), topic: topic, work: work}
	warn := rate.Sometimes{Interval: logInterval}
	for {
		err := c.takePart(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
		if errors.Is(err, errClosed) {
			return err
		}
		warn.Do(func() {
			l.config.Logger.Warn("outside the consumer group, and still trying", "group", c.group, "error", err)
		})
		sleep(ctx, joinBackoff)
	}
}

type consumer struct {
	log   *Log
	group string
	topic eventlog.Topic
	work  func(context.Context, eventlog.Claim)
}

// takePart is one membership of the group, from joining to the first error.
func (c *consumer) takePart(ctx context.Context) error {
	// Joining would create a missing topic where the broker allows it, or else get no partitions for ever.
	err := call(ctx, callTimeout, func(ctx context.Context) error { return c.log.confirm(ctx, c.log.topics[c.topic]) })
	if err != nil {
		return c.log.failure("find the topic", err)
	}
	connections, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	group, err := kafkago.NewConsumerGroup(c.groupConfig(connections))
	if err != nil {
		return c.log.failure("join", err)
	}
	defer func() {
		defer time.AfterFunc(leaveTimeout, hangUp).Stop()
		_ = group.Close() // always nil
	}()
	for ctx.Err() == nil {
		joining, cancel := context.WithTimeout(ctx, joinTimeout)
		generation, err := group.Next(joining)
		cancel()
		if err == nil {
			c.serve(ctx, generation)
		} else if !errors.Is(err, kafkago.RebalanceInProgress) {
			return c.log.failure("join", err)
		}
	}
	return ctx.Err()
}

func (c *consumer) groupConfig(connections context.Context) kafkago.ConsumerGroupConfig {
	// kafka-go asks the first broker that accepts a connection, and a paused one does.
	brokers := slices.Clone(c.log.config.Brokers)
	rand.Shuffle(len(brokers), func(i, j int) { brokers[i], brokers[j] = brokers[j], brokers[i] })
	return kafkago.ConsumerGroupConfig{
		ID:      c.group,
		Brokers: brokers,
		Topics:  []string{c.log.topics[c.topic].name},
		Dialer: &kafkago.Dialer{
			ClientID:      clientID,
			Timeout:       dialTimeout,
			TLS:           c.log.config.TLS,
			SASLMechanism: c.log.sasl,
			DialFunc:      dialUntil(connections),
		},
		StartOffset:       kafkago.FirstOffset,
		SessionTimeout:    sessionTimeout,
		HeartbeatInterval: heartbeatInterval,
		RebalanceTimeout:  rebalanceTimeout,
		JoinGroupBackoff:  joinBackoff,
		Timeout:           callTimeout,
	}
}

// serve returns once the generation or ctx has ended, and all work has. The generation waits for the one
// function that it started, so its connection is there for the last commits.
func (c *consumer) serve(ctx context.Context, generation *kafkago.Generation) {
	name := c.log.topics[c.topic].name
	assignments := generation.Assignments[name]
	c.log.config.Logger.Info("joined the consumer group", "group", c.group, "generation", generation.ID, "partitions", len(assignments))
	done := make(chan struct{})
	generation.Start(func(member context.Context) {
		// Ending the generation here would start a new join, which holds up leaving until the session times out.
		defer func() { <-member.Done() }()
		defer close(done)
		if member.Err() != nil {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(member, cancel)()
		var workers sync.WaitGroup
		for _, a := range assignments {
			p := eventlog.Partition{Topic: c.topic, Index: a.ID}
			commit := func(next int64) error {
				if err := generation.CommitOffsets(map[string]map[int]int64{name: {a.ID: next}}); err != nil {
					return c.log.failure(fmt.Sprintf("commit offset %d of %s", next, p), err)
				}
				return nil
			}
			workers.Go(func() { c.work(ctx, eventlog.Claim{Partition: p, Offset: max(a.Offset, 0), Commit: commit}) })
		}
		<-ctx.Done()
		workers.Wait()
	})
	<-done
}

// dialUntil makes connections that close when lifetime ends: nothing else interrupts kafka-go's group calls.
func dialUntil(lifetime context.Context) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(lifetime, cancel)()
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn, context.AfterFunc(lifetime, func() { _ = conn.Close() })}, nil
	}
}

type watchedConn struct {
	net.Conn
	unwatch func() bool
}

func (c watchedConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}
