package follow

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/singleflight"

	"github.com/shortline-dev/shortline/services/internal/breaker"
	"github.com/shortline-dev/shortline/services/internal/deployment"
)

var (
	errNoLink    = errors.New("no link has this code")
	errTakenDown = errors.New("the link is taken down")
	errUnsure    = errors.New("the link may exist")
)

// target is a link under its own code, which for an alias may be spelled otherwise than the request.
type target struct {
	code string
	entry
}

// resolver finds the link of a code.
type resolver struct {
	*deployment.Deployment
	cache   *cache
	pending *pending
	timeout time.Duration

	budget       *budget
	index, table *breaker.Breaker
	flights      singleflight.Group
	begun        atomic.Uint64 // lookups

	sources   sources
	readCount prometheus.Counter
}

// sources count where the answers came from.
type sources struct {
	cache, index, table, pending, stale, absent, unsure prometheus.Counter
}

func newResolver(d *deployment.Deployment, c *cache, p *pending, config Config) *resolver {
	by := promauto.With(d.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortline_follows_total", Help: "Codes looked for, by where the answer came from.",
	}, []string{"source"}).WithLabelValues
	return &resolver{
		Deployment: d, cache: c, pending: p, timeout: config.LookupTimeout,
		budget: newBudget(config.ReadsPerSecond),
		index:  breaker.NewGroup(d.Logger, "read the index").New(),
		table:  breaker.NewGroup(d.Logger, "read the table").New(),
		readCount: promauto.With(d.Registry).NewCounter(prometheus.CounterOpts{
			Name: "shortline_lookup_reads_total", Help: "Reads of the table and its index, which --lookup-rate bounds.",
		}),
		sources: sources{
			cache: by("cache"), index: by("index"), table: by("table"), pending: by("pending"),
			stale: by("stale"), absent: by("absent"), unsure: by("unsure"),
		},
	}
}

// resolve returns the link that a request for code reaches. It keeps no reference to code, but the result may.
func (r *resolver) resolve(code string, client netip.Addr, arrived time.Time) (target, error) {
	e, err := r.exact(code, client, arrived)
	if err != nil || e.flags&otherSpelling == 0 {
		return target{code, e}, err
	}
	alias := view(e.url)
	if e, err = r.exact(alias, client, arrived); err == nil && e.flags&anyCase == 0 {
		err = errNoLink
	}
	if errors.Is(err, errNoLink) {
		r.cache.evict(code) // absence is never cached
	}
	return target{alias, e}, err
}

func (r *resolver) exact(code string, client netip.Addr, arrived time.Time) (entry, error) {
	takedown := r.Overrides.Takedown(code)
	if takedown.TakenDown && (arrived.Sub(takedown.Confirmed) < freshFor || r.confirmTakedown(strings.Clone(code))) {
		return entry{}, errTakenDown
	}
	if e, ok := r.cache.get(code, arrived); ok && e.fresh(arrived) {
		r.sources.cache.Inc()
		return e, nil
	}
	favoured := r.budget.favours(client)
	// A lookup outlives a request that stops waiting for it.
	found := r.share(strings.Clone(code), favoured, arrived)
	// Another spelling counts as a miss: it costs as many reads, and one long alias has millions.
	if favoured && found.err == nil && found.flags&otherSpelling == 0 {
		r.budget.acquit(client)
	}
	found.source.Inc()
	if r.Overrides.Takedown(code).TakenDown {
		return entry{}, errTakenDown
	}
	return found.entry, found.err
}

// share joins the lookup of code that is in flight, or starts one. From one that began before this request it
// takes only a link: the link may have been made in between.
func (r *resolver) share(code string, favoured bool, arrived time.Time) finding {
	// The tenth on top lets a lookup that runs to its limit still deliver.
	ctx, cancel := context.WithDeadline(context.Background(), arrived.Add(r.timeout+r.timeout/10))
	defer cancel()
	before := r.begun.Load()
	for {
		flight := r.flights.DoChan(code, func() (any, error) {
			number := r.begun.Add(1)
			found := r.lookUp(code, favoured)
			found.number = number
			return found, nil
		})
		select {
		case result := <-flight:
			if found := result.Val.(finding); found.err == nil || found.number > before {
				return found
			}
		case <-ctx.Done():
			return r.withoutTable(code, r.pending.peek(code))
		}
	}
}
