// Package bus publishes and reads events on a log.
package bus

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	kafkago "github.com/segmentio/kafka-go"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/retry"
)

// Bus is a log together with its deployment's partition count.
type Bus struct {
	eventlog.Log
	indexes    []int
	logger     *slog.Logger
	retries    *retry.Monitor
	reading    *retry.Retrier
	committing *retry.Retrier
	lag        *prometheus.GaugeVec
	stalled    *prometheus.GaugeVec
	rejects    prometheus.Counter
}

// New returns a Bus. Until SetPartitions it can reach only the topics that have one partition.
func New(log eventlog.Log, logger *slog.Logger, retries *retry.Monitor, registry prometheus.Registerer) *Bus {
	labels := []string{"reader", "topic", "partition"}
	return &Bus{
		Log: log, logger: logger, retries: retries, reading: retries.New("read the log"),
		committing: retries.New("commit an offset"),
		rejects: promauto.With(registry).NewCounter(prometheus.CounterOpts{
			Name: "shortline_rejects_total", Help: "Corrupt records parked in the topic rejects.",
		}),
		lag: promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
			Name: "shortline_tail_lag_seconds", Help: "How far a reader is behind its partition.",
		}, labels),
		stalled: promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
			Name: "shortline_tail_stalled", Help: "1 while a reader waits at an event of a newer format.",
		}, labels),
	}
}

// SetPartitions must be called before the Bus is shared.
func (b *Bus) SetPartitions(count int) {
	b.indexes = make([]int, count)
	for i := range b.indexes {
		b.indexes[i] = i
	}
}

// Count is the deployment's partition count.
func (b *Bus) Count() int { return len(b.indexes) }

// Partitions lists the partitions of topic.
func (b *Bus) Partitions(topic eventlog.Topic) []eventlog.Partition {
	partitions := make([]eventlog.Partition, topic.Partitions(b.Count()))
	for i := range partitions {
		partitions[i] = eventlog.Partition{Topic: topic, Index: i}
	}
	return partitions
}

// PartitionOf returns where topic keeps the records of a key. It agrees with Kafka's Java client.
func (b *Bus) PartitionOf(topic eventlog.Topic, key []byte) eventlog.Partition {
	p := eventlog.Partition{Topic: topic}
	if topic.Partitions(b.Count()) > 1 {
		p.Index = kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: key}, b.indexes...)
	}
	return p
}

// Message is an event that is ready to send.
type Message struct {
	To         eventlog.Partition
	Key, Value []byte
}

// Message encodes e for the partition of key.
func (b *Bus) Message(topic eventlog.Topic, key string, e *event.Event) (Message, error) {
	value, err := event.Marshal(e)
	m := Message{Key: []byte(key), Value: value}
	m.To = b.PartitionOf(topic, m.Key)
	return m, err
}

// Send returns nil once m is durable. After an error it may be in the log all the same.
func (b *Bus) Send(ctx context.Context, m Message) error { return b.Append(ctx, m.To, m.Key, m.Value) }

// Publish is Message and then Send.
func (b *Bus) Publish(ctx context.Context, topic eventlog.Topic, key string, e *event.Event) error {
	m, err := b.Message(topic, key, e)
	if err != nil {
		return err
	}
	return b.Send(ctx, m)
}

// ReadToEnd passes on the records from at to where the partition ends now, and maybe a few more. It stops at the first
// error, and leaves at behind the last records that were taken.
func (b *Bus) ReadToEnd(ctx context.Context, p eventlog.Partition, at *eventlog.Position, take func([]eventlog.Record) error) error {
	end, err := b.End(ctx, p)
	// A position that starts out past the end has not reached it: records were lost, and Read will move it back.
	for done := *at == end; err == nil && !done; {
		records, next, readErr := b.Read(ctx, p, *at)
		if readErr != nil {
			return readErr
		}
		if err := take(records); err != nil {
			return err
		}
		if next.Term != end.Term {
			end, err = b.End(ctx, p)
		}
		done, *at = next == end || next.Term == at.Term && next.Reached(end), next
	}
	return err
}
