// Package writer consumes the commands: it stores each link, verifies collisions, and publishes the link.
package writer

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

// finishGrace lets the commands in flight finish when a partition is taken away, which spares its next owner
// from repeating them.
const finishGrace = 2 * time.Second

type writer struct {
	log      *eventlog.Client
	links    *links.Catalog
	logger   *slog.Logger
	inFlight *semaphore.Weighted
	storing  *retry.Retrier
	metrics  metrics
}

// Run works on up to concurrency commands at once, until ctx ends.
func Run(ctx context.Context, d *deployment.Deployment, concurrency int) error {
	w := &writer{
		log: d.Log, links: d.Links, logger: d.Logger, inFlight: semaphore.NewWeighted(int64(concurrency)), metrics: newMetrics(d.Registry),
		storing: d.Retries.New("store a link"),
	}
	return d.Log.Consume(ctx, pending.WriterGroup, eventlog.Commands, w.work)
}

// work takes a batch of records at a time.
func (w *writer) work(ctx context.Context, claim eventlog.Claim) {
	reader := w.log.NewReader("writer", claim.Partition, claim.From)
	defer reader.Close()
	committer := w.log.NewCommitter(claim)
	defer committer.Close()
	for {
		records, err := reader.Next(ctx)
		if err != nil {
			return
		}
		batch, err := w.decode(ctx, claim.Partition, records)
		commit := func(next int64) { committer.Done(reader.At.At(next)) }
		if err != nil || !w.storeAll(ctx, claim.Partition, batch.byCode, commit) {
			return
		}
		if batch.newer != nil {
			commit(batch.newerOffset)
			reader.Stall(ctx, batch.newerOffset, batch.newer)
			return
		}
		committer.Done(reader.At)
	}
}

type job struct {
	link.Draft
	record *eventlog.Record
}

type batch struct {
	// byCode has a list for each code, in the log's order, since the first URL to claim a code must get it.
	byCode [][]job
	// newer is set if the batch stops short at a record of a newer format.
	newer       error
	newerOffset int64
}

func (w *writer) decode(ctx context.Context, p eventlog.Partition, records []eventlog.Record) (batch, error) {
	b := batch{byCode: make([][]job, 0, len(records))}
	places := make(map[link.ID]int, len(records))
	for i := range records {
		record := &records[i]
		command, err := link.DecodeCommand(record.Value)
		switch {
		case errors.Is(err, event.ErrNewer):
			b.newer, b.newerOffset = err, record.Offset
			return b, nil
		case err != nil:
			if err := w.log.Reject(ctx, p, *record, err); err != nil {
				return b, err
			}
		default:
			if place, seen := places[command.ID()]; !seen {
				places[command.ID()], b.byCode = len(b.byCode), append(b.byCode, []job{{command, record}})
			} else if b.byCode[place][0].SameAs(command.Link) {
				w.metrics.duplicates.Inc()
			} else {
				b.byCode[place] = append(b.byCode[place], job{command, record})
			}
		}
	}
	return b, nil
}

// storeAll reports whether every job is done. On the way it commits up to the first that is not: with a slow table
// a batch can outlast every claim, and each new owner would start it again.
func (w *writer) storeAll(ctx context.Context, p eventlog.Partition, byCode [][]job, commit func(next int64)) bool {
	finishing, cancel := retry.Outlive(ctx, finishGrace)
	defer cancel()
	var running sync.WaitGroup
	var mu sync.Mutex
	done, firstUndone := make([]bool, len(byCode)), 0
	finish := func(i int) {
		mu.Lock()
		defer mu.Unlock()
		done[i] = true
		for firstUndone < len(done) && done[firstUndone] {
			firstUndone++
		}
		if firstUndone < len(done) {
			commit(byCode[firstUndone][0].record.Offset)
		}
	}
	for i, jobs := range byCode {
		if w.inFlight.Acquire(ctx, 1) != nil {
			break
		}
		running.Go(func() {
			messages, err := w.storeInOrder(finishing, p, jobs)
			// Publishing takes no place among those in flight, or one dead partition of links would stop all others.
			w.inFlight.Release(1)
			if err == nil && w.log.Deliver(finishing, messages...) == nil {
				finish(i)
			}
		})
	}
	running.Wait()
	return firstUndone == len(byCode)
}
