package follow

import (
	"context"
	"sync"
	"time"

	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/tool/breaker"
)

const (
	// leastVisitTimeout is longer than a lookup's, since a put that is given up on may still use a visit.
	leastVisitTimeout = 2 * time.Second
	// maxBusyLinks bounds the calls of the table that are under way, which is one for each link.
	maxBusyLinks = 512
	// maxSpent bounds the links that are remembered as having no visit left. When it is reached they are all forgotten.
	maxSpent = 16384
)

// turnstile counts the visits of links with max_visits. The visitors of a link who come while one put is under way share the
// next. If each raced with a put of its own, all but one would lose each round.
type turnstile struct {
	links   *links.Catalog
	breaker *breaker.Breaker
	timeout time.Duration

	mu sync.Mutex
	// next has an entry for each link with a round under way: the round that waits behind it, or nil.
	next  map[string]*round
	spent map[linkVersion]bool
}

// linkVersion tells apart the states of a link, and a purged link from one that was made again with its code.
type linkVersion struct {
	name    string
	created int64
	version uint64
}

// round is the visitors who share a put. The fields from taken on are set before done is closed.
type round struct {
	newest target
	wanted uint64
	done   chan struct{}

	taken   uint64
	anyLeft bool
	err     error
}

func newTurnstile(d *deployment.Deployment, lookupTimeout time.Duration) *turnstile {
	return &turnstile{
		links: d.Links, breaker: breaker.NewGroup(d.Logger, "count a link's visits").New(), timeout: max(lookupTimeout, leastVisitTimeout),
		next: map[string]*round{}, spent: map[linkVersion]bool{},
	}
}

// pass reports whether the link has a visit left, and uses it up if takes is set. It waits for two rounds at most.
func (t *turnstile) pass(found target, takes bool) (bool, error) {
	found.ID = own(found.ID)
	r, place, err := t.join(found, takes)
	if r == nil {
		return false, err
	}
	if <-r.done; takes {
		return place < r.taken, r.err
	}
	return r.anyLeft, r.err
}

// join returns the visitor's round and its place among those who take a visit, or no round if the answer is known.
func (t *turnstile) join(found target, takes bool) (r *round, place uint64, err error) {
	name := found.String()
	t.mu.Lock()
	defer t.mu.Unlock()
	r, busy := t.next[name]
	switch {
	case t.spent[versionOf(found)]:
		return nil, 0, nil
	case !busy && len(t.next) >= maxBusyLinks:
		return nil, 0, errUnsure
	case r == nil:
		r = &round{done: make(chan struct{})}
		t.next[name] = r
	}
	if found.Version >= r.newest.Version {
		r.newest = found
	}
	if place = r.wanted; takes {
		r.wanted++
	}
	if !busy {
		go t.runRounds(name)
	}
	return r, place, nil
}

func (t *turnstile) runRounds(name string) {
	for r := t.begin(name); r != nil; r = t.begin(name) {
		r.err = t.breaker.Do(func() (err error) {
			ctx, cancel := context.WithTimeout(context.Background(), t.timeout)
			defer cancel()
			var used uint64
			r.taken, used, err = t.links.TakeVisits(ctx, r.newest.whole(), r.wanted)
			r.anyLeft = used < r.newest.MaxVisits
			return err
		})
		if r.err == nil && !r.anyLeft {
			t.remember(r.newest)
		}
		close(r.done)
	}
}

// begin closes the waiting round to newcomers, and returns it.
func (t *turnstile) begin(name string) *round {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.next[name]
	if t.next[name] = nil; r == nil {
		delete(t.next, name)
	}
	return r
}

func (t *turnstile) remember(found target) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.spent) >= maxSpent {
		clear(t.spent)
	}
	t.spent[versionOf(found)] = true
}

func versionOf(found target) linkVersion {
	return linkVersion{found.String(), found.CreatedMicros, found.Version}
}
