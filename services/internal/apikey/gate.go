package apikey

import (
	"bytes"
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/ratelimit"
)

// Need is how much a route depends on the caller's key.
type Need int

const (
	// Optional lets callers with no key in too.
	Optional Need = iota
	// Required takes a valid key, and never waits for the table to confirm it.
	Required
	// Confirmed waits for the table when that is due: one request of a revoked admin could make a new key.
	Confirmed
)

// Gate lets requests in by their key and their rate. A key has a bucket of its own, wherever it is used from.
type Gate struct {
	checker   *Checker
	proxies   httpd.Proxies
	need      Need
	byAddress *ratelimit.Limiter[netip.Addr]
	byKey     *ratelimit.Limiter[string]
}

// NewGate returns a Gate whose buckets all have this rate.
func (c *Checker) NewGate(rate ratelimit.Rate, proxies httpd.Proxies, need Need) *Gate {
	return &Gate{
		checker: c, proxies: proxies, need: need,
		byAddress: ratelimit.New[netip.Addr](rate), byKey: ratelimit.New[string](rate),
	}
}

// Admit returns the caller, whose Name is "" if there is no key, or else answers the request. A wrong key
// draws on the bucket of its address.
func (g *Gate) Admit(ctx *fasthttp.RequestCtx, tokens int) (caller Caller, ok bool) {
	var problem *httpd.Problem
	if token := bearerToken(ctx); token != "" || g.need != Optional {
		caller, problem = g.checker.check(token, g.need)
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

// bearerToken returns the token of the Authorization header, or "". Another scheme is a proxy's business.
func bearerToken(ctx *fasthttp.RequestCtx) string {
	scheme, token, _ := bytes.Cut(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization), []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return ""
	}
	return string(bytes.TrimSpace(token))
}
