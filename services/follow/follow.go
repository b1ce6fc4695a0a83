// Package follow is the read edge: it answers a code with a redirect, from its cache if it can.
package follow

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/state/clicks"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/outbox"
	"github.com/shortline-dev/shortline/services/internal/tool/geoip"
	"github.com/shortline-dev/shortline/services/internal/tool/ratelimit"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/internal/web/site"
)

// Config is all that differs between edges.
type Config struct {
	Policy  destination.Policy
	Proxies httpd.Proxies
	Rate    ratelimit.Rate
	// OnlyOwnHost makes /follow/{short URL} refuse another host than that of the base URL.
	OnlyOwnHost bool

	RedirectStatus int
	// RedirectMaxAge is how long clients may cache a redirect; 0 forbids it.
	RedirectMaxAge time.Duration

	CacheMB, PendingMB int
	// CacheTTL is how long a cached link is served without asking the table.
	CacheTTL time.Duration
	// WarmFrom is the time from which links fill the cache at start.
	WarmFrom time.Time
	// LookupTimeout bounds a miss, unless the table is far away. ReadsPerSecond bounds the reads of the table that all
	// misses share, and again those of the replica.
	LookupTimeout  time.Duration
	ReadsPerSecond int
	// Replica is a nearby copy of the table that may lag, or nil.
	Replica table.Table

	Clicks bool
	// CountryHeader is where a trusted proxy puts the client's country, or "".
	CountryHeader string
	// Countries gives it for a request that has no such header, and may be nil.
	Countries *geoip.Database
}

// Edge is the follow service.
type Edge struct {
	config       Config
	limiter      *ratelimit.Limiter[netip.Addr]
	resolver     *resolver
	filler       *cacheFiller
	poller       *deployment.Poller
	site         *site.Site
	visitCounter *visitCounter
	guesses      *guesses
	reporter     *reporter
	clicks       *clicks.Recorder // nil if they are not counted
}

// New returns an Edge that serves from the table alone until Run has caught up.
func New(d *deployment.Deployment, config Config) (*Edge, error) {
	cache, err := newCache(config.CacheMB, config.CacheTTL)
	if err != nil {
		return nil, err
	}
	promauto.With(d.Registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortline_versions_filter_fullness", Help: "The links' changes, as a share of those that this edge has room for.",
	}, cache.filter.fullness)
	var changes *recentChanges
	if config.Replica != nil {
		changes = newRecentChanges(rememberedChanges)
	}
	filler := newCacheFiller(d, cache, newVersions(d, cache, changes), config.WarmFrom)
	resolver := newResolver(d, cache, filler, config)
	promauto.With(d.Registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortline_lookup_timeout_seconds", Help: "How long a lookup may take, which grows with the distance to the table.",
	}, func() float64 { return resolver.timeout().Seconds() })
	e := &Edge{
		config: config, limiter: ratelimit.New[netip.Addr](config.Rate),
		resolver:     resolver,
		filler:       filler,
		poller:       d.Poller,
		site:         site.New(config.Policy, config.Proxies, d.Overrides),
		visitCounter: newVisitCounter(d, resolver.timeout, changes), guesses: newGuesses(), reporter: newReporter(d),
	}
	if config.Clicks {
		e.clicks = clicks.NewRecorder(d.Env, d.Log, d.Table)
	}
	return e, nil
}

// Run tails the log and publishes clicks, until ctx ends.
func (e *Edge) Run(ctx context.Context) {
	var all sync.WaitGroup
	if e.clicks != nil {
		all.Go(func() { e.clicks.Run(ctx) })
	}
	all.Go(func() { e.filler.versions.run(ctx, e.filler.noteProgress) })
	// The changes that the log has yet to get come first, and so do the takedowns, or the edge could serve an outdated copy.
	hasPolled := e.poller.Poll(ctx) == nil
	e.filler.noteProgress()
	if e.resolver.overrides.AwaitComplete(ctx) && (hasPolled || e.awaitResends(ctx)) {
		all.Go(func() { e.filler.run(ctx, e.resolver.pending.Loaded()) })
		all.Go(func() { e.resolver.pending.Run(ctx) })
	}
	all.Wait()
}

// awaitResends is for a start without the table, when the log's word must stand. The log may itself have only just returned,
// and so lack changes that this edge showed before its restart. It returns false if ctx ends first.
func (e *Edge) awaitResends(ctx context.Context) bool {
	select {
	case <-e.filler.versions.loaded:
	case <-ctx.Done():
	}
	defer e.filler.noteProgress()
	return retry.Sleep(ctx, outbox.ResendWithin)
}

// Ready fails while the cache is being filled. An edge that can't reach the log is ready, with a cold cache.
func (e *Edge) Ready() error {
	if e.filler.warming() {
		return errors.New("the cache is being filled")
	}
	return nil
}
