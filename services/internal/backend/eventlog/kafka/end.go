package kafka

import (
	"context"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

// End implements eventlog.Log. Concurrent calls share the next requests.
func (l *Log) End(ctx context.Context, p eventlog.Partition) (end eventlog.Position, err error) {
	err = l.callLeader(ctx, "find the end of", p, func(ctx context.Context, r route) (err error) {
		end, err = l.provenEnd(ctx, p, r)
		return err
	})
	return end, err
}

// provenEnd asks the leader for the end and, at the same time, the replicas whether it still leads. The leader's
// word alone would not do:
//
//  1. Broker A leads, and is cut off from the controller. Nobody can tell it what happens next.
//  2. The controller elects B, which acknowledges a record.
//  3. This process, which has not yet heard of B, asks A. A answers with an end below that record.
//
// The record of step 2 is on at least half of the replicas, and each of those knows B's epoch. So any majority of
// the replicas has one that gives A away.
func (l *Log) provenEnd(ctx context.Context, p eventlog.Partition, r route) (eventlog.Position, error) {
	type testimony struct {
		broker int32
		inSync int
		err    error
	}
	testimonies := make(chan testimony, len(r.replicas))
	brokers := l.cluster.view.Load().brokers
	for _, id := range r.replicas {
		go func() {
			inSync, err := l.confirmTerm(ctx, brokers[id], p, r.term)
			testimonies <- testimony{id, inSync, err}
		}()
	}
	end, err := l.leadersEnd(ctx, p, r)
	if err != nil {
		return end, err
	}
	needed := len(r.replicas)/2 + 1
	// The leader must be one of them, since only its report says which topic its answer was about.
	leaderAgrees := false
	for range r.replicas {
		switch t := <-testimonies; {
		// The other can't be elected, and may be down for long. The route's count won't do, as it may be from long ago.
		case t.broker == r.leader && len(r.replicas) == 2 && t.inSync == 1:
			return end, nil
		case t.err == nil:
			needed, leaderAgrees = needed-1, leaderAgrees || t.broker == r.leader
		case t.broker == r.leader:
			return end, t.err
		default:
			err = fmt.Errorf("too few replicas confirm the leader: %w", t.err)
		}
		if needed <= 0 && leaderAgrees {
			return end, nil
		}
	}
	return end, err
}

// confirmTerm fails unless the broker at address has this topic, and knows of no later epoch. It returns how many
// replicas that broker takes to be in sync.
func (l *Log) confirmTerm(ctx context.Context, address string, p eventlog.Partition, term eventlog.Term) (inSync int, err error) {
	if address == "" {
		return 0, kafkago.ReplicaNotAvailable
	}
	report, err := l.cluster.questions.get(ctx, address)
	if err != nil {
		return 0, err
	}
	if known := report.term(p); !report.topics[p.Topic].has(p.Index) || known.TopicID != term.TopicID || known.Epoch > term.Epoch {
		return 0, errCatchingUp
	}
	return report.topics[p.Topic].partitions[p.Index].inSync, nil
}

// leadersEnd is the end as the leader sees it.
func (l *Log) leadersEnd(ctx context.Context, p eventlog.Partition, r route) (eventlog.Position, error) {
	offset, err := l.listOffset(ctx, p, r, kafkago.LastOffset)
	if err == nil && offset < 0 {
		err = kafkago.OffsetNotAvailable
	}
	if err == nil {
		l.fetcherAt(r.address).announce(p, offset)
	}
	return eventlog.Position{Term: r.term, Offset: offset}, err
}

// Term implements eventlog.Log.
func (l *Log) Term(p eventlog.Partition) eventlog.Term { return l.cluster.view.Load().term(p) }

// PositionAt implements eventlog.Log, to the millisecond and by the broker's clock.
func (l *Log) PositionAt(ctx context.Context, p eventlog.Partition, t time.Time) (found eventlog.Position, err error) {
	err = l.callLeader(ctx, "find a time in", p, func(ctx context.Context, r route) (err error) {
		// The end comes first: asked afterwards, it would skip a record appended between the two.
		if found, err = l.provenEnd(ctx, p, r); err != nil {
			return err
		}
		// Negative times have meanings of their own.
		offset, err := l.listOffset(ctx, p, r, max(t.UnixMilli(), 0))
		if err == nil && offset >= 0 {
			found.Offset = offset
		}
		return err
	})
	return found, err
}
