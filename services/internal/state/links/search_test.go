package links_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/state/links"
)

// storeMany stores count links of "team", newest last, with ten to each creation time.
func storeMany(t testing.TB, b *dt.Backends, count int) (all []*link.Link) {
	var storing errgroup.Group
	storing.SetLimit(4000)
	for i := range count {
		l := &link.Link{
			Code: b.Codes.Full(fmt.Sprint(i))[:11], Url: fmt.Sprintf("https://shop.example/orders/2030/a-typical-path?order=%d&end", i), Owner: "team", Version: 1,
			ExternalId: fmt.Sprint("message-", i), CreatedMicros: 1e15 + int64(i/10), Tags: []string{"campaign", fmt.Sprint("Ünique", i%997)},
		}
		all = append(all, l)
		storing.Go(func() error {
			_, err := b.Links.Restore(context.Background(), l)
			return err
		})
	}
	require.NoError(t, storing.Wait())
	return all
}

// search returns the links of all pages, and how many pages there were. The owner "" stands for all.
func search(t require.TestingT, catalog *links.Catalog, owner string, filter link.Filter, limit int) (found []*link.Link, pages int) {
	for page := (links.Page{}); pages == 0 || page.Next != ""; pages++ {
		var err error
		if owner == "" {
			page, err = catalog.SearchAll(context.Background(), filter, page.Next, limit)
		} else {
			page, err = catalog.Search(context.Background(), owner, filter, page.Next, limit)
		}
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Links), limit)
		found = append(found, page.Links...)
	}
	return found, pages
}

func codesOf(found []*link.Link) (codes []string) {
	for _, l := range found {
		codes = append(codes, l.Code)
	}
	return slices.Sorted(slices.Values(codes))
}

// There are more links than a page reads. The process's table is behind hooks, so it can't sift, as DynamoDB can't.
func TestASearchFindsEachMatchOnceWhetherOrNotTheTableSifts(t *testing.T) {
	b := dt.New(t)
	all, sifting, reading := storeMany(t, b, 5600), b.Links, b.Join().Links
	for _, filter := range []link.Filter{{Tag: "üNIQUE5"}, {Text: "order=3&"}, {Text: "ORDER=5", Since: link.Time(1e15 + 5), Until: link.Time(1e15 + 502)}} {
		want := codesOf(slices.DeleteFunc(slices.Clone(all), func(l *link.Link) bool { return !filter.Matcher()(l) }))
		require.NotEmpty(t, want)
		for _, catalog := range []*links.Catalog{sifting, reading} {
			limit := len(want) - len(want)/8
			found, _ := search(t, catalog, "team", filter, limit)
			assert.Equal(t, want, codesOf(found))
			assert.True(t, slices.IsSortedFunc(found, func(a, b *link.Link) int { return int(b.CreatedMicros - a.CreatedMicros) }))
			found, _ = search(t, catalog, "", filter, limit)
			assert.Equal(t, want, codesOf(found))
		}
	}
	_, sifted := search(t, sifting, "team", link.Filter{ExternalID: "message-3"}, 50)
	_, read := search(t, reading, "team", link.Filter{ExternalID: "message-3"}, 50)
	assert.Equal(t, []int{1, 2}, []int{sifted, read})
}

func TestTheSieveLetsThroughEveryMatch(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("aAiİıkKςΣéÉ /%")), 0, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		l := &link.Link{Code: "c", Title: text.Draw(t, "title"), Tags: []string{text.Draw(t, "tag")}, Url: "https://a.example/%C3%A9%20", CreatedMicros: rapid.Int64().Draw(t, "noise")}
		filter := link.Filter{Text: text.Draw(t, "q"), Tag: rapid.SampledFrom([]string{"", link.FoldCase(l.Tags[0])}).Draw(t, "tag"), Since: time.UnixMicro(-1 << 62)}
		if sieve := filter.Sieve(); sieve != nil && filter.Matcher()(l) {
			assert.True(t, sieve(l.AppendTo([]byte{0xc3})))
		}
	})
}

// BenchmarkSearch looks for the oldest of a million links in a data folder.
func BenchmarkSearch(b *testing.B) {
	backends := dt.New(b)
	storeMany(b, backends, 1_000_000)
	for name, owner := range map[string]string{"one owner": "team", "every owner": ""} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				found, _ := search(b, backends.Links, owner, link.Filter{Text: "Order=0&"}, 50)
				require.Len(b, found, 1)
			}
		})
	}
}
