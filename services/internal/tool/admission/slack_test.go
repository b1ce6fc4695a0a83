package admission

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSlackFollowsTheWaitForTheCPU(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Slack
		assert.Zero(t, s.Now(time.Now()))
		synctest.Wait()
		assert.Zero(t, s.Now(time.Now()), "on this test's clock nothing waits for the CPU")

		// A probe that began 110 ms ago gets the CPU only now.
		time.Sleep(time.Second)
		s.Now(time.Now().Add(-110 * time.Millisecond))
		synctest.Wait()
		assert.Equal(t, time.Second, s.Now(time.Now()))

		time.Sleep(time.Second)
		assert.Zero(t, s.Now(time.Now()))
	})
}
