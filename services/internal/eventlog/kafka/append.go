package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/shortline-dev/shortline/services/internal/batch"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	// maxMessageBytes is Kafka's default limit on one partition's share of a request.
	maxMessageBytes = 1 << 20
	batchBytes      = maxMessageBytes - 1024
	queuedBatches   = 32
	// recordOverhead is the most that framing adds to a record.
	recordOverhead = 32
	// routesTTL is how long Append trusts its copy of the transport's metadata while nothing fails.
	routesTTL = 100 * time.Millisecond
)

// queue holds the records for all partitions that one broker leads, so that they share a request.
type queue = batch.Queue[entry]

type entry struct {
	to         destination
	key, value []byte
}

type destination struct {
	topic *topic
	index int32
}

// routes has the leader and the queue of each partition of a topic.
type routes struct {
	leaders []int32
	queues  []*queue
	made    time.Time
}

// Append implements eventlog.Log.
func (l *Log) Append(ctx context.Context, p eventlog.Partition, key, value []byte) error {
	if len(value) > eventlog.MaxValueSize {
		return fmt.Errorf("append to %s: a value of %d bytes is over the limit of %d", p, len(value), eventlog.MaxValueSize)
	}
	e := entry{destination{l.topics[p.Topic], int32(p.Index)}, key, value}
	maxAge := routesTTL
	err := retry(ctx, worthResending, func() error {
		q, err := l.route(ctx, e.to, maxAge)
		maxAge = 0
		if err != nil {
			return err
		}
		err = q.Do(ctx, e, len(key)+len(value)+recordOverhead)
		if refused, ok := errors.AsType[refusals](err); ok {
			return refused[e.to]
		}
		return err
	})
	if err != nil {
		return l.failure("append to "+p.String(), err)
	}
	return nil
}

func worthResending(err error) bool {
	for _, final := range []error{
		errClosed, errNoPartition, batch.ErrFull,
		kafkago.MessageSizeTooLarge, kafkago.RecordListTooLarge, kafkago.InvalidRecord, kafkago.TopicAuthorizationFailed,
	} {
		if errors.Is(err, final) {
			return false
		}
	}
	return true
}

func (l *Log) route(ctx context.Context, to destination, maxAge time.Duration) (*queue, error) {
	r := to.topic.routes.Load()
	if r == nil || time.Since(r.made) >= maxAge {
		leaders, err := l.cachedLeaders(ctx, to.topic)
		if err != nil {
			return nil, err
		}
		r = &routes{leaders: leaders, queues: l.queuesOf(leaders), made: time.Now()}
		to.topic.routes.Store(r)
	}
	if err := checkLeader(r.leaders, int(to.index)); err != nil {
		return nil, err
	}
	return r.queues[to.index], nil
}

func (l *Log) queuesOf(leaders []int32) []*queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	queues := make([]*queue, len(leaders))
	for i, leader := range leaders {
		if l.queues[leader] == nil {
			l.queues[leader] = batch.New(batch.Limits{Batch: batchBytes, Batches: queuedBatches}, l.produce)
		}
		queues[i] = l.queues[leader]
	}
	return queues
}
