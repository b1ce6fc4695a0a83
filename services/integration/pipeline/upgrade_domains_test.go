package pipeline_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// checkVersion1 puts an edge of version 1 beside the others.
func (b brands) checkVersion1(t *testing.T, writer *rig.Process) {
	oldBinary, err := version1()
	require.NoError(t, err)
	old := &rig.Deployment{Binary: oldBinary, Dir: b.Dir, Flags: b.Flags}
	table, wired := wireTo(t, dynamoDB.Addr)
	edge := start(t, old, "follow", wired)
	oldEdges := []*rig.Process{edge}

	const public = "https://example.com/public"
	for _, alias := range []string{"open", "locked-later", "bad"} {
		b.name(t, "", alias, fields{"url": public})
		awaitCached(t, edge, alias)
	}

	b.name(t, brandA, "summer", fields{"url": hidden})
	require.NoError(t, writer.Pause())
	guarded := []string{b.own(t, "owned", fields{"url": hidden, "password": "open sesame"})}
	assert.NoError(t, edge.Visit("", guarded[0]).Is(http.StatusServiceUnavailable, ""), "while it is pending")
	require.NoError(t, writer.Resume())
	for alias, setting := range map[string]fields{
		"locked": {"password": "open sesame"}, "capped": {"max_visits": 5}, "early": {"starts_at": time.Now().AddDate(1, 0, 0)},
		"routed": {"rules": []fields{{"os": []string{"ios"}, "url": public}}},
	} {
		setting["url"] = hidden
		b.name(t, "", alias, setting)
		guarded = append(guarded, alias)
	}
	branded := b.own(t, "branded", fields{"url": hidden, "domain": brandA})
	require.NoError(t, b.AwaitWriter())
	requireStatus(t, http.StatusOK, b.manage.API("PATCH", "/links/locked-later", fields{"password": "open sesame"}))
	awaitVisit(t, b.edges, "", "locked-later", http.StatusForbidden, "")
	awaitVisit(t, oldEdges, "", "locked-later", http.StatusServiceUnavailable, "")

	servesNone := func(edge *rig.Process) {
		t.Helper()
		for _, code := range append(guarded, "locked-later", "LOCKED-LATER") {
			for _, target := range []string{code, code + "+", "follow/" + code} {
				assert.NoError(t, edge.Visit("", target, "Accept: application/json").Is(http.StatusServiceUnavailable, ""), target)
			}
		}
		for _, target := range []string{"summer", branded, brandA + ":summer", "follow/https://" + brandA + "/summer"} {
			assert.Contains(t, []int{http.StatusNotFound, http.StatusServiceUnavailable}, edge.Visit(brandA, target).Status, target)
		}
	}
	servesNone(edge)

	// With the table down, an edge serves what it has, and a new one what the log has.
	table.Set(rig.Cut)
	oldEdges = append(oldEdges, start(t, old, "follow", wired))
	awaitVisit(t, oldEdges, "", "open", http.StatusFound, public)
	for _, edge := range oldEdges {
		servesNone(edge)
	}

	// They can't read the records of a guarded link, so only the topic overrides can tell them of its takedown.
	requireStatus(t, http.StatusCreated, b.manage.API("PUT", "/domains/later.example", nil))
	requireStatus(t, http.StatusNoContent, b.manage.API("PUT", "/takedowns/bad", nil))
	requireStatus(t, http.StatusNoContent, b.manage.API("PUT", "/takedowns/locked", nil))
	for _, code := range []string{"bad", "locked"} {
		awaitVisit(t, oldEdges, "", code, http.StatusGone, "")
	}
}

func awaitCached(t *testing.T, edge *rig.Process, code string) {
	const hits = `shortline_follows_total{source="cache"}`
	require.NoError(t, rig.Await(func() error {
		before := metric(t, edge, hits)
		if edge.Follow(code); metric(t, edge, hits) == before {
			return fmt.Errorf("%s has not cached %s", edge.Name, code)
		}
		return nil
	}))
}
