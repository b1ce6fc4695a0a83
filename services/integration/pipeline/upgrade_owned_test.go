package pipeline_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
)

func TestVersion1NeitherLosesNorMisservesOwnedLinks(t *testing.T) {
	t.Parallel()
	const count = 60
	old, current := deployBoth(t, dynamoDB)
	oldWriter := start(t, old.Deployment, "writer")
	own := func(i int, url string) string {
		body := map[string]string{"url": url, "external_id": fmt.Sprint("message-", i)}
		return decode[client.Link](t, http.StatusOK, current.manage.API("POST", "/links", body)).Code
	}
	urls, codes := someURLs(count), make([]string, count)
	unsureOrRight := func(edge *rig.Process, i int) {
		t.Helper()
		if answer := edge.Follow(codes[i]); answer.Status != http.StatusServiceUnavailable {
			require.NoError(t, answer.Is(http.StatusFound, urls[i]))
		}
	}
	for i, url := range urls {
		codes[i] = own(i, url)
		unsureOrRight(old.follow, i)
	}
	// These wait behind the owned links, and the old edge serves them from pending meanwhile.
	hashCodes := shortenAll(t, old.shorten, urls)
	followAll(t, old.follow, hashCodes, urls)

	require.NoError(t, rig.Await(func() error {
		stalled, err := oldWriter.Metric("shortline_tail_stalled")
		if err == nil && stalled < float64(old.Partitions) {
			return fmt.Errorf("the old writer has stalled on %.0f partitions", stalled)
		}
		return err
	}))
	restarted := start(t, old.Deployment, "follow")
	for i, code := range codes {
		unsureOrRight(old.follow, i)
		unsureOrRight(restarted, i)
		_, err := old.Links.Get(t.Context(), link.ID{Code: code})
		require.ErrorIs(t, err, table.ErrNotFound)
	}
	followAll(t, current.follow, codes, urls)
	require.NoError(t, oldWriter.Stop())
	backlog, err := old.Backlog(pending.WriterGroup, eventlog.Commands)
	require.NoError(t, err)
	require.EqualValues(t, 2*count, backlog, "the old writer has committed past an owned link")

	writer := start(t, current.Deployment, "writer")
	require.NoError(t, current.AwaitWriter())
	for i, code := range codes {
		awaitShown(t, old.follow, code, urls[i])
	}
	followAll(t, old.follow, hashCodes, urls)

	edited, erased := codes[0], codes[1]
	requireStatus(t, http.StatusOK, current.manage.API("PATCH", "/links/"+edited, map[string]string{"url": "https://example.com/edited"}))
	requireStatus(t, http.StatusNoContent, current.manage.API("DELETE", "/links/"+erased+"?erase=true", nil))
	awaitShown(t, old.follow, edited, "https://example.com/edited")
	awaitShown(t, old.follow, erased, "")

	// After a rollback, version 1 has only the table to go by.
	require.NoError(t, current.AwaitWriter())
	require.NoError(t, writer.Stop())
	current.stop(t)
	tableOnly := start(t, withoutKafka(old.Deployment), "follow")
	followAll(t, tableOnly, codes[2:], urls[2:])
	assert.NoError(t, tableOnly.Follow(edited).Is(http.StatusFound, "https://example.com/edited"))
	assert.NoError(t, tableOnly.Follow(erased).Is(http.StatusGone, ""))
	require.NoError(t, oldWriter.Start())
	requireStatus(t, http.StatusOK, old.shorten.Shorten("https://example.com/later"))
	require.NoError(t, old.AwaitWriter())
}
