package clicks

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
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
	logger   *slog.Logger
	interval time.Duration
	inFlight *semaphore.Weighted
	folding  *retry.Retrier
}

// RunCounter folds the topic clicks into the links' statistics until ctx ends. It writes a link's item once an
// interval, however many clicks it has.
func RunCounter(ctx context.Context, d *deployment.Deployment, interval time.Duration) error {
	c := &counter{log: d.Log, table: d.Table, logger: d.Logger, interval: interval, inFlight: semaphore.NewWeighted(foldsInFlight), folding: d.Retries.New("store clicks")}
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
			if !c.foldAll(ctx, held) {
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
		!slices.ContainsFunc(r.Codes, func(code string) bool { return !link.IsCode(code) }) &&
		!slices.ContainsFunc(r.VisitorIndexes, func(i uint32) bool { return int(i) >= len(r.Visitors) }) &&
		!slices.ContainsFunc(r.Visitors, func(v *event.Visitor) bool {
			return max(len(v.Browser), len(v.Device), len(v.ReferrerHost), len(v.Country)) > maxRefererBytes
		})
}

// foldAll reports whether every code's clicks are stored.
func (c *counter) foldAll(ctx context.Context, held map[string][]delta) bool {
	var running sync.WaitGroup
	var done atomic.Int64
	for code, deltas := range held {
		if c.inFlight.Acquire(ctx, 1) != nil {
			break
		}
		running.Go(func() {
			defer c.inFlight.Release(1)
			if c.folding.Do(ctx, func() error { return fold(ctx, c.table, c.logger, code, deltas) }) == nil {
				done.Add(1)
			}
		})
	}
	running.Wait()
	return int(done.Load()) == len(held)
}
