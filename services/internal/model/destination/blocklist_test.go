package destination

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const typed = "\ufeffDomains we block\r\n# a comment\r\n\r\n Bad.Example. # why\r\n*.wild.example\r\nhttps://url.example:8080/path\r\n" +
	"0.0.0.0 hosts.example\r\n\"bücher.example\",\r\n192.0.2.1\r\n*.zip"

func TestBlocklistAsPeopleWriteIt(t *testing.T) {
	domains, badLines, _, err := parseBlocklist(strings.NewReader(typed))
	require.NoError(t, err)
	assert.Equal(t, []int{1}, badLines)
	assert.Equal(t, []string{"192.0.2.1", "bad.example", "hosts.example", "url.example", "wild.example", "xn--bcher-kva.example", "zip"},
		slices.Sorted(maps.Keys(domains)))

	policy := Policy{BaseURL: "http://sho.example:8080", Blocklist: new(Blocklist)}
	policy.Blocklist.domains.Store(&domains)
	for input, allowed := range map[string]bool{
		"bad.example": false, "http://a.b.BAD.example.:81/": false, "http://0xc0.0.2.1/": false, "files.zip": false,
		"notbad.example": true, "bad.example.org": true, "good.example/bad.example": true, "http://[::1]:8080/": true,
		"https://sho.example:8080/a": false, "sho.example/a": true,
	} {
		_, err := policy.Check(input)
		assert.Equal(t, allowed, err == nil, input)
	}
}

func TestALineWithAPathIsWarnedOf(t *testing.T) {
	path := filepath.Join(t.TempDir(), "blocklist")
	require.NoError(t, os.WriteFile(path, []byte("https://a.example/\nforms.example/d/123\nb.example/*\nc.example/?id=1\n"), 0o600))
	var log strings.Builder
	list, err := OpenBlocklist(path, slog.New(slog.NewTextHandler(&log, nil)))
	require.NoError(t, err)
	assert.Regexp(t, `WARN .*whole host.*lines="\[2 4\]"`, log.String())
	assert.True(t, list.Blocks("https://forms.example/other"))
}

func FuzzParseBlocklist(f *testing.F) {
	f.Add(typed)
	f.Fuzz(func(t *testing.T, file string) {
		domains, _, _, _ := parseBlocklist(strings.NewReader(file))
		list := new(Blocklist)
		list.domains.Store(&domains)
		for domain := range domains {
			assert.True(t, list.Blocks("https://"+domain+"/"), domain)
		}
	})
}
