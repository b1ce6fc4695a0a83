package dynamo

import (
	"io"
	"net/http"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/table/dynamotest"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

// writerCalls is the most that the writer keeps in flight.
const writerCalls = 512

func TestOpenNamesWhatIsWrong(t *testing.T) {
	dynamotest.Isolate(t)
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	for cause, cfg := range map[string]Config{
		"no name":      {Endpoint: "http://127.0.0.1:8000"},
		"AWS_REGION":   {Table: "links"},
		"is not a URL": {Table: "links", Endpoint: "localhost:8000"},
	} {
		_, err := Open(t.Context(), cfg)
		require.ErrorContains(t, err, cause)
	}
}

// The server holds each wave of calls until all of it has arrived, so each call needs its own connection.
func TestConnectionsOfAFullWaveAreReused(t *testing.T) {
	var arrived sync.WaitGroup
	var clients sync.Map
	s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clients.Store(r.RemoteAddr, true)
		_, _ = io.Copy(io.Discard, r.Body)
		arrived.Done()
		arrived.Wait()
		_, _ = io.WriteString(w, "{}")
	})))
	s.timeout = setupTimeout
	for range 2 {
		arrived.Add(writerCalls)
		var wg sync.WaitGroup
		for range writerCalls {
			wg.Go(func() { assert.NoError(t, s.Put(t.Context(), tabletest.Link("abc"), 0)) })
		}
		wg.Wait()
	}
	connections := 0
	for range clients.Range {
		connections++
	}
	// The transport may drop a few on a busy machine. The SDK's own pool would keep 10.
	assert.Less(t, connections, writerCalls*3/2)
}

// The figures include the server's share, which is small beside the SDK's.
func BenchmarkPut(b *testing.B) {
	s := open(b, dynamotest.Serve(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "{}")
	})))
	item := tabletest.Link("IEvtFGqxqHF")
	b.ReportAllocs()
	b.SetParallelism(max(1, writerCalls/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := s.Put(b.Context(), item, 0); err != nil {
				b.Error(err)
			}
		}
	})
}
