package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

// controls has some of each kind: C0, DEL, C1, and those that change the direction of text.
const controls = "\x00\a\b\x1b\r\x7f\u0085\u009b\u061c\u200f\u202e\u2066"

func assertHarmless(t *testing.T, printed string) {
	t.Helper()
	assert.False(t, strings.ContainsAny(printed, controls), "%q", printed)
}

func TestATitleIsExportedHarmlessAndImportedExact(t *testing.T) {
	title := "a\\u001b \"b\"\t\r\n" + controls + "é"
	from, to := start(t, "serve", embeddedFlags(t)...), start(t, "serve", embeddedFlags(t)...)
	clientOf := func(s server) *client.Client {
		c, err := client.New("http://"+s.raw.Addr, adminKey)
		require.NoError(t, err)
		return c
	}
	_, err := clientOf(from).Create(t.Context(), client.NewLink{URL: "example.com", Alias: "a", Title: title})
	require.NoError(t, err)
	exported := from.command("", "export").out
	assertHarmless(t, exported)
	assert.Equal(t, 2, strings.Count(exported, "\n"), "a title can't pass for a row")

	require.Zero(t, to.command(exported, "import", "-").status)
	assert.Equal(t, title, to.do("GET", "/api/v1/links/a", "", "Authorization: Bearer "+adminKey).Text("title"))
}

func TestNoCommandPrintsAControlCharacter(t *testing.T) {
	s := start(t, "serve", embeddedFlags(t)...)
	for _, r := range []result{
		shortline(t, "", "no"+controls),
		s.command("", "import", "missing\x1b[2J.csv"),
		s.command("url,cre\x1b\u202eated\nexample.com,never ever\n", "import", "-", "--created-column=cre\x1b\u202eated"),
	} {
		assert.Contains(t, r.err, `\u001b`)
		assertHarmless(t, r.out+r.err)
	}
}

func TestNoLogLineHasAControlCharacter(t *testing.T) {
	for _, format := range []string{"text", "json"} {
		// The blocklist's name is logged when the file can't be read again.
		blocklist := filepath.Join(t.TempDir(), "list\x7f")
		require.NoError(t, os.WriteFile(blocklist, nil, 0o600))
		ctx, stop := context.WithCancel(t.Context())
		var log output
		var serving sync.WaitGroup
		serving.Go(func() {
			args := append(embeddedFlags(t), "--listen=127.0.0.1:0", "--cache-mb=4", "--blocklist", blocklist, "--log-format", format)
			assert.Zero(t, run(ctx, append([]string{"serve"}, args...), console{nil, &log, &log}))
		})
		dt.Await(t, "the start", func() bool { return strings.Contains(log.String(), "serving") })
		require.NoError(t, os.Remove(blocklist))
		dt.Await(t, "the warning", func() bool { return strings.Contains(log.String(), filepath.Dir(blocklist)) })
		stop()
		serving.Wait()
		assertHarmless(t, log.String())
		for line := range strings.Lines(log.String()) {
			assert.Equal(t, format == "json", json.Valid([]byte(line)), line)
		}
	}
}
