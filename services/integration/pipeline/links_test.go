package pipeline_test

import (
	"flag"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

var urlsFile = flag.String("urls", "", "a file of URLs, one a line, to shorten instead of made-up ones")

func inputsAndLocations(t *testing.T) (inputs, locations []string) {
	inputs = append(someURLs(2000), "https://example.com/"+strings.Repeat("x", canonical.MaxLength-len("https://example.com/")))
	if *urlsFile != "" {
		content, err := os.ReadFile(*urlsFile)
		require.NoError(t, err)
		inputs = strings.Split(strings.TrimSpace(string(content)), "\n")
	}
	for _, input := range inputs {
		location, err := canonical.URL(input)
		require.NoError(t, err, input)
		locations = append(locations, location)
	}
	return inputs, locations
}

// It kills shared servers, so it can't run in parallel. Of the two tables, only dynalite is on disk.
func TestLinksWorkAtOnceAndOutliveAKillOfEverything(t *testing.T) {
	inputs, locations := inputsAndLocations(t)
	d := deployOn(t, binary, dynalite)
	shorten, follow, writer := start(t, d, "shorten"), start(t, d, "follow"), start(t, d, "writer")
	codes := make([]string, len(inputs))
	require.NoError(t, rig.Each(len(inputs), clients, func(i int) error {
		codes[i] = shorten.Shorten(inputs[i]).Code()
		return follow.Follow(codes[i]).Is(http.StatusFound, locations[i])
	}))

	for _, p := range []*rig.Process{shorten, follow, writer} {
		p.Kill()
	}
	require.NoError(t, broker.Each(t.Context(), (*backends.Server).Kill))
	require.NoError(t, dynalite.Kill(t.Context()))
	require.NoError(t, dynalite.Start(t.Context()))
	require.NoError(t, broker.Each(t.Context(), (*backends.Server).Start))
	require.NoError(t, writer.Start())
	require.NoError(t, d.AwaitWriter())
	followAll(t, start(t, d, "follow", "--replay=0"), codes, locations)

	items := countItems(t, d)
	assert.Equal(t, codes, shortenAll(t, start(t, d, "shorten"), inputs))
	require.NoError(t, d.AwaitWriter())
	assert.Equal(t, items, countItems(t, d))
	t.Logf("%d URLs, %d items", len(inputs), items)
}

func TestEmbeddedLinksOutliveAKill(t *testing.T) {
	t.Parallel()
	inputs, locations := inputsAndLocations(t)
	all := serveEmbedded(t)
	codes := shortenAll(t, all, inputs)
	all.Kill()
	require.NoError(t, all.Start())
	followAll(t, all, codes, locations)
	assert.Equal(t, codes, shortenAll(t, all, inputs))
	require.NoError(t, all.Stop())
}

func TestASecretChangesOnlyWhenMeant(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	follow, urls := start(t, d, "follow"), someURLs(50)
	start(t, d, "writer")
	oldCodes := shortenAll(t, start(t, d, "shorten"), urls)

	out, err := d.Run("shorten", "--secret=another", "--listen", rig.FreeAddr())
	require.Error(t, err)
	assert.Contains(t, out, "--allow-secret-change")

	newCodes := shortenAll(t, start(t, d, "shorten", "--secret=another", "--code-length=7", "--allow-secret-change"), urls)
	assert.Len(t, newCodes[0], 7)
	followAll(t, follow, newCodes, urls)
	require.NoError(t, d.AwaitWriter())
	cold := start(t, d, "follow", "--replay=0", "--secret=another", "--code-length=7")
	followAll(t, cold, oldCodes, urls)
	followAll(t, cold, newCodes, urls)
}
