// Package retry repeats work that must outlast an outage.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"
)

const (
	firstWait   = 20 * time.Millisecond
	longestWait = time.Second
	logInterval = 10 * time.Second
)

// Retrier retries one kind of work. Its callers share a log line, so that an outage doesn't flood the log.
type Retrier struct {
	monitor *Monitor
	action  string
	warn    rate.Sometimes
}

// Do calls try until it succeeds or ctx ends, which is its only error. The tries have no bound, because giving
// up would lose or skip data.
func (r *Retrier) Do(ctx context.Context, try func() error) error {
	waits := backoff.ExponentialBackOff{
		InitialInterval: firstWait, MaxInterval: longestWait, Multiplier: 2, RandomizationFactor: 0.5,
	}
	var failing *failure
	for ctx.Err() == nil {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			if failing == nil {
				failing = r.monitor.begin(r.action)
				defer r.monitor.end(failing) //nolint:gocritic // only the first failure gets here
			}
			r.warn.Do(func() { r.monitor.logger.Warn("cannot "+r.action+", and will keep trying", "error", err) })
			Sleep(ctx, waits.NextBackOff())
		}
	}
	return ctx.Err()
}

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Outlive returns a context that ends grace after ctx does, for work that should finish when a service stops.
func Outlive(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(longer, grace)
		cancel()
	})
	return longer, func() {
		stop()
		cancel()
	}
}
