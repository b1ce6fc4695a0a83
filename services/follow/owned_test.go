package follow

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

func TestAPendingOwnedLinkHasAllItsSettings(t *testing.T) {
	w := newWorld(t)
	e := w.edge(Config{})
	ending := w.Owned("1", first, fmt.Sprintf(`,"expires_at":%q`, time.Now().Add(time.Hour).Format(time.RFC3339)))
	deleted := w.Owned("2", first, `,"deleted":true`)
	for _, d := range []link.Draft{ending, w.Owned("1", first, ""), deleted} {
		w.Send(d)
	}
	e.Break(dt.Table...)
	assert.Equal(t, []any{first, 410}, []any{e.shows(ending.Code), e.shows(deleted.Code)})
	w.Advance(time.Hour)
	assert.Equal(t, 410, e.shows(ending.Code), "the first create wins")
}

func TestARepeatInPendingUndoesNoEdit(t *testing.T) {
	w := newWorld(t)
	e, owned := w.edge(Config{}), w.Owned("1", first, "")
	w.Send(owned)
	w.store(owned)
	edited, err := w.Links.Update(t.Context(), owned.ID(), func(l *link.Link) error { l.Url = second; return nil })
	require.NoError(t, err)
	require.NoError(t, w.Log.Send(t.Context(), w.Links.Announce(edited)...))
	w.publishTo(e, edited.Link)
	e.Break(dt.Table...)
	e.runOutOfRoom(owned.Code)
	dt.Await(t, "the later state", func() bool { return e.holdsPending(owned.Code) == second })
	assert.Equal(t, second, e.shows(owned.Code))

	w.commitAll()
	dt.Await(t, "the prune", func() bool { return e.holdsPending(owned.Code) == "" })
	w.Send(owned)
	dt.Await(t, "the repeat", func() bool { return e.holdsPending(owned.Code) == first })
	assert.Equal(t, 503, e.shows(owned.Code))
}

func TestARepeatIsNotBelievedBeforeTheWarmUpHasEnded(t *testing.T) {
	w := newWorld(t)
	owned, untouched := w.Owned("1", first, ""), w.Owned("2", first, "")
	w.store(owned)
	edited, err := w.Links.Update(t.Context(), owned.ID(), func(l *link.Link) error { l.Url = second; return nil })
	require.NoError(t, err)
	w.publish(edited.Link)
	w.Send(w.Owned("1", first, `,"expires_at":"2001-01-01T00:00:00Z"`))
	w.Send(untouched)

	e := w.newEdge(w.Join(), Config{})
	e.Break(dt.Table...)
	e.Go(e.resolver.pending.Run)
	dt.Await(t, "the repeat", func() bool { return e.holdsPending(owned.Code) == first })
	assert.Equal(t, 503, e.shows(owned.Code), "before the warm-up has read the edit")

	e.Go(e.feed.run)
	dt.Await(t, "the warm-up", e.feed.warmedUp.Load)
	assert.Equal(t, []any{second, first}, []any{e.shows(owned.Code), e.shows(untouched.Code)})
}

func TestAFloodOfOwnedLinksNeitherEvictsOthersNorStopsTheirCaching(t *testing.T) {
	w := newWorld(t)
	e := w.edge(Config{})
	hot := w.store(w.Command(first))
	w.name(&link.Link{Code: "a", Url: first})
	require.Equal(t, []any{first, first}, []any{e.shows(hot.Code), e.shows(hot.Code)})
	reached, release := e.HoldAnswer(dt.Get, "a")
	lookup := e.showsLater("a")
	<-reached
	for i := range 50_000 {
		announce(e.resolver.cache, &link.Link{Code: fmt.Sprint("new", i), Url: second, Owner: "team", Digest: "d", Version: 1}, time.Now())
	}
	release()
	require.Equal(t, first, <-lookup)
	assert.Equal(t, []any{first, first}, []any{e.shows(hot.Code), e.shows("a")})
	assert.Equal(t, 3.0, e.Metric("shortline_follows_total", "cache"))
}

func TestAPurgedLinkIsForgottenAndCanBeMadeAgain(t *testing.T) {
	w := newWorld(t)
	e := w.edge(Config{})
	ending := w.Owned("1", first, fmt.Sprintf(`,"expires_at":%q,"purge_at":%[1]q`, time.Now().Add(time.Minute).Format(time.RFC3339)))
	w.store(ending)
	require.Equal(t, first, e.shows(ending.Code))
	w.Advance(2 * time.Minute)
	require.Equal(t, 410, e.shows(ending.Code))
	require.NoError(t, w.Links.Sweep(t.Context(), 0, 1, nil))
	w.Advance(time.Second)
	assert.Equal(t, 404, e.shows(ending.Code))
	w.Send(w.Owned("1", first, ""))
	assert.Equal(t, first, e.shows(ending.Code))
}
