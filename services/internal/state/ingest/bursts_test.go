package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/analytics"
	"github.com/shortline-dev/shortline/services/internal/backend/analytics/embedded"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/sqlitefile/sqlitetest"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/state/ingest"
)

// linkInserts is an engine that tells how many links each insert has had.
type linkInserts struct {
	analytics.Engine
	sizes chan int
}

func (e linkInserts) Insert(ctx context.Context, table analytics.Table, rows []analytics.Row) error {
	err := e.Engine.Insert(ctx, table, rows)
	if table.Name == "links" && err == nil {
		e.sizes <- len(rows)
	}
	return err
}

// ingestAsAFolder has room for this many inserts.
func ingestAsAFolder(t *testing.T, writer *dt.Process, inserts int) linkInserts {
	engine := linkInserts{embedded.New(sqlitetest.New(t, embedded.Schema)), make(chan int, inserts)}
	store := analytics.New(engine, time.Now)
	require.NoError(t, store.MarkFilled(t.Context()))
	source := ingest.Source{Log: writer.Log, Table: writer.Table, Links: writer.Links}
	config := ingest.Config{LinkInterval: time.Millisecond, SweepInterval: time.Hour, SharesMachine: true}
	writer.Go(func(ctx context.Context) {
		assert.NoError(t, ingest.Run(ctx, writer.Deployment.Env, source, store, config))
	})
	return engine
}

func publishLink(b *dt.Backends, i, pathBytes int) {
	l := &link.Link{Code: fmt.Sprint("code", i), Owner: "team", Url: "https://example.com/" + strings.Repeat("x", pathBytes), Version: 1}
	b.Publish(eventlog.Links, "one partition", l.Event())
}

func TestABacklogOfLinksGoesIntoLargeBoundedInsertsThoughReadsFail(t *testing.T) {
	const count, linkBytes, inARead = 400, 32_000, 32
	b := dt.New(t)
	for i := range count {
		publishLink(b, i, linkBytes)
	}
	writer, backlog := b.Join(), b.Log.PartitionOf(eventlog.Links, []byte("one partition")).String()
	var reads atomic.Int32
	writer.On(dt.Read, func(_ context.Context, partition string, do func() error) error {
		if partition == backlog && reads.Add(1) == 3 {
			return errors.New("the disk is busy")
		}
		return do()
	})
	engine := ingestAsAFolder(t, writer, count)
	require.NoError(t, ingest.AwaitLinks(t.Context(), b.Log))

	rows, err := engine.Query(t.Context(), "SELECT link FROM links", nil)
	require.NoError(t, err)
	assert.Len(t, rows, count)
	var sizes []int
	for range len(engine.sizes) {
		sizes = append(sizes, <-engine.sizes)
	}
	assert.InDelta(t, 4.5*inARead, slices.Max(sizes), inARead/2, "%v", sizes)
}

// surgingLog seems to gain 2,000 links between any two looks at its end, until a time.
type surgingLog struct {
	eventlog.Log
	until time.Time
	added atomic.Int64
}

func (l *surgingLog) End(ctx context.Context, p eventlog.Partition) (eventlog.Position, error) {
	if p.Topic != eventlog.Links {
		return l.Log.End(ctx, p)
	}
	if time.Now().Before(l.until) {
		l.added.Add(2000)
	}
	return eventlog.Position{Offset: l.added.Load()}, nil
}

func TestOnlyAStoreThatIsBehindWaitsForABurstAndNotForEver(t *testing.T) {
	for name, c := range map[string]struct{ behind, burst, want time.Duration }{
		"keeping up":       {time.Second, time.Hour, 0},
		"no burst":         {time.Minute, 0, 0},
		"a burst":          {time.Minute, 20 * time.Second, 20 * time.Second},
		"an endless burst": {time.Minute, time.Hour, 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := dt.New(t)
				publishLink(b, 1, 1)
				time.Sleep(c.behind)
				began := time.Now()
				b.Log.Log = &surgingLog{Log: b.Log.Log, until: began.Add(c.burst)}
				assert.Equal(t, 1, <-ingestAsAFolder(t, b.Join(), 1).sizes)
				assert.WithinDuration(t, began.Add(c.want), time.Now(), time.Second)
			})
		})
	}
}
