package follow

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shortline-dev/shortline/services/internal/bus"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/retry"
)

const (
	// replayPatience is how long a replay may stand still before the edge turns ready without it.
	replayPatience = 5 * time.Second
	// clockSkew is how far the brokers' clocks may be behind ours.
	clockSkew = time.Minute
)

// feed fills the cache from the topic links: first a replay of the recent past, and then each new record.
type feed struct {
	*deployment.Deployment
	cache     *cache
	from      time.Time
	replaying *retry.Retrier

	// progress is when the replay last moved, in Unix nanoseconds, or 0 once the edge is ready.
	progress atomic.Int64
}

func newFeed(d *deployment.Deployment, c *cache, from time.Time) *feed {
	f := &feed{Deployment: d, cache: c, from: from, replaying: d.Retries.New("replay links into the cache")}
	if d.Overrides.Complete() {
		f.progress.Store(time.Now().UnixNano())
	} else {
		// The replay will come late, and must cover every change since the cache began to fill.
		f.from = from.Add(-clockSkew)
	}
	return f
}

func (f *feed) warming() bool {
	if time.Since(time.Unix(0, f.progress.Load())) > replayPatience {
		f.progress.Store(0)
		return false
	}
	return true
}

func (f *feed) run(ctx context.Context) {
	var replays, tails sync.WaitGroup
	var records atomic.Int64
	start := time.Now()
	for _, p := range f.Bus.Partitions(eventlog.Links) {
		replays.Add(1)
		tails.Go(func() {
			reader := f.Bus.NewReader("feed", p, eventlog.Position{})
			records.Add(f.replay(ctx, p, reader))
			replays.Done()
			f.tail(ctx, reader)
		})
	}
	if replays.Wait(); ctx.Err() == nil {
		f.cache.endReplay()
		f.progress.Store(0)
		f.Logger.Info("replayed links into the cache", "records", records.Load(), "took", time.Since(start))
	}
	tails.Wait()
}

// replay reads up to where the partition ends now, or until ctx ends, and returns the number of records.
func (f *feed) replay(ctx context.Context, p eventlog.Partition, reader *bus.Reader) (count int64) {
	// These fail only once ctx has ended.
	_ = f.replaying.Do(ctx, func() (err error) {
		reader.At, err = f.Bus.PositionAt(ctx, p, f.from)
		return err
	})
	_ = f.replaying.Do(ctx, func() error {
		return reader.CatchUp(ctx, func(records []eventlog.Record) error {
			f.apply(records, true)
			count += int64(len(records))
			if last := f.progress.Load(); last != 0 {
				f.progress.CompareAndSwap(last, time.Now().UnixNano())
			}
			return nil
		})
	})
	return count
}

func (f *feed) tail(ctx context.Context, reader *bus.Reader) {
	for {
		records, err := reader.Next(ctx)
		if err != nil {
			return
		}
		f.apply(records, false)
	}
}

func (f *feed) apply(records []eventlog.Record, replayed bool) {
	now := time.Now()
	for i := range records {
		l, err := link.DecodeLink(records[i].Value)
		if err != nil {
			// Whatever it says of its code, the table says too.
			f.cache.evict(string(records[i].Key))
			continue
		}
		f.Overrides.Observe(l)
		f.cache.feed(l, replayed, now)
	}
}
