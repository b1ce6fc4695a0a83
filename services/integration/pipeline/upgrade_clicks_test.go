package pipeline_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

func TestVersion1AndThisTreeTakeTurnsAtCounting(t *testing.T) {
	t.Parallel()
	// Each round has enough referrers for this tree to move them to the link's archive.
	const round = 30
	old, current := deployBoth(t, dynamoDB)
	requireStatus(t, http.StatusCreated, current.manage.API("POST", "/links", map[string]any{"url": "https://example.com/", "alias": "turns", "tags": []string{"all"}}))
	stats := func(r *release, path string) client.Stats {
		return decode[client.Stats](t, http.StatusOK, r.manage.API("GET", path+"/stats", nil))
	}
	var clicks uint64
	for _, counting := range []*release{current, old, current} {
		for i := range round {
			referer := fmt.Sprintf("Referer: https://%s.%d.example/", strings.Repeat("r", 60), i)
			requireStatus(t, http.StatusFound, []*release{old, current}[i%2].follow.Visit("", "turns", referer))
		}
		clicks += round
		writer := start(t, counting.Deployment, "writer", "--click-interval=100ms")
		require.NoError(t, rig.Await(func() error {
			shown := []uint64{stats(old, "/links/turns").Clicks, stats(current, "/links/turns").Clicks}
			if counting == current {
				shown = append(shown, stats(current, "/tags/all").Clicks, stats(current, "").Clicks)
			}
			for _, count := range shown {
				if count != clicks {
					return fmt.Errorf("the %s writer has made %v of %d clicks", counting.name, shown, clicks)
				}
			}
			return nil
		}))
		require.NoError(t, writer.Stop())
	}
	shown := stats(current, "/links/turns")
	for _, day := range shown.Days {
		clicks -= day.Clicks
	}
	assert.Zero(t, clicks, "clicks with no day")
	assert.EqualValues(t, 3, shown.Referrers[0].Clicks)
}
