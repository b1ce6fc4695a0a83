package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/shortline-dev/shortline/services/internal/retry"
)

const (
	// callTimeout keeps a paused broker from holding a caller whose context has no deadline.
	callTimeout = 3 * time.Second
	minBackoff  = 5 * time.Millisecond
	maxBackoff  = 100 * time.Millisecond
)

// errCatchingUp means that a broker, or this client, doesn't yet know of a change to the topics.
var errCatchingUp = errors.New("waiting for the topics' metadata")

// repeat calls try until it succeeds, fails for good, or ctx ends. In the last case the error also holds the
// latest cause, since a bare deadline would hide a wrong password.
func repeat(ctx context.Context, passing func(error) bool, try func() error) error {
	var cause error
	for backoff := minBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		err := try()
		if err == nil {
			return nil
		}
		if ended := ctx.Err(); ended != nil {
			if !errors.Is(err, ended) {
				cause = err
			}
			break
		}
		if !passing(err) {
			return err
		}
		cause = err
		retry.Sleep(ctx, backoff)
	}
	if cause == nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w, after: %w", ctx.Err(), cause)
}

// call waits out a change of leader or coordinator for up to limit. It doesn't wait for a broker that is
// down: the caller may have something better to do.
func call(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return repeat(ctx, settling, func() error { return try(ctx) })
}

func settling(err error) bool {
	if code, ok := errors.AsType[kafkago.Error](err); ok {
		return code.Temporary() || code == kafkago.BrokerNotAvailable || code == kafkago.ReplicaNotAvailable
	}
	return errors.Is(err, errCatchingUp) || errors.Is(err, errSilent)
}
