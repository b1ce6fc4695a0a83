package batch

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestCallsDuringAFlushShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var flushed [][]int
		release, failure := make(chan struct{}), errors.New("failed")
		q := New(Limits{Batch: 3, Batches: 2}, func(items []int) error {
			flushed = append(flushed, items)
			<-release
			return failure
		})
		abandoned, abandon := context.WithCancel(t.Context())
		for item := range 7 {
			ctx, want := t.Context(), failure
			if item > 3 {
				ctx, want = abandoned, context.Canceled
			}
			go func() { assert.ErrorIs(t, q.Do(ctx, item, 1), want) }()
			synctest.Wait()
		}
		assert.ErrorIs(t, q.Do(t.Context(), 7, 1), ErrFull)
		abandon()
		synctest.Wait()
		close(release)
		synctest.Wait()
		assert.Equal(t, [][]int{{0}, {1, 2, 3}}, flushed, "a batch that nobody waits for is skipped")
	})
}
