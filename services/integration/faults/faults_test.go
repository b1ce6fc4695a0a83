package faults

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the schedule and of the clients")
	long    = flag.Bool("long", false, "run at least 100,000 creates and 100 faults, which takes about a quarter of an hour")
	logsDir = flag.String("logs", "", "a folder in which to keep the services' logs")
)

// A run ends with whole rounds of the catalogue; one that still has too little traffic then fails.
const maxRounds = 12

func TestPromisesHoldUnderFaults(t *testing.T) {
	least, perSecond, holdFor := Least{Creates: 2000, Faults: 20}, 100, time.Second
	if *long {
		least, perSecond, holdFor = Least{Creates: 100_000, Faults: 100}, 200, 3*time.Second
	}
	dir := *logsDir
	if dir == "" {
		dir = t.TempDir()
	}
	tr := &traffic{cluster: startCluster(t, dir), began: time.Now()}
	h := History{Faults: map[string]int{}, Outages: map[string][]error{}, Killed: tr.killed}
	cached := tr.warmLink(t)
	var clicked []string
	for range 5 {
		clicked = append(clicked, tr.warmLink(t).Code)
	}

	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	clients.Go(func() { tr.run(ctx, *seed, perSecond, clicked) })
	random := rand.New(rand.NewPCG(*seed, 0))
	faults := tr.catalogue(t.Context(), random)
	for round := 0; round < maxRounds && (h.faultCount() < least.Faults || int(tr.created.Load()) < least.Creates); round++ {
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		for i, f := range faults {
			// The index lags through the second half of every round, on top of the other faults.
			if i == 0 || i == len(faults)/2 {
				tr.tableProxy.freezeIndex(i > 0)
			}
			tr.inject(t, &h, f, cached, holdFor)
		}
		h.Faults["freeze the index"]++
	}
	stop()
	clients.Wait()

	tr.readEnd(t, &h)
	t.Logf("seed %d, %v\n%s", *seed, time.Since(tr.began).Round(time.Second), h.Report())
	require.NoError(t, Check(h, least))
}

// warmLink makes a link that the table and the edges' caches have.
func (tr *traffic) warmLink(t *testing.T) (made Op) {
	require.NoError(t, rig.Await(func() error {
		if !made.succeeded() {
			made = tr.create(tr.shorten[0], tr.newURL())
		}
		_, err := link.NewTable(tr.Store).Get(t.Context(), made.Code)
		return err
	}))
	for _, edge := range tr.follow {
		require.NoError(t, rig.Await(func() error { return edge.Follow(made.Code).Is(http.StatusFound, made.URL) }))
	}
	return made
}

func (tr *traffic) inject(t *testing.T, h *History, f fault, cached Op, holdFor time.Duration) {
	t.Logf("%v: %s", time.Since(tr.began).Round(time.Millisecond), f.name)
	require.NoError(t, f.inject(func() {
		held := time.After(holdFor)
		if f.row != "" {
			h.Outages[f.row] = append(h.Outages[f.row], tr.tryRow(f.row, cached))
		}
		<-held
	}), f.name)
	h.Faults[f.name]++
	// Everything must work again with no restart.
	require.NoError(t, rig.Await(func() error { return tr.inSync(t.Context()) }), "after: %s", f.name)
	require.NoError(t, rig.Await(func() error { return tr.tryRow("nothing", cached) }), "after: %s", f.name)
	for _, s := range slices.Concat(tr.shorten, tr.follow, tr.writers, tr.manage) {
		require.True(t, s.Running(), "%s died:\n%s", s.Name, s.LogTail())
	}
}

// readEnd reads what the run has left behind.
func (tr *traffic) readEnd(t *testing.T, h *History) {
	require.NoError(t, tr.AwaitWriter())
	h.Ops, h.Stored, h.Last, h.Clicks = tr.ops, map[string]string{}, map[string]Op{}, map[string]uint64{}
	for cursor := ""; ; {
		page, err := link.NewTable(tr.Store).Scan(t.Context(), cursor, 1000)
		require.NoError(t, err)
		for _, l := range page.Links {
			h.Stored[l.Code] = l.URL
		}
		if cursor = page.Next; cursor == "" {
			break
		}
	}

	cold := tr.add(t, "follow", "--replay=0", "--lookup-timeout=10s", "--lookup-rate=100000")
	codes := slices.Collect(maps.Keys(h.Stored))
	last := make([]Op, len(codes))
	require.NoError(t, rig.Each(len(codes), 16, func(i int) error {
		answer := cold.Follow(codes[i])
		last[i] = Op{Kind: Follow, Code: codes[i], Status: answer.Status, URL: answer.Location, End: time.Since(tr.began)}
		return nil
	}))
	for _, op := range last {
		h.Last[op.Code] = op
	}

	// A clean stop publishes the last clicks. Once the counter has committed them, the statistics are final.
	for _, edge := range tr.follow {
		require.NoError(t, tr.stop(edge))
	}
	require.NoError(t, tr.AwaitGroup("counter", eventlog.Clicks))
	_, clicked := h.ClickBounds()
	for code := range clicked {
		var stats struct{ Clicks uint64 }
		require.NoError(t, json.Unmarshal(tr.manage[0].API("GET", fmt.Sprintf("/links/%s/stats", code), nil).Body, &stats))
		h.Clicks[code] = stats.Clicks
	}
}
