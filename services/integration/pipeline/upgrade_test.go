package pipeline_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

const version1Commit = "a7dc3bb"

// version1 builds it beside this tree's binary, so that TestMain removes both.
var version1 = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(filepath.Dir(binary), "version1")
	if err := os.Mkdir(dir, 0o750); err != nil {
		return "", err
	}
	return rig.BuildCommit(version1Commit, dir)
})

// release is one binary's edges and manage service, on topics and a table that it shares with another.
type release struct {
	*rig.Deployment
	name                    string
	shorten, follow, manage *rig.Process
}

// deployBoth has version 1 set the backends up. This tree's "setup" is never run.
func deployBoth(t *testing.T, server *backends.DynamoDB) (old, current *release) {
	oldBinary, err := version1()
	require.NoError(t, err)
	d := deployOn(t, oldBinary, server)
	upgraded := *d
	upgraded.Binary = binary
	old, current = &release{Deployment: d, name: "old"}, &release{Deployment: &upgraded, name: "current"}
	old.start(t)
	current.start(t)
	return old, current
}

func (r *release) start(t *testing.T) {
	r.shorten, r.follow, r.manage = start(t, r.Deployment, "shorten"), start(t, r.Deployment, "follow"), start(t, r.Deployment, "manage")
}

func (r *release) stop(t *testing.T) {
	for _, p := range []*rig.Process{r.shorten, r.follow, r.manage} {
		require.NoError(t, p.Stop())
	}
}

// estate is what one release has made, and what each code should give.
type estate struct {
	owner, key string
	// shows has the URL of each code, or "" for one that gives 410.
	shows map[string]string
	// listed are the owner's links, newest first.
	listed                                     []string
	hash, takenDown, random, alias, deleteNext string
}

func makeEstate(t *testing.T, r *release, owner string) *estate {
	e := &estate{owner: owner, shows: map[string]string{}}
	e.key = decode[struct{ Key string }](t, http.StatusCreated, r.manage.API("POST", "/keys", map[string]string{"name": owner})).Key
	urls := []string{"https://example.com/kept/" + owner, "https://example.com/bad/" + owner}
	codes := shortenAll(t, r.shorten, urls)
	e.hash, e.takenDown = codes[0], codes[1]
	requireStatus(t, http.StatusNoContent, r.manage.API("PUT", "/takedowns/"+e.takenDown, nil))
	e.shows[e.hash], e.shows[e.takenDown] = urls[0], ""
	name := func(alias string) string {
		wanted := client.NewLink{URL: fmt.Sprintf("https://example.com/%s/%d", owner, len(e.listed)), Alias: alias, Title: "By " + owner}
		code := decode[client.Link](t, http.StatusCreated, r.manage.APIAs(e.key, "POST", "/links", wanted)).Code
		e.shows[code], e.listed = wanted.URL, slices.Insert(e.listed, 0, code)
		return code
	}
	e.random, e.alias, e.deleteNext = name(""), name("Sale-"+owner), name("Brief-"+owner)
	return e
}

// change edits, deletes, takes down and puts back through r.
func (e *estate) change(t *testing.T, r *release) {
	for _, code := range []string{e.random, e.alias} {
		e.shows[code] += "/edited"
		requireStatus(t, http.StatusOK, r.manage.APIAs(e.key, "PATCH", "/links/"+code, map[string]string{"url": e.shows[code]}))
	}
	requireStatus(t, http.StatusConflict, r.manage.API("POST", "/links", client.NewLink{URL: "https://example.com/", Alias: "SALE-" + e.owner}))
	requireStatus(t, http.StatusNoContent, r.manage.APIAs(e.key, "DELETE", "/links/"+e.deleteNext, nil))
	e.shows[e.deleteNext], e.listed = "", e.listed[1:]
	requireStatus(t, http.StatusNoContent, r.manage.API("DELETE", "/takedowns/"+e.takenDown, nil))
	requireStatus(t, http.StatusNoContent, r.manage.API("PUT", "/takedowns/"+e.hash, nil))
	e.shows[e.hash], e.shows[e.takenDown] = "", "https://example.com/bad/"+e.owner
}

// check fails unless r serves and lists all of it.
func (e *estate) check(t *testing.T, r *release) {
	t.Helper()
	for code, url := range e.shows {
		awaitShown(t, r.follow, code, url)
	}
	awaitShown(t, r.follow, "SALE-"+e.owner, e.shows[e.alias])
	var listed []string
	for _, l := range decode[struct{ Links []client.Link }](t, http.StatusOK, r.manage.APIAs(e.key, "GET", "/links", nil)).Links {
		listed = append(listed, l.Code)
		assert.Equal(t, []string{e.shows[l.Code], "By " + e.owner, e.owner}, []string{l.URL, l.Title, l.Owner}, r.name)
	}
	assert.Equal(t, e.listed, listed, r.name)
	assert.Contains(t, string(r.manage.API("GET", "/keys", nil).Body), `"`+e.owner+`"`, r.name)
	// This manage learns of the other's takedowns from the log, a moment later.
	assert.NoError(t, rig.Await(func() error {
		takedowns := r.manage.API("GET", "/takedowns", nil)
		for _, code := range []string{e.hash, e.takenDown} {
			if down := e.shows[code] == ""; takedowns.Status != http.StatusOK || down != bytes.Contains(takedowns.Body, []byte(code)) {
				return fmt.Errorf("%s: %s in %s", r.name, code, takedowns.Body)
			}
		}
		return nil
	}))
}

// awaitShown waits for a redirect to url or, if that is "", for 410.
func awaitShown(t *testing.T, edge *rig.Process, code, url string) {
	t.Helper()
	status := http.StatusFound
	if url == "" {
		status = http.StatusGone
	}
	require.NoError(t, rig.Await(func() error { return edge.Follow(code).Is(status, url) }), "%s on %s", code, edge.Name)
}

// awaitKey waits until the service has heard that the key is made, or revoked.
func awaitKey(t *testing.T, manage *rig.Process, key string, status int) {
	t.Helper()
	require.NoError(t, rig.Await(func() error { return manage.APIAs(key, "GET", "/me", nil).Is(status, "") }))
}

func decode[T any](t *testing.T, status int, answer rig.Answer) (body T) {
	t.Helper()
	requireStatus(t, status, answer)
	require.NoError(t, json.Unmarshal(answer.Body, &body))
	return body
}

func TestVersion1AndThisTreeShareLinksAndCanRollBack(t *testing.T) {
	onEachTable(t, shareLinksAndRollBack)
}

func shareLinksAndRollBack(t *testing.T, server *backends.DynamoDB) {
	old, current := deployBoth(t, server)
	writer := start(t, current.Deployment, "writer", "--click-interval=100ms")
	var estates []*estate
	for _, pair := range [][2]*release{{old, current}, {current, old}} {
		maker, other := pair[0], pair[1]
		e := makeEstate(t, maker, maker.name)
		estates = append(estates, e)
		assert.Equal(t, e.hash, other.shorten.Shorten(e.shows[e.hash]).Code())
		awaitKey(t, other.manage, e.key, http.StatusOK)
		e.check(t, other)
		e.change(t, other)
		e.check(t, maker)
		e.check(t, other)
		requireStatus(t, http.StatusFound, other.follow.Click(e.alias))

		leaver := decode[struct{ Key string }](t, http.StatusCreated, maker.manage.API("POST", "/keys", map[string]string{"name": "leaver"})).Key
		awaitKey(t, other.manage, leaver, http.StatusOK)
		requireStatus(t, http.StatusNoContent, other.manage.API("DELETE", "/keys/leaver", nil))
		awaitKey(t, maker.manage, leaver, http.StatusUnauthorized)
	}

	// The rollback leaves the old writer some commands of the current edge to store.
	old.stop(t)
	require.NoError(t, current.follow.Stop())
	require.NoError(t, current.manage.Stop())
	require.NoError(t, current.AwaitGroup("counter", eventlog.Clicks))
	require.NoError(t, writer.Stop())
	urls := someURLs(100)
	codes := shortenAll(t, current.shorten, urls)
	require.NoError(t, current.shorten.Stop())

	start(t, old.Deployment, "writer")
	old.start(t)
	require.NoError(t, old.AwaitWriter())
	for _, e := range append(estates, makeEstate(t, old, "later")) {
		e.check(t, old)
	}
	for _, e := range estates {
		stats := decode[client.Stats](t, http.StatusOK, old.manage.APIAs(e.key, "GET", "/links/"+e.alias+"/stats", nil))
		assert.EqualValues(t, 1, stats.Clicks+stats.BotClicks)
	}
	tableOnly := start(t, withoutKafka(old.Deployment), "follow")
	followAll(t, tableOnly, codes, urls)
	for _, e := range estates {
		awaitShown(t, tableOnly, e.alias, e.shows[e.alias])
	}
}

func TestVersion1AndThisTreeShareTheWritersGroup(t *testing.T) {
	t.Parallel()
	const round, done = 100, "shortline_writer_commands_total"
	old, current := deployBoth(t, dynamoDB)
	var codes, urls []string
	shortenMore := func() {
		more := someURLs(len(urls) + round)[len(urls):]
		codes = slices.Concat(codes, shortenAll(t, old.shorten, more[:round/2]), shortenAll(t, current.shorten, more[round/2:]))
		urls = append(urls, more...)
	}

	// A writer that did not go on from the other's offsets would do too many commands, or too few.
	for _, r := range []*release{old, current, old} {
		shortenMore()
		followAll(t, old.follow, codes, urls)
		followAll(t, current.follow, codes, urls)
		writer := start(t, r.Deployment, "writer")
		require.NoError(t, r.AwaitWriter())
		assert.EqualValues(t, round, metric(t, writer, done), r.name)
		require.NoError(t, writer.Stop())
	}

	// Once the group has settled, each does a part of a round, and no command is done twice.
	oldWriter, currentWriter := start(t, old.Deployment, "writer"), start(t, current.Deployment, "writer")
	require.NoError(t, rig.Await(func() error {
		oldBefore, currentBefore := metric(t, oldWriter, done), metric(t, currentWriter, done)
		shortenMore()
		require.NoError(t, old.AwaitWriter())
		byOld, byCurrent := metric(t, oldWriter, done)-oldBefore, metric(t, currentWriter, done)-currentBefore
		if byOld == 0 || byCurrent == 0 || byOld+byCurrent != round {
			return fmt.Errorf("of %d commands, the old writer did %.0f and the current one %.0f", round, byOld, byCurrent)
		}
		return nil
	}))
	for _, r := range []*release{old, current} {
		followAll(t, start(t, withoutKafka(r.Deployment), "follow"), codes, urls)
	}
}
