// Package eventlog is the services' view of a durable, partitioned log: Kafka, or a file.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Topic is a topic's name without the namespace.
type Topic string

// The topics of a deployment.
const (
	Commands  Topic = "commands"
	Links     Topic = "links"
	Overrides Topic = "overrides"
	Clicks    Topic = "clicks"
	Rejects   Topic = "rejects"
)

// Topics lists every topic.
func Topics() []Topic { return []Topic{Commands, Links, Overrides, Clicks, Rejects} }

// Retention is how long the topic's records are kept; 0 is for ever.
func (t Topic) Retention() time.Duration {
	const day = 24 * time.Hour
	switch t {
	case Overrides:
		return 0
	case Commands, Rejects:
		return 14 * day
	default:
		return 7 * day
	}
}

// Partitions is the topic's partition count in a deployment set up with count. Overrides has one, so that
// a service can read it before it knows the count.
func (t Topic) Partitions(count int) int {
	if t == Overrides || t == Rejects {
		return 1
	}
	return count
}

// Partition is one ordered sequence of records.
type Partition struct {
	Topic Topic
	Index int
}

func (p Partition) String() string { return fmt.Sprintf("%s/%d", p.Topic, p.Index) }

// Record is an entry of a partition. Offsets start at 0 and rise, maybe with gaps.
type Record struct {
	Offset     int64
	Time       time.Time
	Key, Value []byte
}

// MaxValueSize is the largest value that Append takes.
const MaxValueSize = 512 << 10

// ErrNotSetUp means that the log answered, and lacks a topic.
var ErrNotSetUp = errors.New("the topics do not exist: run `shortline setup`")

// Log is safe for concurrent use. Every call returns promptly once its context ends.
type Log interface {
	// Append returns nil once the record is durable. Concurrent calls share a write, and a lone call waits
	// for no timer. It retries passing faults until ctx ends. After an error the record may be there all
	// the same, and after nil it may be there twice. The log keeps key and value: don't change them.
	Append(ctx context.Context, p Partition, key, value []byte) error

	// Read returns some records from offset on, about 1 MiB at most, and the offset to ask for next. It
	// waits up to half a second for the first. It steps over offsets lost to retention; an offset past the
	// end is an error. The caller owns the records.
	Read(ctx context.Context, p Partition, offset int64) (records []Record, next int64, err error)

	// End returns an offset above that of every record whose Append had returned when End was called.
	End(ctx context.Context, p Partition) (int64, error)

	// OffsetAt returns the offset of the first record appended at t or later, or else the end.
	OffsetAt(ctx context.Context, p Partition, t time.Time) (int64, error)

	// Committed returns the next offset that group will work on in each of topic's first count partitions:
	// 0 where it has committed none.
	Committed(ctx context.Context, group string, topic Topic, count int) ([]int64, error)

	// Consume joins group and runs work, in a goroutine of its own, for each partition of topic that falls
	// to this process. The context of work ends when the partition is taken away; work may still commit
	// then, and must return. Consume outlasts outages, and returns once ctx has ended and all work has.
	Consume(ctx context.Context, group string, topic Topic, work func(context.Context, Claim)) error
}

// Claim is a consumer's hold on a partition.
type Claim struct {
	Partition Partition
	// Offset is the group's committed offset, or 0.
	Offset int64
	// Commit records that everything below next is done. It has a time limit of its own.
	Commit func(next int64) error
}
