package pipeline_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

func TestMovingFromEmbeddedKeepsEveryLink(t *testing.T) {
	t.Parallel()
	against := func(server *rig.Process, stdin string, args ...string) string {
		cmd := rig.Command(t.Context(), slices.Concat([]string{binary}, args, []string{"--server", server.URL(), "--key", rig.AdminKey})...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	rows := func(server *rig.Process) []string {
		return slices.Sorted(strings.Lines(strings.ReplaceAll(against(server, "", "export"), server.URL(), "")))
	}
	from, urls := serveEmbedded(t), someURLs(1200)
	codes := shortenAll(t, from, urls)
	file := "code,url,title,expires_at,clicks,owner,any_case\n"
	for i := range 300 {
		codes, urls = append(codes, fmt.Sprint("Named", i)), append(urls, urls[i])
		file += fmt.Sprintf("Named%d,%s,Title %[1]d,2999-01-01,%[1]d,team,%[3]t\n", i, urls[i], i%2 == 0)
	}
	against(from, file, "import", "-")
	requireStatus(t, http.StatusNoContent, from.API("PUT", "/takedowns/"+codes[0], nil))

	d := deploy(t)
	to, follow := start(t, d, "manage"), start(t, d, "follow")
	assert.Contains(t, against(to, against(from, "", "export"), "import", "-"), "\nImported: 1500. Already there: 0. Refused: 0.\n")
	assert.Equal(t, rows(from), rows(to))
	followAll(t, follow, codes[1:], urls[1:])
	require.NoError(t, rig.Await(func() error { return follow.Follow(codes[0]).Is(http.StatusGone, "") }))
}
