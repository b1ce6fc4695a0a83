package follow

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/tool/breaker"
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
	// fromTable is set if the entry is the table's word, and so may be cached.
	fromTable bool
	// overtaken is set if the log has announced a later version meanwhile.
	overtaken bool
	number    uint64 // the lookup's place in the order of their beginnings
}

// lookup is the search for one ID that the cache has no fresh entry for.
type lookup struct {
	*resolver
	id    link.ID
	start time.Time
	tab   tab
}

func (r *resolver) lookUp(id link.ID, favoured bool) finding {
	settle := r.cache.watch(id.String())
	found := r.newLookup(id, favoured).steps()
	if found.fromTable {
		found.overtaken = settle(found.entry)
	} else {
		settle(entry{})
	}
	return found
}

func (r *resolver) newLookup(id link.ID, favoured bool) *lookup {
	return &lookup{resolver: r, id: id, start: time.Now(), tab: tab{budget: r.budget, isFavoured: favoured}}
}

// steps are those of "Follow" in docs/architecture.md, under the same numbers.
func (l *lookup) steps() finding {
	// 2. The cache, again: another lookup may have just filled it.
	old := l.cache.get(l.id.String(), l.now())
	if old.fresh(l.now()) {
		return finding{entry: old, source: l.sources.cache}
	}
	defer l.tab.close()
	if !l.admit(old.kind != noEntry) {
		// An owned link's command may be a repeat that lacks its password. Only an outage is a reason to take that risk.
		pending := l.pending.Peek(l.id)
		if link.GistOf(pending).Named && !l.table.Failing() {
			pending = nil
		}
		return l.withoutTable(l.id, pending)
	}

	// 3. The index. It may be from before a takedown, so it counts only together with the overrides.
	mayBeHashLink := l.id.Domain == "" && l.overrides.IsHashCode(l.id.Code) && (old.kind == noEntry || old.kind == hashLink)
	if mayBeHashLink && l.overrides.Complete() {
		if stored, err := l.read(l.index, indexPercent, l.links.GetIndexed); err == nil {
			return l.found(stored, l.sources.index)
		}
	}

	// 4. Pending, and only then the table. The other order would lose this race:
	//   1. The table says that it has no such link.
	//   2. The writer stores the link, and commits its command.
	//   3. Pending drops the command, and says that it has none either.
	var pending []byte
	var pendingErr error
	if mayBePending := link.HasHashShape(l.id.Code) && !old.provesLink(l.now()); mayBePending {
		ctx, cancel := l.until(pendingPercent)
		pending, pendingErr = l.pending.Earliest(ctx, l.id)
		cancel()
	}

	// 5. The code item, and failing that an alias in another letter case.
	stored, err := l.read(l.table, tablePercent, l.links.Get)
	if err == nil {
		return l.found(stored, l.sources.table)
	}
	absent := errors.Is(err, table.ErrNotFound) && !old.provesLink(l.now())
	if absent && pending != nil {
		return finding{entry: entry{kind: pendingLink, body: pending}, source: l.sources.pending}
	}
	if absent {
		if stored, err = l.read(l.table, tablePercent, l.links.Alias); err == nil {
			return l.found(stored, l.sources.table)
		}
	}

	// 6. No link, if every source that could have it has said so. Otherwise the best that the edge has of its own.
	if absent && errors.Is(err, table.ErrNotFound) && pendingErr == nil {
		return finding{err: errNoLink, source: l.sources.absent}
	}
	return l.withoutTable(l.id, pending)
}

func (l *lookup) found(stored *link.Link, source prometheus.Counter) finding {
	l.overrides.Observe(stored)
	e := newEntry(hashLink, stored, l.now())
	if stored.Code != l.id.Code {
		e.kind, e.body = otherSpelling, []byte(stored.Code)
	} else if stored.Named() {
		e.kind = namedLink
	}
	return finding{entry: e, source: source, fromTable: true}
}

// withoutTable prefers an old entry to a pending command, which may be the loser of a collision with it.
func (r *resolver) withoutTable(id link.ID, pending []byte) finding {
	// This is read first: a warm-up that ended after the look at the cache may have brought a later version.
	warmedUp := r.feed.warmedUp.Load()
	old := r.cache.get(id.String(), r.now())
	if newerMayCome := old.kind == announcedLink && !warmedUp; old.kind != noEntry && !newerMayCome {
		return finding{entry: old, source: r.sources.stale}
	}
	// The command of an owned link may be a repeat, from after an edit. Until the warm-up ends, that edit may be unread.
	if gist := link.GistOf(pending); pending != nil && (!gist.Named || warmedUp && !r.cache.hasSeenNewer(id.String(), gist.Version)) {
		return finding{entry: entry{kind: pendingLink, body: pending}, source: r.sources.pending}
	}
	return finding{err: errUnsure, source: r.sources.unsure}
}

// confirmTakedown reports whether a link is still taken down. The event of its reversal may have been lost.
func (r *resolver) confirmTakedown(id link.ID) bool {
	if l := r.newLookup(id, false); l.admit(true) {
		stored, err := l.read(r.table, indexPercent, r.links.Get)
		if errors.Is(err, table.ErrNotFound) {
			stored, err = &link.Link{Domain: id.Domain, Code: id.Code}, nil
		}
		if err == nil {
			r.overrides.Apply(stored.TakedownEvent())
		}
	}
	return r.overrides.Takedown(id).TakenDown
}

// admit reports whether the budget lets the lookup read the table.
func (l *lookup) admit(hasOld bool) bool {
	ctx, cancel := l.until(budgetPercent)
	defer cancel()
	return l.tab.open(ctx, hasOld)
}

func (l *lookup) read(through *breaker.Breaker, percent int, get func(context.Context, link.ID) (*link.Link, error)) (stored *link.Link, err error) {
	err = through.Do(func() (err error) {
		l.tab.charge()
		l.readCount.Inc()
		ctx, cancel := l.until(percent)
		defer cancel()
		stored, err = get(ctx, l.id)
		return err
	})
	return stored, err
}

func (l *lookup) until(percent int) (context.Context, context.CancelFunc) {
	return context.WithDeadline(context.Background(), l.start.Add(l.timeout*time.Duration(percent)/100))
}
