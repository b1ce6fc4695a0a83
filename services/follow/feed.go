package follow

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// warmUpPatience is how long a warm-up may stand still before the edge turns ready without it.
	warmUpPatience = 5 * time.Second
	// clockSkew is how far the brokers' clocks may be behind ours.
	clockSkew = time.Minute
)

// feed fills the cache from the topic links: first a warm-up from the recent past, and then each new record.
type feed struct {
	log       *eventlog.Client
	overrides *overrides.Set
	logger    *slog.Logger
	now       func() time.Time
	cache     *cache
	from      time.Time
	retrying  *retry.Retrier

	// progress is when the warm-up last moved, in Unix nanoseconds, or 0 once the edge is ready.
	progress atomic.Int64
	// warmedUp is set once the warm-up has read all partitions to their ends.
	warmedUp atomic.Bool
}

func newFeed(d *deployment.Deployment, c *cache, from time.Time) *feed {
	f := &feed{
		log: d.Log, overrides: d.Overrides, logger: d.Logger, now: d.Now,
		cache: c, from: from, retrying: d.Retries.New("warm the cache"),
	}
	if d.Overrides.Complete() {
		f.progress.Store(time.Now().UnixNano())
	} else {
		// The warm-up will come late, and must cover every change since the cache began to fill.
		f.from = from.Add(-clockSkew)
	}
	return f
}

func (f *feed) warming() bool {
	if time.Since(time.Unix(0, f.progress.Load())) > warmUpPatience {
		f.progress.Store(0)
		return false
	}
	return true
}

func (f *feed) run(ctx context.Context) {
	var warmUps, tails sync.WaitGroup
	var records atomic.Int64
	start := time.Now()
	for _, p := range f.log.Partitions(eventlog.Links) {
		warmUps.Add(1)
		tails.Go(func() {
			reader := f.log.NewReader("feed", p, eventlog.Position{})
			records.Add(f.warmUp(ctx, p, reader))
			warmUps.Done()
			f.tail(ctx, reader)
		})
	}
	if warmUps.Wait(); ctx.Err() == nil {
		f.warmedUp.Store(true)
		f.progress.Store(0)
		f.logger.Info("warmed the cache", "records", records.Load(), "took", time.Since(start))
	}
	tails.Wait()
}

// warmUp reads up to where the partition ends now, or until ctx ends, and returns the number of records.
func (f *feed) warmUp(ctx context.Context, p eventlog.Partition, reader *eventlog.Reader) (count int64) {
	// These fail only once ctx has ended.
	_ = f.retrying.Do(ctx, func() (err error) {
		reader.At, err = f.log.PositionAt(ctx, p, f.from)
		return err
	})
	_ = f.retrying.Do(ctx, func() error {
		return reader.CatchUp(ctx, func(records []eventlog.Record) error {
			f.apply(records)
			count += int64(len(records))
			if last := f.progress.Load(); last != 0 {
				f.progress.CompareAndSwap(last, time.Now().UnixNano())
			}
			return nil
		})
	})
	return count
}

func (f *feed) tail(ctx context.Context, reader *eventlog.Reader) {
	for {
		records, err := reader.Next(ctx)
		if err != nil {
			return
		}
		f.apply(records)
	}
}

func (f *feed) apply(records []eventlog.Record) {
	now, l := f.now(), new(link.Link)
	for i := range records {
		encoded, err := l.Redecode(records[i].Value)
		if err != nil {
			// Whatever it says of its code, the table says too.
			f.cache.evict(string(records[i].Key))
			continue
		}
		f.overrides.Observe(l)
		f.cache.announce(l, encoded, now)
	}
}
