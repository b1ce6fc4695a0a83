// Package ingest keeps the analytics store a view of the log. It stores the topics links and clicks, and commits only what
// is stored. Whatever is read again after a crash is stored again, which changes nothing.
package ingest

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/analytics"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/state/oldstats"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
	"github.com/shortline-dev/shortline/services/internal/tool/ambient"
	"github.com/shortline-dev/shortline/services/internal/tool/batch"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

// The consumer groups.
const (
	LinksGroup  = "indexer"
	ClicksGroup = oldstats.Group
)

const (
	// One insert has up to this many rows. Each partition has one batch waiting at most, so the queue needs no tighter bound.
	insertRows     = 100_000
	waitingInserts = 1024
)

// Config is how often the store is written. ClickHouse wants few, large inserts.
type Config struct {
	LinkInterval, ClickInterval, SweepInterval time.Duration
	// SharesMachine is set if the store has the same disk and cores as the requests, as in a data folder.
	SharesMachine bool
	// KeepClicks is 0 to keep them for ever.
	KeepClicks time.Duration
}

type consumer struct {
	Source
	ambient.Env
	store   *analytics.Store
	config  Config
	inserts *batch.Queue[analytics.Batch]
	storing *retry.Retrier
}

// Run works until ctx ends.
func Run(ctx context.Context, env ambient.Env, source Source, store *analytics.Store, config Config) error {
	c := &consumer{Source: source, Env: env, store: store, config: config, storing: env.Retries.New("store analytics")}
	c.inserts = batch.New(batch.Limits{Batch: insertRows, Batches: waitingInserts}, func(batches []analytics.Batch) error {
		var all analytics.Batch
		for _, b := range batches {
			all.Add(b)
		}
		return store.Write(ctx, all)
	})
	var both errgroup.Group
	both.Go(func() error {
		return c.Log.Consume(ctx, ClicksGroup, eventlog.Clicks, func(ctx context.Context, claim eventlog.Claim) {
			c.consume(ctx, ClicksGroup, claim, config.ClickInterval)
		})
	})
	both.Go(func() error {
		return c.Log.Consume(ctx, LinksGroup, eventlog.Links, func(ctx context.Context, claim eventlog.Claim) {
			var sweeping errgroup.Group
			if claim.Partition.Index == 0 { // so one writer sweeps at a time
				sweeping.Go(func() error { return c.sweep(ctx) })
			}
			c.consume(ctx, LinksGroup, claim, config.LinkInterval)
			_ = sweeping.Wait() // it fails only once ctx has ended
		})
	})
	return both.Wait()
}

func (c *consumer) consume(ctx context.Context, name string, claim eventlog.Claim, interval time.Duration) {
	reader := c.Log.NewReader(name, claim.Partition, claim.From)
	defer reader.Close()
	committer := c.Log.NewCommitter(claim)
	defer committer.Close()
	next := reader.Next
	if c.config.SharesMachine && name == LinksGroup {
		next = (&afterBursts{log: c.Log, partition: claim.Partition, reader: reader, end: claim.From}).next
	}
	for {
		records, err := next(ctx)
		if err == nil && len(records) > 0 {
			err = c.storeRecords(ctx, reader, claim.Partition, records)
		}
		if err != nil {
			return
		}
		committer.Done(reader.At)
		// A partition that has caught up waits for the next tick, which all share, so that they share an insert too.
		if len(records) > 0 && time.Since(records[len(records)-1].Time) < interval {
			retry.Sleep(ctx, retry.UntilTick(interval))
		}
	}
}

// storeRecords fails only once ctx has ended.
func (c *consumer) storeRecords(ctx context.Context, reader *eventlog.Reader, p eventlog.Partition, records []eventlog.Record) error {
	var skipped []Skipped
	err := c.storing.Do(ctx, func() error {
		// Until the store is filled, the journals don't say which records the earlier statistics have.
		err := c.store.Check(ctx)
		var b analytics.Batch
		if err == nil {
			b, skipped, err = c.BatchOf(ctx, p, records)
		}
		if err != nil {
			return err
		}
		return c.inserts.Do(ctx, b, b.Len())
	})
	for i := 0; err == nil && i < len(skipped); i++ {
		if s := skipped[i]; errors.Is(s.Cause, event.ErrNewer) {
			reader.Stall(ctx, s.Offset, s.Cause)
			err = ctx.Err()
		} else {
			err = c.Log.Reject(ctx, p, s.Record, s.Cause)
		}
	}
	return err
}

// sweep removes erased links and old clicks, until ctx ends.
func (c *consumer) sweep(ctx context.Context) error {
	sweeping := c.Retries.New("remove erased links and old clicks from the analytics store")
	var expired time.Time
	for {
		err := sweeping.Do(ctx, func() error {
			if err := c.store.Sweep(ctx); err != nil || c.config.KeepClicks == 0 {
				return err
			}
			// Clicks go in steps, since deleting any of them rewrites a month's on ClickHouse.
			before := c.Now().Add(-c.config.KeepClicks).Truncate(min(c.config.KeepClicks/10, 24*time.Hour))
			if before.Equal(expired) {
				return nil
			}
			err := c.store.Expire(ctx, before)
			if err == nil {
				expired = before
			}
			return err
		})
		if err != nil || !retry.Sleep(ctx, c.config.SweepInterval) {
			return ctx.Err()
		}
	}
}

// AwaitLinks returns once the store has every link, and every change of one, that the log has now.
func AwaitLinks(ctx context.Context, log *eventlog.Client) error {
	if err := log.AwaitGroup(ctx, pending.WriterGroup, log.Partitions(eventlog.Commands)...); err != nil {
		return err
	}
	return log.AwaitGroup(ctx, LinksGroup, log.Partitions(eventlog.Links)...)
}
