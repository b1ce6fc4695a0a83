package follow

import (
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	dt "github.com/shortline-dev/shortline/services/internal/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

func TestALookupWaitsForTheTailToReachTheEnd(t *testing.T) {
	w := newWorld(t)
	e, command := w.edge(Config{}), w.Command(first)
	e.Break(dt.Read)
	w.Send(command)
	ends := e.Count(dt.End)
	result := e.showsLater(command.Code)
	dt.Await(t, "the request for the end", func() bool { return e.Count(dt.End) > ends })
	e.Mend(dt.Read)
	assert.Equal(t, first, <-result)
}

// The table says no, and before that answer arrives the writer stores the link and commits.
func TestPendingIsNotedBeforeTheTableIsRead(t *testing.T) {
	w := newWorld(t)
	e, command := w.edge(Config{}), w.Command(first)
	w.Send(command)
	dt.Await(t, "the command", func() bool { return e.resolver.pending.peek(command.Code) != "" })
	reached, release := e.HoldAnswer(dt.Get, command.Code)
	result := e.showsLater(command.Code)
	<-reached
	w.store(command)
	w.commitAll()
	dt.Await(t, "the prune", func() bool { return e.resolver.pending.peek(command.Code) == "" })
	release()
	assert.Equal(t, first, <-result)
}

func TestARequestTakesNoAbsenceFromAnEarlierLookup(t *testing.T) {
	w := newWorld(t)
	e, command := w.edge(Config{}), w.Command(first)
	reached, release := e.HoldAnswer(dt.Get, command.Code)
	early := e.showsLater(command.Code)
	<-reached
	w.Send(command)
	late := e.showsLater(command.Code)
	dt.Await(t, "both requests to wait", func() bool { return waitingRequests() == 2 })
	release()
	assert.Equal(t, 404, <-early)
	assert.Equal(t, first, <-late)
}

func TestConcurrentMissesShareALookup(t *testing.T) {
	w := newWorld(t)
	e, l := w.edge(Config{}), w.store(w.Command(first))
	_, release := e.HoldAnswer(dt.ByCode, l.Code)
	var results []<-chan any
	for range 20 {
		results = append(results, e.showsLater(l.Code))
	}
	dt.Await(t, "all requests to wait", func() bool { return waitingRequests() == len(results) })
	release()
	for _, result := range results {
		assert.Equal(t, first, <-result)
	}
	assert.Equal(t, 1, e.Count(dt.ByCode))
}

// waitingRequests counts those that have joined a lookup and wait for its result.
func waitingRequests() (count int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "[select") && strings.Contains(stack, "(*resolver).share(") {
			count++
		}
	}
	return count
}

func TestAnEdgeThatLacksSomePendingCommandsIsNeverSure(t *testing.T) {
	t.Run("loading", func(t *testing.T) {
		w := newWorld(t)
		e := w.newEdge(w.Join(dt.Committed), Config{})
		e.start()
		assert.Equal(t, 503, e.shows(unknown))
		assert.Equal(t, 404, e.shows("no-hash-shape"))
		e.Mend(dt.Committed)
		dt.Await(t, "certainty", func() bool { return e.shows(unknown) == 404 })
	})
	t.Run("overflowed", func(t *testing.T) {
		w := newWorld(t)
		e := w.edge(Config{})
		var commands []link.Command
		for i := range 40 {
			commands = append(commands, w.Command(fmt.Sprint(first, i, strings.Repeat("x", 32_000))))
			w.Send(commands[i])
		}
		last := commands[len(commands)-1]
		assert.Equal(t, 503, e.shows(last.Code))
		assert.Equal(t, commands[0].URL, e.shows(commands[0].Code))
		assert.Less(t, e.Metric("shortline_pending_bytes", ""), 1<<20+33e3)
		w.store(last)
		w.commitAll()
		assert.Equal(t, last.URL, e.shows(last.Code))
		dt.Await(t, "certainty", func() bool { return e.shows(unknown) == 404 })
	})
	t.Run("a command of a newer format", func(t *testing.T) {
		w := newWorld(t)
		e := w.edge(Config{})
		newer, err := proto.Marshal(&event.Event{Version: 2})
		require.NoError(t, err)
		require.NoError(t, w.Bus.Append(t.Context(), eventlog.Partition{Topic: eventlog.Commands}, []byte("newerCode01"), newer))
		assert.Equal(t, 503, e.shows("newerCode01"))
		assert.Equal(t, 404, e.shows(unknown))
	})
}

func TestAStoredLinkOrAnOldEntryBeatsAPendingLoser(t *testing.T) {
	w := newWorld(t)
	e, winner := w.edge(Config{}), w.store(w.Command(first))
	w.Send(link.Command{Code: winner.Code, URL: second})
	dt.Await(t, "the loser", func() bool { return e.resolver.pending.peek(winner.Code) == second })
	e.Break(dt.ByCode)
	assert.Equal(t, first, e.shows(winner.Code))

	e.Break(dt.Table...)
	e.resolver.cache.fill(winner.Code, entryOf(winner, time.Now()), 0)
	assert.Equal(t, first, e.shows(winner.Code))
	assert.Equal(t, 1.0, e.Metric("shortline_follows_total", "stale"))
}

func TestTheEarliestPendingCommandWinsAndIsNotCached(t *testing.T) {
	w := newWorld(t)
	e, command := w.edge(Config{RedirectMaxAge: time.Hour}), w.Command(first)
	w.Send(command)
	w.Send(link.Command{Code: command.Code, URL: second})
	answer := e.Get("/" + command.Code)
	assert.Equal(t, first, answer.Header.Get("Location"))
	assert.Equal(t, "no-store", answer.Header.Get("Cache-Control"))
	w.store(link.Command{Code: command.Code, URL: second}) // as a direct write on another edge may
	assert.Equal(t, second, e.shows(command.Code))
}

func TestALookupThatARecordOvertakesCachesNothing(t *testing.T) {
	w := newWorld(t)
	e := w.edge(Config{})
	w.name(link.Link{Code: "a", URL: first})
	reached, release := e.HoldAnswer(dt.Get, "a")
	slow := e.showsLater("a")
	<-reached
	w.publishTo(e, w.edit())
	release()
	assert.Equal(t, first, <-slow)
	assert.Equal(t, second, e.shows("a"))
}

func TestALateRecordOfANamedLinkFillsNothing(t *testing.T) {
	w := newWorld(t)
	e, old := w.edge(Config{}), w.name(link.Link{Code: "a", URL: first})
	w.edit()
	require.Equal(t, second, e.shows("a"))
	e.Break(dt.Table...)
	w.publishTo(e, old)
	assert.Equal(t, second, e.shows("a"))
	e.resolver.cache.drop("a") // for lack of room
	w.publishTo(e, old)
	assert.Equal(t, 503, e.shows("a"))
}

func TestTheReplayKeepsTheNewestVersionInAnyOrder(t *testing.T) {
	w := newWorld(t)
	old := w.name(link.Link{Code: "a", URL: first})
	w.publish(w.edit())
	w.publish(old)
	e := w.edge(Config{})
	e.Break(dt.Table...)
	assert.Equal(t, second, e.shows("a"))
}

// The edit's record is lost, and the edge starts with no log: its late replay brings the old version.
func TestALateReplayDoesNotUndoWhatWasShown(t *testing.T) {
	w := newWorld(t)
	w.publish(w.name(link.Link{Code: "a", URL: first}))
	w.edit()
	e := w.newEdge(w.Join(dt.Log...), Config{})
	e.start()
	require.NoError(t, e.Ready())
	require.Equal(t, second, e.shows("a"))
	e.resolver.cache.drop("a")
	e.Break(dt.Table...)
	e.Mend(dt.Log...)
	dt.Await(t, "the replay", func() bool { return !e.resolver.cache.replaying("a") })
	assert.Equal(t, 503, e.shows("a"))
}

func TestATakedownIsNeverUndone(t *testing.T) {
	w := newWorld(t)
	live := w.store(w.Command(first))
	w.publish(live)
	w.Send(w.Command(first))
	down := w.setTakenDown(live.Code, true)
	require.NoError(t, w.Bus.Publish(t.Context(), eventlog.Overrides, live.Code, down.TakedownEvent()))

	t.Run("by a replay, with the table down", func(t *testing.T) {
		e := w.edge(Config{})
		e.Break(dt.Table...)
		assert.Equal(t, 410, e.shows(live.Code))
	})
	t.Run("by the index, the replay or pending, before the overrides are read", func(t *testing.T) {
		p := w.Join(dt.Log...)
		p.On(dt.Read, func(_ context.Context, topic string, do func() error) error {
			if topic == string(eventlog.Overrides) {
				return dt.ErrDown
			}
			return do()
		})
		p.Mend(dt.End, dt.PositionAt, dt.Committed)
		e := w.newEdge(p, Config{})
		e.start()
		ends := e.Count(dt.End)
		dt.Await(t, "retries", func() bool { return e.Count(dt.End) > ends+3 })
		e.Break(dt.Get)
		assert.Equal(t, 503, e.shows(live.Code))
		e.Mend(dt.Get)
		assert.Equal(t, 410, e.shows(live.Code))
		assert.Zero(t, e.Count(dt.ByCode))
	})
}

func TestAChangeWhoseEventIsLostShowsWithinFifteenMinutes(t *testing.T) {
	w := newWorld(t)
	e, l := w.edge(Config{}), w.store(w.Command(first))
	require.Equal(t, first, e.shows(l.Code))
	w.setTakenDown(l.Code, true)
	require.Equal(t, first, e.shows(l.Code))

	e.resolver.cache.fill(l.Code, entryOf(l, time.Now()), 0)
	assert.Equal(t, 410, e.shows(l.Code))
	w.setTakenDown(l.Code, false)
	assert.Equal(t, 410, e.shows(l.Code))
	_, err := e.resolver.resolve(l.Code, netip.Addr{}, time.Now().Add(freshFor))
	assert.NoError(t, err)
}
