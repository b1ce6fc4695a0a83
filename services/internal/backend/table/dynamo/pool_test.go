package dynamo

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/table/dynamotest"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

const pooled = 20

// pooledStore returns a store with idle connections, of which the server breaks those that breaks picks. Dials
// counts the connections that are made after those.
func pooledStore(t *testing.T, breaks func() bool) (s *Table, dials *atomic.Int32) {
	var arrived sync.WaitGroup
	var old sync.Map
	var filled atomic.Bool
	dials = new(atomic.Int32)
	s = open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		isOld, seen := old.LoadOrStore(r.RemoteAddr, !filled.Load())
		switch {
		case !filled.Load():
			arrived.Done()
			arrived.Wait()
		case !seen:
			dials.Add(1)
		case isOld.(bool) && breaks():
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, "{}")
	})))
	arrived.Add(pooled)
	var calls sync.WaitGroup
	for range pooled {
		calls.Go(func() { assert.NoError(t, s.Put(t.Context(), tabletest.Link("abc"), 0)) })
	}
	calls.Wait()
	filled.Store(true)
	return s, dials
}

func TestOneBrokenConnectionLeavesTheOthersInThePool(t *testing.T) {
	var breakNext atomic.Bool
	s, dials := pooledStore(t, func() bool { return breakNext.Swap(false) })
	for range 3 {
		breakNext.Store(true)
		require.NoError(t, s.Put(t.Context(), tabletest.Link("abc"), 0))
	}
	assert.Zero(t, dials.Load())
}

func TestOneCallGetsPastAPoolOfStaleConnections(t *testing.T) {
	var broken atomic.Int32
	s, _ := pooledStore(t, func() bool { return broken.Add(1) > 0 })
	for range pooled {
		require.NoError(t, s.Put(t.Context(), tabletest.Link("abc"), 0))
	}
	assert.Less(t, broken.Load(), int32(maxAttempts))
}
