package link_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/pkg/event"
	dt "github.com/shortline-dev/shortline/services/internal/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/store"
)

func items(t *testing.T, b *dt.Backends) (links []store.Item) {
	page, err := b.Store.Scan(t.Context(), "", 1000)
	require.NoError(t, err)
	for _, item := range page.Items {
		if item.URL != "" {
			links = append(links, item)
		}
	}
	return links
}

func TestConcurrentStoresOfOneURLMakeOneLink(t *testing.T) {
	b := dt.New(t)
	var made atomic.Int64
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			outcome, err := b.Links.StoreHash(t.Context(), b.Command("https://example.com/"))
			if assert.NoError(t, err) && outcome.New {
				made.Add(1)
			}
		})
	}
	all.Wait()
	assert.EqualValues(t, 1, made.Load())
	assert.Len(t, items(t, b), 2)
}

func TestACodeCollisionLengthensTheLoser(t *testing.T) {
	b := dt.New(t)
	store := func(url, spare string) (link.Outcome, error) {
		return b.Links.StoreHash(t.Context(), link.Command{Code: "same00", URL: url, Spare: spare})
	}
	for range 2 { // the second round must change nothing
		for url, code := range []string{"same00", "same00x", "same00xy"} {
			outcome, err := store(fmt.Sprintf("https://example.com/%d", url), "xy")
			require.NoError(t, err)
			assert.Equal(t, code, outcome.Link.Code)
		}
	}
	_, err := store("https://example.com/3", "xy")
	assert.ErrorIs(t, err, link.ErrTaken)
	assert.Len(t, items(t, b), 6)
}

func TestANamedLinkToTheSameURLIsACollisionToo(t *testing.T) {
	b := dt.New(t)
	command := b.Command("https://example.com/")
	_, _, err := b.Links.CreateNamed(t.Context(), link.Link{Code: command.Code, URL: command.URL, Owner: "team", Version: 1})
	require.NoError(t, err)
	outcome, err := b.Links.StoreHash(t.Context(), command)
	require.NoError(t, err)
	assert.Equal(t, command.Code+command.Spare[:1], outcome.Link.Code)
}

func TestAURLItemThatIsAnothersIsLeftAlone(t *testing.T) {
	b := dt.New(t)
	b.Links.URLKeys = func(string) (_, _ [16]byte) { return }
	first, second := b.Command("https://example.com/1"), b.Command("https://example.com/2")
	newSecret := link.Command{Code: "newcode", URL: first.URL}
	for _, c := range []struct {
		link.Command
		want link.URLItem
	}{{first, link.URLItem{}}, {second, link.URLItem{KeyCollision: true}}, {newSecret, link.URLItem{OtherCode: true}}} {
		outcome, err := b.Links.StoreHash(t.Context(), c.Command)
		require.NoError(t, err)
		assert.Equal(t, c.want, outcome.URLItem)
		stored, err := b.Links.Get(t.Context(), c.Code)
		require.NoError(t, err)
		assert.Equal(t, c.URL, stored.URL)
	}
	assert.Len(t, items(t, b), 4)
}

// The put succeeds and its answer is lost, so the next try fails its condition on its own item.
func TestALostAnswerIsNoCollision(t *testing.T) {
	b := dt.New(t)
	p, command := b.Join(), b.Command("https://example.com/")
	p.On(dt.Put, func(_ context.Context, _ string, do func() error) error {
		assert.NoError(t, do())
		return dt.ErrDown
	})
	_, err := p.Links.StoreHash(t.Context(), command)
	require.ErrorIs(t, err, dt.ErrDown)
	p.Mend(dt.Put)
	outcome, err := p.Links.StoreHash(t.Context(), command)
	require.NoError(t, err)
	assert.Equal(t, command.Code, outcome.Link.Code)
	assert.Len(t, items(t, b), 2)
}

func TestASlowWriterCannotIndexALinkFromBeforeItsTakedown(t *testing.T) {
	b := dt.New(t)
	writer, command := b.Join(), b.Command("https://example.com/")
	reached, release := writer.HoldAnswer(dt.Put, command.Code)
	var writing sync.WaitGroup
	writing.Go(func() {
		_, err := writer.Links.StoreHash(t.Context(), command)
		assert.NoError(t, err)
	})
	<-reached
	_, err := b.Links.Update(t.Context(), command.Code, func(l *link.Link) error {
		l.TakenDown, l.TakedownVersion = true, 2
		return nil
	})
	require.NoError(t, err)
	release()
	writing.Wait()
	both := items(t, b)
	require.Len(t, both, 2)
	assert.True(t, both[0].TakenDown && both[1].TakenDown)
}

func TestRivalSpellingsOfAnAliasHaveOneWinner(t *testing.T) {
	b := dt.New(t)
	var winners atomic.Int64
	var all sync.WaitGroup
	for i, code := range []string{"sale", "Sale", "SALE", "saLE", "sale"} {
		all.Go(func() {
			l := link.Link{Code: code, URL: "https://example.com/", Owner: fmt.Sprint(i), AnyCase: true, Version: 1}
			if _, created, err := b.Links.CreateNamed(t.Context(), l); assert.NoError(t, err) && created {
				winners.Add(1)
			}
		})
	}
	all.Wait()
	assert.EqualValues(t, 1, winners.Load())
	found, err := b.Links.Find(t.Context(), "sAlE")
	require.NoError(t, err)
	assert.Equal(t, "sale", strings.ToLower(found.Code))
}

func TestConcurrentUpdatesAreAllKept(t *testing.T) {
	b := dt.New(t)
	_, _, err := b.Links.CreateNamed(t.Context(), link.Link{Code: "a", URL: "https://example.com/", Owner: "team", Version: 1})
	require.NoError(t, err)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			_, err := b.Links.Update(t.Context(), "a", func(l *link.Link) error { l.Title += "x"; return nil })
			assert.NoError(t, err)
		})
	}
	all.Wait()
	l, err := b.Links.Get(t.Context(), "a")
	require.NoError(t, err)
	assert.Len(t, l.Title, 20)
	assert.EqualValues(t, 21, l.Version)
}

func TestRestoreKeepsTheHighestVersionInAnyOrder(t *testing.T) {
	b, round := dt.New(t), 0
	rapid.Check(t, func(r *rapid.T) {
		round++
		l := link.Link{Code: fmt.Sprint("c", round), URL: "https://example.com/", Owner: "team"}
		var highest uint64
		for _, version := range rapid.SliceOfN(rapid.Uint64Range(1, 5), 1, 5).Draw(r, "versions") {
			l.Version, l.Title = version, fmt.Sprint(version)
			changed, err := b.Links.Restore(t.Context(), l)
			require.NoError(r, err)
			require.Equal(r, version > highest, changed)
			highest = max(highest, version)
		}
		l.Owner, l.Version = "another", 9
		_, err := b.Links.Restore(t.Context(), l)
		require.ErrorIs(r, err, link.ErrTaken)
		stored, err := b.Links.Get(t.Context(), l.Code)
		require.NoError(r, err)
		require.Equal(r, fmt.Sprint(highest), stored.Title)
	})
}

func FuzzDecode(f *testing.F) {
	for _, url := range []string{"https://example.com/", "javascript:x", "https://example.com/\r\nSet-Cookie: a"} {
		for _, e := range []*event.Event{link.Command{Code: "abc", URL: url}.Event(), link.Link{Code: "abc", URL: url, Version: 1}.Event()} {
			value, err := event.Marshal(e)
			require.NoError(f, err)
			f.Add(value)
		}
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		if c, err := link.DecodeCommand(value); err == nil {
			assert.Regexp(t, `^[\w-]{1,64} https?://[!-~]*$`, c.Code+" "+c.URL)
		}
		if l, err := link.DecodeLink(value); err == nil {
			assert.Regexp(t, `^[\w-]{1,64} https?://[!-~]*$`, l.Code+" "+l.URL)
		}
	})
}
