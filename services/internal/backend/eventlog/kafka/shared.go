package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/shortline-dev/shortline/services/internal/tool/batch"
)

const (
	// sharedTimeout is short, since a request to a paused broker also holds up those for its successor.
	sharedTimeout = time.Second
	sharedCallers = 1 << 18
)

var errSilent = errors.New("the broker does not answer")

// sharedByKey is a question that many ask at once, and that would otherwise take a connection for each. A caller
// gets the answer to a request sent after it arrived, never to one in flight, which may predate a write.
type sharedByKey[Key comparable, Answer any] struct {
	ask    func(context.Context, Key) (Answer, error)
	queues onDemand[Key, *batch.Queue[*Answer]]
}

func (s *sharedByKey[Key, Answer]) get(ctx context.Context, key Key) (Answer, error) {
	queue := s.queues.get(key, func() *batch.Queue[*Answer] {
		return batch.New(batch.Limits{Batch: sharedCallers, Batches: 1}, func(answers []*Answer) error { return s.askFor(key, answers) })
	})
	var answer, none Answer
	if err := queue.Do(ctx, &answer, 1); err != nil {
		return none, err
	}
	return answer, nil
}

func (s *sharedByKey[Key, Answer]) askFor(key Key, answers []*Answer) error {
	return askWithin(sharedTimeout, func(ctx context.Context) error {
		answer, err := s.ask(ctx, key)
		for _, to := range answers {
			*to = answer
		}
		return err
	})
}

// askWithin runs a request that has many callers, and so can't take the context of any one.
func askWithin(limit time.Duration, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	err := ask(ctx)
	if err != nil && ctx.Err() != nil {
		return errSilent
	}
	return err
}
