package links

import (
	"context"
	"hash/maphash"

	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// turns make a process's updates of one link wait for each other. If they raced, all but one would lose each round,
// and n updates would take n²/2 puts.
type turns struct {
	seed  maphash.Seed
	locks [1024]chan struct{}
}

func newTurns() *turns {
	t := &turns{seed: maphash.MakeSeed()}
	for i := range t.locks {
		t.locks[i] = make(chan struct{}, 1)
	}
	return t
}

func (t *turns) wait(ctx context.Context, id link.ID) (done func(), err error) {
	lock := t.locks[maphash.Comparable(t.seed, id)%uint64(len(t.locks))]
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
