package manage_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

// The documented bounds on calls of the table.
const (
	bulkCalls = 250
	allCalls  = 320
)

func batchOf(prefix string, count int) string {
	links := make([]string, count)
	for i := range links {
		links[i] = fmt.Sprintf(`{"url":"example.com","code":"%s-%d"}`, prefix, i)
	}
	return `{"links":[` + strings.Join(links, ",") + `]}`
}

func TestAllRequestsShareOneBoundOnTableCalls(t *testing.T) {
	b := dt.New(t)
	p := b.Join()
	call := serve(b, p)
	require.Equal(t, 200, call(admin, "POST", "/batch", batchOf("held", 300)).Status)

	var held atomic.Int64
	released := make(chan struct{})
	for _, tableCall := range dt.Table {
		p.On(tableCall, func(_ context.Context, subject string, do func() error) error {
			if strings.HasPrefix(subject, "held") {
				assert.LessOrEqual(t, held.Add(1), int64(allCalls))
				defer held.Add(-1)
				<-released
			}
			return do()
		})
	}
	var requests sync.WaitGroup
	defer requests.Wait()
	defer close(released)
	for i := range 2 {
		requests.Go(func() {
			assert.Equal(t, 300, strings.Count(call(admin, "POST", "/batch", batchOf(fmt.Sprint("held", i), 300)).Body, `"status":201`))
		})
		requests.Go(func() { assert.Equal(t, 200, call(admin, "GET", "/links?limit=300", "").Status) })
	}
	dt.Await(t, "the batches and lists", func() bool { return held.Load() >= bulkCalls })
	assert.Equal(t, 201, call(admin, "POST", "/links", `{"url":"example.com","alias":"single"}`).Status)
	assert.EqualValues(t, bulkCalls, held.Load())

	for i := range 100 {
		requests.Go(func() { assert.Equal(t, 200, call(admin, "GET", fmt.Sprint("/links/held-", i), "").Status) })
	}
	dt.Await(t, "the single requests", func() bool { return held.Load() >= allCalls })
}

func TestAllRequestsShareOneBoundOnReadsOfTheBacklog(t *testing.T) {
	const requests, backlogReads = 60, 16
	b := dt.New(t)
	p := b.Join()
	call := serve(b, p)
	var held, missed atomic.Int64
	released := make(chan struct{})
	p.On(dt.Committed, func(_ context.Context, _ string, do func() error) error {
		assert.LessOrEqual(t, held.Add(1), int64(backlogReads))
		defer held.Add(-1)
		<-released
		return do()
	})
	p.On(dt.Get, func(_ context.Context, subject string, do func() error) error {
		if strings.HasPrefix(subject, "unknown") { // its alias item, which is the last read before the backlog
			defer missed.Add(1)
		}
		return do()
	})
	var all sync.WaitGroup
	defer all.Wait()
	defer close(released)
	for i := range requests {
		all.Go(func() { assert.Equal(t, 404, call(admin, "GET", fmt.Sprintf("/links/Unknown%04d", i), "").Status) })
	}
	dt.Await(t, "the requests", func() bool { return missed.Load() == requests && held.Load() >= backlogReads })
}

func TestABatchHasOneToAThousandLinks(t *testing.T) {
	b := dt.New(t)
	call := serve(b, b.Join())
	for body, status := range map[string]int{
		batchOf("a", 0): 400, batchOf("a", 1000): 200, batchOf("a", 1001): 400, batchOf("a", 5000): 400,
		`{}`: 400, `{"links":null}`: 400, `{"links":{}}`: 400, `{"links":[null]}`: 200,
	} {
		assert.Equal(t, status, call(admin, "POST", "/batch", body).Status, "%.40s", body)
	}
}
