package faults

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the schedule and of the clients")
	long    = flag.Bool("long", false, "run at least 100,000 creates and 100 faults, which takes about 45 minutes on two cores")
	logsDir = flag.String("logs", "", "a folder in which to keep the services' logs")
	only    = flag.String("only", "", "run only the faults whose names match this `regexp`, once each")
	binary  = flag.String("binary", "", "the absolute `path` of a shortline binary to test, in place of a build of this tree")
)

// A run tries every fault, and goes on until it has had enough traffic. One that has too little after maxRounds fails.
const maxRounds = 12

func TestPromisesHoldUnderFaults(t *testing.T) {
	// The brokers and the table share the machine. Higher rates leave two slow cores no room to recover from a fault.
	least, perSecond, holdFor := Least{Creates: 1000, Faults: 20, Owned: 10, Conversions: 20}, 32, time.Second
	if *long {
		least, perSecond, holdFor = Least{Creates: 100_000, Faults: 100, Owned: 100, Conversions: 200}, 128, 3*time.Second
	}
	chosen, err := regexp.Compile(*only)
	require.NoError(t, err, "-only")
	dir := *logsDir
	if dir == "" {
		dir = t.TempDir()
	}
	logs := watchLogs(t, dir)
	tr := &traffic{cluster: startCluster(t, *binary, dir), began: time.Now(), fed: map[Version]bool{}}
	random := rand.New(rand.NewPCG(*seed, 0))
	faults := slices.DeleteFunc(append(tr.catalogue(t.Context(), random), tr.webhookFaults(t)...), func(f fault) bool { return !chosen.MatchString(f.name) })
	require.NotEmpty(t, faults, "-only matches no fault")
	least.Rows = OutageRows
	if *only != "" {
		least = Least{Creates: 1, Faults: len(faults)}
	}
	r := &run{traffic: tr, logs: logs, holdFor: holdFor, cached: tr.warmLink(t)}
	r.history = History{Outages: map[string][]error{}, Killed: tr.killed}
	for range 5 {
		tr.clicked = append(tr.clicked, tr.warmLink(t).Code)
	}
	tr.makeTagged(t)
	tr.makeTracked(t)

	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	clients.Go(func() { tr.run(ctx, *seed, perSecond) })
	// A fault that fails ends the schedule, but the history is still checked, as it often shows the cause.
	assert.NoError(t, r.schedule(t, faults, random, least))
	stop()
	clients.Wait()

	tr.readEnd(t, &r.history)
	r.readRewinds(t)
	t.Logf("seed %d, %v\n%s", *seed, time.Since(tr.began).Round(time.Second), r.history.Report())
	require.NoError(t, Check(r.history, least))
}

// run injects faults into the traffic, and keeps their history.
type run struct {
	*traffic
	history History
	logs    *logWatch
	holdFor time.Duration
	// cached is a link that the edges have served.
	cached Op
}

// The report's line for frozenBeside has the 503s of every fault in half a round. Only frozenAlone shows what the index costs.
const frozenBeside = "freeze the index, beside other faults"

var frozenAlone = fault{"freeze the index alone", "", KafkaInReach, func(hold func()) error {
	for range 4 {
		hold()
	}
	return nil
}}

func (r *run) schedule(t *testing.T, faults []fault, random *rand.Rand, least Least) (err error) {
	round := 0
	goOn := func() bool {
		return err == nil && (round == 0 || len(r.history.Faults) < least.Faults || int(r.created.Load()) < least.Creates)
	}
	injectAll := func(faults []fault) {
		for i := 0; i < len(faults) && goOn(); i++ {
			err = r.inject(t, faults[i])
		}
	}
	for ; round < maxRounds && goOn(); round++ {
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		// The quota comes first, while the log is short enough to replay whole.
		if i := slices.IndexFunc(faults, func(f fault) bool { return f.name == fetchQuota }); i > 0 && round == 0 {
			faults[0], faults[i] = faults[i], faults[0]
		}
		// The index lags through the second half of every round, on top of the other faults.
		half := (len(faults) + 1) / 2
		r.tableProxy.freezeIndex(false)
		injectAll(faults[:half])
		if half < len(faults) && goOn() {
			frozen := time.Since(r.began)
			r.tableProxy.freezeIndex(true)
			injectAll([]fault{frozenAlone})
			injectAll(faults[half:])
			r.history.Faults = append(r.history.Faults, Fault{Name: frozenBeside, Start: frozen, End: time.Since(r.began)})
		}
	}
	return err
}

// warmLink makes a link that the table and the edges' caches have.
func (tr *traffic) warmLink(t *testing.T) Op {
	made, err := insist(func() Op { return tr.create(tr.shorten[0], tr.newURL()) })
	require.NoError(t, err)
	require.NoError(t, tr.awaitServed(made))
	return made
}

// awaitServed waits until the table has the link of a create, and each edge has served it.
func (tr *traffic) awaitServed(made Op) error {
	return rig.Await(func() error {
		_, err := tr.Links.Get(context.Background(), link.ID{Code: made.Code})
		for _, edge := range tr.follow {
			err = cmp.Or(err, edge.Follow(made.Code).Is(http.StatusFound, made.URL))
		}
		return err
	})
}

func (r *run) inject(t *testing.T, f fault) error {
	start := time.Since(r.began)
	t.Logf("%v: %s", start.Round(time.Millisecond), f.name)
	err := f.inject(func() {
		held := time.After(r.holdFor)
		if f.row != "" {
			r.history.Outages[f.row] = append(r.history.Outages[f.row], r.tryRow(f.row, r.cached))
		}
		<-held
	})
	if err == nil {
		err = r.awaitRecovery(t.Context())
	}
	r.readRewinds(t)
	r.history.Faults = append(r.history.Faults, Fault{
		Name: f.name, Start: start, End: time.Since(r.began), Destroys: f.destroysTopics(), Reach: f.reach,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// awaitRecovery fails unless everything works again with no restart.
func (r *run) awaitRecovery(ctx context.Context) error {
	err := rig.Await(func() error { return r.inSync(ctx) })
	if err == nil {
		err = rig.Await(func() error { return r.tryRow("nothing", r.cached) })
	}
	for _, s := range slices.Concat(r.shorten, r.follow, r.writers, r.manage) {
		if !s.Running() {
			err = errors.Join(err, fmt.Errorf("%s died:\n%s", s.Name, s.LogTail()))
		}
	}
	if err != nil {
		return fmt.Errorf("afterwards: %w", err)
	}
	return nil
}

var rewoundTopics = regexp.MustCompile(`was_topic_id=(\S+) topic_id=(\S+)`)

func (r *run) readRewinds(t *testing.T) {
	for _, line := range r.logs.newLines(t) {
		if strings.Contains(line, "reading starts over") {
			ids := rewoundTopics.FindStringSubmatch(line)
			require.NotNil(t, ids, "no topic IDs in %s", line)
			r.history.Rewinds = append(r.history.Rewinds, Rewind{Seen: time.Since(r.began), Line: line, From: ids[1], To: ids[2]})
		}
	}
}

// readEnd reads what the run has left behind.
func (tr *traffic) readEnd(t *testing.T, h *History) {
	assert.NoError(t, tr.AwaitWriter())
	h.Ops, h.Stored, h.Last = tr.ops, map[string]string{}, map[string]Op{}
	h.Titles, h.Holders, h.Direct = map[string]string{}, map[string][]string{}, tr.tableProxy.directSince(tr.began)
	h.Versions = map[string]uint64{}
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := urlSearch{tr.Table, h.Holders}.Scan(t.Context(), cursor, 1000)
		require.NoError(t, err)
		for _, item := range page.Items {
			if item.Address.Sort == table.CodeSort {
				l, err := tr.Links.LinkIn(item)
				require.NoError(t, err)
				h.Stored[l.Code], h.Titles[l.Code], h.Versions[l.Code] = cmp.Or(l.Url, gone), l.Title, l.Version
			}
		}
		cursor = page.Next
	}
	assert.NoError(t, tr.readFeed(t.Context()))
	h.Fed = tr.fed

	h.Listed = tr.readListed(t)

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
	assert.NoError(t, tr.AwaitGroup("counter", eventlog.Clicks))
	var err error
	h.Clicks, err = tr.readClicks()
	require.NoError(t, err)
	h.Totals, err = tr.readTotals()
	require.NoError(t, err)
	h.Conversions = tr.conversions
	h.Converted, err = tr.readConverted()
	require.NoError(t, err)
}

// readClicks returns the statistics of the links that the clients click.
func (tr *traffic) readClicks() (map[string]uint64, error) {
	clicks := map[string]uint64{}
	for _, code := range tr.clicked {
		answer := tr.manage[0].API("GET", fmt.Sprintf("/links/%s/stats", code), nil)
		var stats struct{ Clicks uint64 }
		if err := cmp.Or(answer.Is(http.StatusOK, ""), json.Unmarshal(answer.Body, &stats)); err != nil {
			return nil, fmt.Errorf("read the statistics of %s: %w", code, err)
		}
		clicks[code] = stats.Clicks
	}
	return clicks, nil
}
