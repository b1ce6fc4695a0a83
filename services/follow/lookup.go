package follow

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortline-dev/shortline/services/internal/breaker"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/store"
)

// Each step of a lookup must be over by its share of the time limit, which leaves time for those after it.
const (
	budgetPercent  = 20
	indexPercent   = 40
	pendingPercent = 70
	tablePercent   = 100
)

// finding is the result of a lookup.
type finding struct {
	entry
	err    error
	source prometheus.Counter
	number uint64 // the lookup's place in the order of their beginnings
}

// lookup is the search for one code that the cache has no fresh entry for.
type lookup struct {
	*resolver
	code  string
	start time.Time
	mark  uint64
	tab   tab
}

func (r *resolver) lookUp(code string, favoured bool) finding {
	l := &lookup{resolver: r, code: code, start: time.Now(), mark: r.cache.mark(code), tab: tab{budget: r.budget, isFavoured: favoured}}
	old, cached := r.cache.get(code, l.start)
	if cached && old.fresh(l.start) {
		return finding{entry: old, source: r.sources.cache}
	}
	if !l.admit(cached) {
		return r.withoutTable(code, r.pending.peek(code))
	}
	// The index may be from before a takedown, so it counts only together with the overrides.
	if r.Overrides.IsHashCode(code) && r.Overrides.Complete() && old.flags == 0 {
		if stored, err := l.readLink(r.index, indexPercent, r.Links.GetIndexed); err == nil {
			return l.found(stored, r.sources.index)
		}
	}
	// Pending comes before the table. The other way round, the writer could store the link and commit between
	// the two, and neither would have it.
	var pendingURL string
	var pendingErr error
	if link.HasHashShape(code) && old.version == 0 {
		ctx, cancel := l.until(pendingPercent)
		pendingURL, pendingErr = r.pending.earliest(ctx, code)
		cancel()
	}
	stored, err := l.readLink(r.table, tablePercent, r.Links.Get)
	switch {
	case err == nil:
		return l.found(stored, r.sources.table)
	case !errors.Is(err, store.ErrNotFound), pendingURL != "", old.version != 0:
		return r.withoutTable(code, pendingURL)
	}
	return l.findAlias(pendingErr == nil)
}

// findAlias is the last step, once the table has no link with exactly this code.
func (l *lookup) findAlias(nonePending bool) finding {
	var spelling string
	err := l.read(l.table, tablePercent, func(ctx context.Context) (err error) {
		spelling, err = l.Links.Spelling(ctx, l.code)
		return err
	})
	switch {
	case err == nil && spelling != l.code:
		e := entry{freshUntil: l.start.Add(freshFor).UnixMicro(), flags: otherSpelling, url: []byte(spelling)}
		l.cache.fill(l.code, e, l.mark)
		return finding{entry: e, source: l.sources.table}
	case nonePending && (err == nil || errors.Is(err, store.ErrNotFound)):
		return finding{err: errNoLink, source: l.sources.absent}
	}
	return l.withoutTable(l.code, "")
}

func (l *lookup) found(stored link.Link, source prometheus.Counter) finding {
	l.Overrides.Observe(stored)
	e := entryOf(stored, l.start.Add(freshFor))
	l.cache.fill(l.code, e, l.mark)
	return finding{entry: e, source: source}
}

// withoutTable is the best that the edge has of its own. An old entry beats a pending command, which may be
// the loser of a collision with it.
func (r *resolver) withoutTable(code, pendingURL string) finding {
	now := time.Now()
	if old, ok := r.cache.get(code, now); ok && (old.flags&fromReplay == 0 || !r.cache.replaying(code)) {
		return finding{entry: old, source: r.sources.stale}
	}
	if pendingURL != "" {
		return finding{entry: entry{flags: unverified, url: []byte(pendingURL)}, source: r.sources.pending}
	}
	return finding{err: errUnsure, source: r.sources.unsure}
}

// confirmTakedown reports whether code is still taken down. The event of its reversal may have been lost.
func (r *resolver) confirmTakedown(code string) bool {
	if l := (&lookup{resolver: r, code: code, start: time.Now(), tab: tab{budget: r.budget}}); l.admit(true) {
		if stored, err := l.readLink(r.table, indexPercent, r.Links.Get); err == nil || errors.Is(err, store.ErrNotFound) {
			r.Overrides.Apply(stored.TakedownEvent())
		}
	}
	return r.Overrides.Takedown(code).TakenDown
}

// admit reports whether the budget lets the lookup read the table.
func (l *lookup) admit(hasOld bool) bool {
	ctx, cancel := l.until(budgetPercent)
	defer cancel()
	return l.tab.open(ctx, hasOld)
}

func (l *lookup) read(through *breaker.Breaker, percent int, call func(context.Context) error) error {
	return through.Do(func() error {
		l.tab.charge()
		l.readCount.Inc()
		ctx, cancel := l.until(percent)
		defer cancel()
		return call(ctx)
	})
}

func (l *lookup) readLink(
	through *breaker.Breaker, percent int, get func(context.Context, string) (link.Link, error),
) (stored link.Link, err error) {
	err = l.read(through, percent, func(ctx context.Context) (err error) {
		stored, err = get(ctx, l.code)
		return err
	})
	return stored, err
}

func (l *lookup) until(percent int) (context.Context, context.CancelFunc) {
	return context.WithDeadline(context.Background(), l.start.Add(l.timeout*time.Duration(percent)/100))
}
