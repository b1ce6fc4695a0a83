package follow

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/state/outbox"
)

func TestEveryKindOfLinkIsServedFromTheLogAtItsFirstClick(t *testing.T) {
	w := newWorld(t)
	running := w.edge(Config{})
	var codes []string
	click := func(code, want string) {
		assert.Equal(t, want, running.shows(code), code)
	}
	for _, d := range []link.Draft{w.Command(first), w.Owned("1", first, "")} {
		w.Send(d)
		click(d.Code, first)
		codes = append(codes, w.create(d).Code)
	}
	for _, code := range []string{"alias", "elevenChars", "edited"} {
		codes = append(codes, w.create(named(code, first)).Code)
		click(code, first)
	}
	w.Edit(t, link.ID{Code: "edited"}, func(l *link.Link) { l.Title = "edited" })
	w.commitAll()

	started := w.edge(Config{})
	for _, code := range codes {
		assert.Equal(t, first, started.shows(code), code)
	}
	assert.Zero(t, running.reads()+started.reads())
	w.Advance(freshFor)
	assert.Equal(t, first, started.shows("alias"))
	assert.Equal(t, 1.0, started.reads(), "once the entry is no longer fresh")
}

func TestAChangeShowsWhoeverTheLogDoesNotReach(t *testing.T) {
	for name, cut := range map[string]struct{ manage, edge []dt.Call }{
		"manage": {manage: dt.Log},
		"edge":   {edge: dt.Log},
		"all":    {dt.Log, dt.Log},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			e, manage := w.edge(Config{}), w.Join()
			edited, hash := w.create(named("a", first)), w.create(w.Command(first))
			require.Equal(t, []any{first, first}, []any{e.shows("a"), e.shows(hash.Code)})
			e.Break(cut.edge...)
			manage.Break(cut.manage...)

			manage.Edit(t, edited.ID(), toSecond)
			manage.Edit(t, hash.ID(), func(l *link.Link) { l.SetTakenDown(true, 0) })
			e.poll()
			assert.Equal(t, []any{second, 410}, []any{e.shows("a"), e.shows(hash.Code)})

			restarted := w.edge(Config{})
			assert.Equal(t, []any{second, 410}, []any{restarted.shows("a"), restarted.shows(hash.Code)})

			manage.Edit(t, hash.ID(), func(l *link.Link) { l.SetTakenDown(false, 0) })
			e.poll()
			assert.Equal(t, first, e.shows(hash.Code))
		})
	}
}

// The relay can't help, since the table fails just as the log returns.
func TestAChangeThatTheLogMissedShowsThoughTheTableFailsNext(t *testing.T) {
	w := newWorld(t)
	manage := w.Join()
	edited, hash := w.create(named("a", first)), w.create(w.Command(first))
	running := w.edge(Config{})
	running.Break(dt.Table...)
	manage.Break(dt.Append)
	manage.Edit(t, edited.ID(), toSecond)
	writing := manage.Links.Begin(nil)
	outcome, err := writing.TakeDown(t.Context(), hash.ID(), "")
	require.NoError(t, err)
	require.False(t, writing.Publish(t.Context(), outcome, err))
	manage.Break(dt.Table...)

	restarted := w.newEdge(w.Join(dt.Table...), Config{})
	restarted.start()
	<-restarted.filler.versions.loaded
	tries := manage.Count(dt.Append)
	dt.Await(t, "the warm-up", func() bool {
		if manage.Count(dt.Append) > tries+4 {
			manage.Mend(dt.Append)
		}
		isWarm := restarted.filler.warmedUp.Load()
		require.NotContains(t, []any{restarted.shows("a"), restarted.shows(hash.Code)}, first)
		return isWarm
	})
	for _, e := range []testEdge{running, restarted} {
		dt.Await(t, "the news", func() bool { return e.shows("a") == 503 && e.shows(hash.Code) == 410 })
	}
}

func TestANewLinkThatOutdatesACopyShowsThoughManageIsCutOff(t *testing.T) {
	w := newWorld(t)
	e, manage := w.edge(Config{}), w.Join(dt.Append)
	create := func(d link.Draft) {
		writing := manage.Links.Begin(manage.Deployment.Audit.NewEntry("team", "", d.Code))
		outcome, err := writing.Create(t.Context(), d)
		require.NoError(t, err)
		require.False(t, writing.Publish(t.Context(), outcome, err))
	}
	alias, locked, takenDown := named("promo", first), w.Owned("1", first, ""), w.Command(first)
	alias.AnyCase = true
	locked.PasswordHash = "hash"
	takenDown.TakenDown, takenDown.TakedownVersion = true, 1
	w.create(alias)
	require.Equal(t, first, e.shows("PROMO"))

	create(named("PROMO", second))
	create(locked)
	create(takenDown)
	w.Send(w.Owned("1", first, ""))
	w.Send(w.Command(first))
	e.poll()
	assert.Equal(t, []any{second, 403, 410}, []any{e.shows("PROMO"), e.shows(locked.Code), e.shows(takenDown.Code)})
	for _, shard := range outbox.Changes.Shards() {
		for note, err := range outbox.Read(t.Context(), w.Table, shard, time.Time{}) {
			require.NoError(t, err)
			assert.Nil(t, note.Intents[0].AuditEntry, "a create is not audited")
		}
	}
}

// The edge sees the note, and reads the link again before the write has reached the table.
func TestAnEdgeThatIsAheadOfAWriteLooksAgain(t *testing.T) {
	w := newWorld(t)
	e, manage := w.edge(Config{}), w.Join(dt.Append)
	l := w.create(named("a", first))
	manage.On(dt.Put, func(_ context.Context, subject string, do func() error) error {
		if subject == "a" {
			e.poll()
			assert.Equal(t, first, e.shows("a"))
		}
		return do()
	})
	manage.Edit(t, l.ID(), toSecond)
	e.poll()
	assert.Equal(t, second, e.shows("a"))
}

func TestAnEdgeThatHasMissedNotesDropsItsCacheUnlessTheLogMakesUpForThem(t *testing.T) {
	w := newWorld(t)
	w.create(named("a", first))
	withLog, withoutLog := w.edge(Config{}), w.edge(Config{})
	withoutLog.Break(dt.Log...)
	withoutLog.Break(dt.Table...)
	w.edit() // whose note is long deleted
	w.Advance(2 * outbox.LongestPollGap)
	assert.Equal(t, first, withoutLog.shows("a"), "with neither backend, it serves what it last knew")

	withoutLog.Mend(dt.Table...)
	withoutLog.poll()
	assert.Equal(t, second, withoutLog.shows("a"))
	withLog.poll()
	assert.True(t, withLog.resolver.cache.get("a", time.Now()).isLink())
}

func TestAnExactCodeBeatsACachedSpellingAtOnce(t *testing.T) {
	w := newWorld(t)
	e := w.edge(Config{})
	for i := range 20 {
		alias := named(fmt.Sprint("promo", i), first)
		alias.AnyCase = true
		w.create(alias)
		exact := fmt.Sprint("PROMO", i)
		require.Equal(t, first, e.shows(exact))
		reads := e.reads()
		require.Equal(t, first, e.shows(exact))
		require.Equal(t, reads, e.reads(), "the spelling is cached")
		w.create(named(exact, second))
		require.Equal(t, second, e.shows(exact))
	}
}

func TestNoRecordIsTrustedBeforeTheVersionsAreComplete(t *testing.T) {
	c, err := newCache(2, freshFor)
	require.NoError(t, err)
	l := named("a", first).Link
	c.announce(l, l.AppendTo(nil), false, time.Now())
	assert.Equal(t, noEntry, c.get("a", time.Now()).kind)
}

func TestTheFilterNeverForgetsAChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, latest := newFilter(1), map[string]uint64{}
		versions := rapid.OneOf(rapid.Uint64Range(1, 5), rapid.Uint64Range(highestVersion-2, highestVersion+2), rapid.Uint64Min(1))
		for range rapid.IntRange(0, 8).Draw(t, "changes") {
			name, version := rapid.StringMatching(`[ab]{1,2}`).Draw(t, "name"), versions.Draw(t, "version")
			f.outdate(name, version)
			latest[name] = max(latest[name], version)
		}
		for name, version := range latest {
			require.True(t, f.commandMayBeOutdated(name, 1))
			if version > 1 {
				require.True(t, f.mayBeOutdated(name, rapid.Uint64Range(1, version-1).Draw(t, "earlier")))
			}
			if version < highestVersion {
				require.False(t, f.mayBeOutdated(name, version))
			}
		}
	})
}

// falsePositives fills a filter, and returns its MiB and how many of 100,000 unchanged links it takes for changed.
func falsePositives(t testing.TB, megabytes, changes int) (mib uint, wrong int) {
	f := newFilter(megabytes)
	for i := range changes {
		f.outdate(fmt.Sprint("changed", i), 2)
	}
	for i := range 100_000 {
		require.True(t, f.mayBeOutdated(fmt.Sprint("changed", i*(changes/100_000)), 1))
		if f.mayBeOutdated(fmt.Sprint("unchanged", i), 1) {
			wrong++
		}
	}
	return f.bits >> 23, wrong
}

func TestTheFilterGrowsUpToItsBound(t *testing.T) {
	mib, wrong := falsePositives(t, 256, 400_000)
	assert.EqualValues(t, 3, mib)
	assert.Less(t, wrong, 20)
	mib, _ = falsePositives(t, 2, 400_000)
	assert.EqualValues(t, 1, mib)
}

func BenchmarkTenMillionChanges(b *testing.B) {
	for b.Loop() {
		mib, wrong := falsePositives(b, 256, 10_000_000)
		b.ReportMetric(float64(mib), "MiB")
		b.ReportMetric(float64(wrong)/1000, "%false-positives")
	}
}
