package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

// Read implements eventlog.Log. The records of one call share a buffer.
func (l *Log) Read(ctx context.Context, p eventlog.Partition, offset int64) ([]eventlog.Record, int64, error) {
	var records []eventlog.Record
	var next int64
	err := l.callLeader(ctx, "read", p, func(ctx context.Context) (err error) {
		records, next, err = l.fetch(ctx, p, offset)
		if !errors.Is(err, kafkago.OffsetOutOfRange) {
			return err
		}
		first, err := l.listOffset(ctx, p, kafkago.FirstOffset)
		if err != nil {
			return err
		}
		if offset >= first {
			return fmt.Errorf("offset %d is past the end: %w", offset, kafkago.OffsetOutOfRange)
		}
		records, next, err = l.fetch(ctx, p, first)
		return err
	})
	if err != nil {
		return nil, offset, err
	}
	return records, next, nil
}

// End implements eventlog.Log. Concurrent calls share the next request.
func (l *Log) End(ctx context.Context, p eventlog.Partition) (end int64, err error) {
	err = l.callLeader(ctx, "find the end of", p, func(ctx context.Context) (err error) {
		end, err = l.sharedEnd(p).get(ctx)
		return err
	})
	return end, err
}

func (l *Log) sharedEnd(p eventlog.Partition) *shared[int64] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ends[p] == nil {
		l.ends[p] = share(func(ctx context.Context) (int64, error) { return l.end(ctx, p) })
	}
	return l.ends[p]
}

// OffsetAt implements eventlog.Log, to the millisecond and by the broker's clock.
func (l *Log) OffsetAt(ctx context.Context, p eventlog.Partition, t time.Time) (offset int64, err error) {
	err = l.callLeader(ctx, "find a time in", p, func(ctx context.Context) (err error) {
		// The end comes first: asked afterwards, it would skip a record appended between the two.
		if offset, err = l.end(ctx, p); err != nil {
			return err
		}
		// Negative times have meanings of their own.
		found, err := l.listOffset(ctx, p, max(t.UnixMilli(), 0))
		if err == nil && found >= 0 {
			offset = found
		}
		return err
	})
	return offset, err
}

func (l *Log) callLeader(ctx context.Context, action string, p eventlog.Partition, try func(context.Context) error) error {
	err := call(ctx, callTimeout, func(ctx context.Context) error {
		if _, err := l.locate(ctx, p); err != nil {
			return err
		}
		return try(ctx)
	})
	if err != nil {
		return l.failure(action+" "+p.String(), err)
	}
	return nil
}

func (l *Log) end(ctx context.Context, p eventlog.Partition) (int64, error) {
	end, err := l.listOffset(ctx, p, kafkago.LastOffset)
	if err == nil && end < 0 {
		return 0, kafkago.OffsetNotAvailable
	}
	return end, err
}

// listOffset returns -1 if no record is as new as timestamp.
func (l *Log) listOffset(ctx context.Context, p eventlog.Partition, timestamp int64) (int64, error) {
	response, err := l.transport.RoundTrip(ctx, l.client.Addr, &listoffsets.Request{
		ReplicaID: -1,
		Topics: []listoffsets.RequestTopic{{
			Topic:      l.topics[p.Topic].name,
			Partitions: []listoffsets.RequestPartition{{Partition: int32(p.Index), CurrentLeaderEpoch: -1, Timestamp: timestamp}},
		}},
	})
	if err != nil {
		return 0, err
	}
	topics := response.(*listoffsets.Response).Topics
	if len(topics) != 1 || len(topics[0].Partitions) != 1 {
		return 0, errUnanswered
	}
	answer := topics[0].Partitions[0]
	if err := brokerError(answer.ErrorCode); err != nil {
		return 0, err
	}
	return answer.Offset, nil
}
