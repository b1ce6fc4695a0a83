package writer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

// The keyed API stores a pending link in order to change it, and publishes only the change.
func TestALinkThatIsChangedWhilePendingStillHasItsFirstVersionPublished(t *testing.T) {
	b := dt.New(t)
	edited, erased := b.Owned("1", "https://example.com/first", ""), b.Owned("2", "https://example.com/erased", "")
	for _, d := range []link.Draft{edited, erased} {
		b.Send(d)
		_, err := b.Links.Create(t.Context(), d)
		require.NoError(t, err)
	}
	_, err := b.Links.Update(t.Context(), edited.ID(), func(l *link.Link) error { l.Url = "https://example.com/second"; return nil })
	require.NoError(t, err)
	_, err = b.Links.Erase(t.Context(), erased.ID(), true)
	require.NoError(t, err)
	start(t, b.Join())
	awaitCommit(t, b, 2)
	b.Advance(time.Second)
	b.Send(b.Owned("1", "https://example.com/first", `,"title":"a repeat"`))
	awaitCommit(t, b, 3)

	urls := map[string][]string{}
	for _, record := range b.Records(eventlog.Links) {
		l, err := link.Decode(record.Value)
		require.NoError(t, err)
		urls[l.Code] = append(urls[l.Code], l.Url)
	}
	assert.Equal(t, map[string][]string{
		edited.Code: {"https://example.com/first", "https://example.com/second", "https://example.com/second"}, erased.Code: {""},
	}, urls)
}
