// Package follow is the read edge: it answers a code with a redirect, from its cache if it can.
package follow

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/state/clicks"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/tool/geoip"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/internal/web/ratelimit"
	"github.com/shortline-dev/shortline/services/internal/web/site"
)

// freshFor is how long a cached link is served without asking the table. It is the longest that a change whose
// event was lost can go unseen.
const freshFor = 15 * time.Minute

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
	// WarmFrom is the time from which links fill the cache at start.
	WarmFrom time.Time
	// LookupTimeout bounds a miss, and ReadsPerSecond the reads of the table that all misses share.
	LookupTimeout  time.Duration
	ReadsPerSecond int

	Clicks bool
	// CountryHeader is where a trusted proxy puts the client's country, or "".
	CountryHeader string
	// Countries gives it for a request that has no such header, and may be nil.
	Countries *geoip.Database
}

// Edge is the follow service.
type Edge struct {
	config    Config
	limiter   *ratelimit.Limiter[netip.Addr]
	resolver  *resolver
	feed      *feed
	site      *site.Site
	turnstile *turnstile
	guesses   *guesses
	desk      *desk
	clicks    *clicks.Recorder // nil if they are not counted
}

// New returns an Edge that serves from the table alone until Run has caught up.
func New(d *deployment.Deployment, config Config) (*Edge, error) {
	cache, err := newCache(config.CacheMB)
	if err != nil {
		return nil, err
	}
	feed := newFeed(d, cache, config.WarmFrom)
	e := &Edge{
		config: config, limiter: ratelimit.New[netip.Addr](config.Rate),
		resolver:  newResolver(d, cache, feed, config),
		feed:      feed,
		site:      site.New(config.Policy, config.Proxies, d.Overrides),
		turnstile: newTurnstile(d, config.LookupTimeout), guesses: newGuesses(), desk: newDesk(d),
	}
	if config.Clicks {
		e.clicks = clicks.NewRecorder(d)
	}
	return e, nil
}

// Run tails the log and publishes clicks, until ctx ends.
func (e *Edge) Run(ctx context.Context) {
	var all sync.WaitGroup
	if e.clicks != nil {
		all.Go(func() { e.clicks.Run(ctx) })
	}
	// The takedowns come first, or a link that is taken down could be served from the log.
	if e.resolver.overrides.AwaitComplete(ctx) {
		all.Go(func() { e.feed.run(ctx) })
		all.Go(func() { e.resolver.pending.Run(ctx) })
	}
	all.Wait()
}

// Ready fails while the cache is being filled. An edge that can't reach the log is ready, with a cold cache.
func (e *Edge) Ready() error {
	if e.feed.warming() {
		return errors.New("the cache is being filled")
	}
	return nil
}
