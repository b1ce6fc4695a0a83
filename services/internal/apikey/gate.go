package apikey

import (
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/ratelimit"
)

// Gate lets requests in by their key and their rate. A key has a bucket of its own, wherever it is used from.
type Gate struct {
	checker    *Checker
	proxies    httpd.Proxies
	requireKey bool
	byAddress  *ratelimit.Limiter[netip.Addr]
	byKey      *ratelimit.Limiter[string]
}

// NewGate returns a Gate whose buckets all have this rate.
func (c *Checker) NewGate(rate ratelimit.Rate, proxies httpd.Proxies, requireKey bool) *Gate {
	return &Gate{
		checker: c, proxies: proxies, requireKey: requireKey,
		byAddress: ratelimit.New[netip.Addr](rate), byKey: ratelimit.New[string](rate),
	}
}

// Admit returns the caller, whose Name is "" if there is no key, or else answers the request. A wrong key
// draws on the bucket of its address.
func (g *Gate) Admit(ctx *fasthttp.RequestCtx, tokens int) (caller Caller, ok bool) {
	var problem *httpd.Problem
	if token := httpd.BearerToken(ctx); token != "" || g.requireKey {
		caller, problem = g.checker.check(token)
	}
	var wait time.Duration
	if caller.Name != "" {
		wait = g.byKey.Take(caller.Name, tokens, ctx.Time())
	} else {
		wait = g.byAddress.Take(g.proxies.Client(ctx), tokens, ctx.Time())
	}
	switch {
	case wait > 0:
		httpd.TooMany(ctx, wait)
	case problem != nil:
		httpd.Refuse(ctx, problem.Status, problem.Detail)
	}
	return caller, wait == 0 && problem == nil
}
