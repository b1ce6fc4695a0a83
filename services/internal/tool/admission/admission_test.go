package admission_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/shortline-dev/shortline/services/internal/tool/admission"
)

// round fills the limit with calls, ends them all with result, and returns their number.
func round(limit *admission.Limit, result error) (admitted int) {
	var calls sync.WaitGroup
	defer calls.Wait()
	release := make(chan struct{})
	defer close(release)
	for ; ; admitted++ {
		entered := make(chan bool, 1)
		calls.Go(func() {
			if errors.Is(limit.Do(time.Now().Add(time.Hour), func() error { entered <- true; <-release; return result }), admission.ErrBusy) {
				entered <- false
			}
		})
		if !<-entered {
			return admitted
		}
	}
}

func TestLateCallsHalveTheLimitAndQuickOnesDoubleIt(t *testing.T) {
	limit, late, failed := admission.New(4, 32), context.DeadlineExceeded, errors.New("down")
	var admitted []int
	for _, result := range []error{failed, late, late, late, late, nil, nil, nil, nil, nil} {
		admitted = append(admitted, round(limit, result))
	}
	assert.Equal(t, []int{32, 32, 16, 8, 4, 4, 8, 16, 32, 32}, admitted)
}
