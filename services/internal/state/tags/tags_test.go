package tags_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/state/tags"
)

func TestMain(m *testing.M) { dt.Main(m) }

func create(t *testing.T, b *dt.Backends, p *dt.Process, id int, fields string) link.ID {
	outcome, err := b.Links.Create(t.Context(), b.Owned(fmt.Sprint(id), "https://example.com/", fields))
	require.NoError(t, err)
	p.Links.Announce(outcome)
	return outcome.Link.ID()
}

func awaitNames(t *testing.T, b *dt.Backends, want ...string) {
	t.Helper()
	dt.Await(t, fmt.Sprint("the tags ", want), func() bool {
		page, _, err := tags.List(t.Context(), b.Table, b.Links, "team", "", tags.MaxPage)
		require.NoError(t, err)
		var names []string
		for _, tag := range page {
			names = append(names, tag.Name)
		}
		return assert.ObjectsAreEqual(want, names)
	})
}

func TestATagIsListedWhileALinkCarriesIt(t *testing.T) {
	b := dt.New(t)
	writer := b.Join()
	first := create(t, b, writer, 1, `,"tags":["spring"]`)
	last := create(t, b, writer, 2, `,"tags":["Spring"]`)
	awaitNames(t, b, "Spring")
	_, err := b.Links.Erase(t.Context(), last, false)
	require.NoError(t, err)
	awaitNames(t, b, "spring")

	// Later links that are soon purged don't push out the one that stays.
	soon := fmt.Sprintf(`,"tags":["SPRING"],"expires_at":%[1]q,"purge_at":%[1]q`, b.Now().Add(24*time.Hour).Format(time.RFC3339))
	for id := range 24 {
		b.Advance(time.Hour / 2)
		create(t, b, writer, 3+id, soon)
		writer.Deployment.Tags.Settle(t.Context())
	}
	awaitNames(t, b, "SPRING")
	b.Advance(24 * time.Hour)
	awaitNames(t, b, "spring")
	_, err = b.Links.Erase(t.Context(), first, false)
	require.NoError(t, err)
	awaitNames(t, b)
}

func TestManyLinksWithATagCostAFewWritesAndNoWait(t *testing.T) {
	b := dt.New(t)
	writer, noted := b.Join(), make(chan struct{})
	writer.On(dt.Put, func(_ context.Context, _ string, do func() error) error {
		<-noted
		return do()
	})
	create(t, b, writer, 0, `,"tags":["first"]`)
	for i := range 10_000 {
		writer.Deployment.Tags.Note(&link.Link{Code: fmt.Sprint(i), Owner: "team", Tags: []string{"first"}})
	}
	create(t, b, writer, 1, `,"tags":["second"]`)
	close(noted)
	awaitNames(t, b, "second", "first")
	assert.LessOrEqual(t, writer.Count(dt.Put), 3)
}
