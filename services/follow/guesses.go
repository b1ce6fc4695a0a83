package follow

import (
	"context"
	"net/netip"
	"time"

	"github.com/shortline-dev/shortline/services/internal/model/password"
	"github.com/shortline-dev/shortline/services/internal/web/ratelimit"
)

const (
	// passwordShare is the part of an edge's CPU that guesses can take from its redirects.
	passwordShare   = 0.25
	passwordTimeout = 2 * time.Second
)

// How many wrong passwords an edge takes from one client, for all links together, and for one link from all clients.
var (
	clientGuesses = ratelimit.Rate{PerSecond: 10.0 / 60, Burst: 10}
	linkGuesses   = ratelimit.Rate{PerSecond: 0.5, Burst: 50}
)

// guesses checks the passwords that visitors give.
type guesses struct {
	worker   *password.Worker
	byClient *ratelimit.Limiter[netip.Addr]
	byLink   *ratelimit.Limiter[string]
}

func newGuesses() *guesses {
	return &guesses{
		worker: password.NewWorker(passwordShare), byClient: ratelimit.New[netip.Addr](clientGuesses), byLink: ratelimit.New[string](linkGuesses),
	}
}

// check says whether guess is right, or else how long to wait before the next. A guess counts as wrong until it is
// known to be right, or many sent at once would all be let in.
func (g *guesses) check(client netip.Addr, found target, guess string) (right bool, wait time.Duration, err error) {
	name := found.String()
	if wait = g.byClient.Take(client, 1, time.Now()); wait > 0 {
		return false, wait, nil
	}
	if wait = g.byLink.Take(name, 1, time.Now()); wait > 0 {
		g.byClient.Refund(client, time.Now())
		return false, wait, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), passwordTimeout)
	defer cancel()
	// A guess that the worker had no time for isn't refunded. The worker answers a right one that it remembers without
	// taking time, so being turned away can tell a guesser that the guess is wrong.
	if right, err = g.worker.Opens(ctx, string(found.PasswordHash), guess); right {
		g.byClient.Refund(client, time.Now())
		g.byLink.Refund(name, time.Now())
	}
	return right, 0, err
}
