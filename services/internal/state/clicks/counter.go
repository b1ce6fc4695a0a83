package clicks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	counterGroup = "counter"
	// maxHeldBytes of records, for each partition, bring a fold forward.
	maxHeldBytes  = 4 << 20
	foldsInFlight = 256
	// A slow fold puts the next one off, up to maxStretch intervals, so that folding takes a small share of the time.
	foldShare  = 30
	maxStretch = 10
)

type counter struct {
	log      *eventlog.Client
	table    table.Table
	links    *links.Catalog
	logger   *slog.Logger
	interval time.Duration
	inFlight *semaphore.Weighted
	folding  *retry.Retrier
}

// RunCounter folds the topic clicks into the links' statistics until ctx ends. It writes a link's item once an
// interval, however many clicks it has.
func RunCounter(ctx context.Context, d *deployment.Deployment, interval time.Duration) error {
	c := &counter{log: d.Log, table: d.Table, links: d.Links, logger: d.Logger, interval: interval, inFlight: semaphore.NewWeighted(foldsInFlight), folding: d.Retries.New("store clicks")}
	return d.Log.Consume(ctx, counterGroup, eventlog.Clicks, c.work)
}

func (c *counter) work(ctx context.Context, claim eventlog.Claim) {
	reader := c.log.NewReader("counter", claim.Partition, claim.From)
	defer reader.Close()
	committer := c.log.NewCommitter(claim)
	defer committer.Close()
	held, heldBytes, due := map[string][]delta{}, 0, time.Now().Add(c.interval)
	for {
		records, err := reader.Next(ctx)
		if err != nil {
			return
		}
		for _, record := range records {
			err := hold(held, record.Value)
			if errors.Is(err, event.ErrNewer) {
				reader.Stall(ctx, record.Offset, err)
				return
			}
			if err != nil && c.log.Reject(ctx, claim.Partition, record, err) != nil {
				return
			}
			heldBytes += len(record.Value)
		}
		if start := time.Now(); heldBytes >= maxHeldBytes || heldBytes > 0 && start.After(due) {
			if !c.foldPartition(ctx, claim.Partition.Index, held) {
				return
			}
			held, heldBytes = map[string][]delta{}, 0
			due = start.Add(min(max(c.interval, foldShare*time.Since(start)), maxStretch*c.interval))
		}
		if heldBytes == 0 {
			committer.Done(reader.At) // the log may have moved the reader
		}
	}
}

func hold(held map[string][]delta, value []byte) error {
	e, err := event.Unmarshal(value)
	if err != nil {
		return err
	}
	record := e.GetClicks()
	if record == nil || !isValid(record) {
		return fmt.Errorf("%w: not a valid record of clicks", event.ErrCorrupt)
	}
	from := &origin{source: record.Source, sequence: record.Sequence, counted: record.CountedMicros / 1e6}
	for i, code := range record.Codes {
		held[code] = append(held[code], delta{from, record.Visitors[record.VisitorIndexes[i]], record.Counts[i]})
	}
	return nil
}

func isValid(r *event.Clicks) bool {
	return len(r.VisitorIndexes) == len(r.Codes) && len(r.Counts) == len(r.Codes) && r.CountedMicros > 0 &&
		!slices.ContainsFunc(r.Codes, func(code string) bool { return !link.ParseID(code).IsValid() }) &&
		!slices.ContainsFunc(r.VisitorIndexes, func(i uint32) bool { return int(i) >= len(r.Visitors) }) &&
		!slices.ContainsFunc(r.Visitors, func(v *event.Visitor) bool {
			return max(len(v.Browser), len(v.Device), len(v.ReferrerHost), len(v.Country)) > maxRefererBytes
		})
}

// foldPartition reports whether every link's clicks are stored. A link can be clicked while it is pending, so those
// that the table lacks get another turn once the writer has caught up. One that it lacks then has been purged.
func (c *counter) foldPartition(ctx context.Context, index int, held map[string][]delta) bool {
	if c.foldAll(ctx, held); len(held) > 0 {
		commands := eventlog.Partition{Topic: eventlog.Commands, Index: index}
		if c.folding.Do(ctx, func() error { return pending.AwaitWriter(ctx, c.log, commands) }) == nil {
			c.foldAll(ctx, held)
		}
	}
	return ctx.Err() == nil
}

// foldAll leaves in held the links that the table lacks. It stops short only once ctx has ended.
func (c *counter) foldAll(ctx context.Context, held map[string][]delta) {
	var running sync.WaitGroup
	names := slices.Collect(maps.Keys(held))
	missing := make([]bool, len(names))
	for i, name := range names {
		if c.inFlight.Acquire(ctx, 1) != nil {
			break
		}
		running.Go(func() {
			defer c.inFlight.Release(1)
			_ = c.folding.Do(ctx, func() error { // fails only once ctx has ended
				err := c.fold(ctx, link.ParseID(name), held[name])
				if missing[i] = errors.Is(err, table.ErrNotFound); missing[i] {
					return nil
				}
				return err
			})
		})
	}
	running.Wait()
	for i, name := range names {
		if !missing[i] {
			delete(held, name)
		}
	}
}
