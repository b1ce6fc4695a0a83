package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/shortline-dev/shortline/services/internal/batch"
)

const (
	// sharedTimeout is short, since a request to a paused broker also holds up those for its successor.
	sharedTimeout = time.Second
	sharedCallers = 1 << 18
)

var errSilent = errors.New("the broker does not answer")

// shared is a question that many ask at once, for which kafka-go would open a connection each. A caller
// gets the answer to a request sent after it arrived, never to one in flight, which may predate a write.
type shared[T any] struct{ queue *batch.Queue[*T] }

func share[T any](ask func(context.Context) (T, error)) *shared[T] {
	return &shared[T]{batch.New(batch.Limits{Batch: sharedCallers, Batches: 1}, func(answers []*T) error {
		ctx, cancel := context.WithTimeout(context.Background(), sharedTimeout)
		defer cancel()
		answer, err := ask(ctx)
		if err != nil && ctx.Err() != nil {
			return errSilent
		}
		for _, to := range answers {
			*to = answer
		}
		return err
	})}
}

func (s *shared[T]) get(ctx context.Context) (T, error) {
	var answer, none T
	if err := s.queue.Do(ctx, &answer, 1); err != nil {
		return none, err
	}
	return answer, nil
}
