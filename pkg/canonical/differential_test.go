package canonical

import (
	"regexp"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	// Input that the library gets as it is: a scheme and no padding.
	comparablePattern = regexp.MustCompile(`(?s)^(?i:https?):.*[!-~]$`)
	// A URL of that kind that none of our own rules refuses.
	unrefusedPattern = regexp.MustCompile(`^https?://[a-z0-9.]{1,253}/[ -~]{0,127}$`)
)

// checkAgainstLibrary holds both the fast path and our handling of hosts and
// paths to the library's parse of the whole URL.
func checkAgainstLibrary(t require.TestingT, input string) {
	got, err := canonicalize(input)
	if isCanonical(input) {
		require.NoError(t, err)
		require.Equal(t, input, got)
		reference, err := whatwg.Parse(input)
		require.NoError(t, err)
		require.Equal(t, input, reference.Href(false))
	}
	if err != nil {
		require.ErrorIs(t, err, ErrRefused)
		if unrefusedPattern.MatchString(input) {
			_, err = whatwg.Parse(input)
			require.Error(t, err, "the library accepts it")
		}
		return
	}

	again, err := canonicalize(got)
	require.NoError(t, err)
	require.Equal(t, got, again, "not idempotent")
	require.False(t, strings.ContainsFunc(got, func(r rune) bool { return r <= ' ' || r > '~' }), "unfit for a header")

	if !comparablePattern.MatchString(input) || strings.Contains(input, "ẞ") {
		return
	}
	// Lax, or it would refuse "_" in an international domain name.
	reference, err := whatwg.NewParser(whatwg.WithLaxHostParsing()).Parse(input)
	require.NoError(t, err)
	require.Equal(t, reference.Href(false), got)
}

func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), func(s []string) string { return strings.Join(s, "") })
}

func TestAgreesWithLibrary(t *testing.T) {
	scheme := rapid.SampledFrom([]string{"https://", "http://", "HTTP:", `https:\/`, "//", ""})
	host := joined("a", "example.com", ".", "B", "1", "0x", "-", "_", "ü", "xn--", "%41", ":", "443", "@", "[::1]")
	tail := joined("/", "/", `\`, ".", "..", "%2e", "%2E", "a", "?", "#", "%", " ", "\t", "'", "`", "é")
	rapid.Check(t, func(t *rapid.T) {
		rest := "/" + tail.Draw(t, "tail")
		checkAgainstLibrary(t, "https://example.com"+rest)
		authority := host.Draw(t, "host")
		checkAgainstLibrary(t, "https://"+authority+"/")
		checkAgainstLibrary(t, scheme.Draw(t, "scheme")+authority+rest)
	})
}

func TestEveryByteAgreesWithLibrary(t *testing.T) {
	for _, template := range []string{
		"https://a*b.com/", "https://a.*/", "https://a.com/*", "https://a.com/b/.*/c", "https://a.com/?*b", "https://a.com/#*b",
	} {
		for c := range 256 {
			checkAgainstLibrary(t, strings.Replace(template, "*", string([]byte{byte(c)}), 1))
		}
	}
}

func TestDeepPathsAgreeWithLibrary(t *testing.T) {
	tail := joined("/", `\`, "a.", "?", "#", "%", " ", "'", "`", "é", "\x00")
	rapid.Check(t, func(t *rapid.T) {
		depth := rapid.IntRange(maxParsedSegments-2, maxParsedSegments+2).Draw(t, "depth")
		input := "https://example.com" + strings.Repeat("/a", depth) + tail.Draw(t, "tail") + "z"
		_, err := canonicalize(input)
		require.NoError(t, err)
		checkAgainstLibrary(t, input)
	})
}

func TestCanonicalURLCostsNoAllocation(t *testing.T) {
	for _, input := range []string{
		"http://example.com/",
		"https://my_team.example.com/.well-known/a%2Fb//c?d[]=../e&f=50%#/g?h#i",
	} {
		assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = URL(input) }), input)
	}
}

func FuzzURL(f *testing.F) {
	for _, seed := range []string{
		"https://example.com/a/b.html?c=d#e", "http://a.b/c/%2e./../.?'#`", `HTTP:\\:@0x7f.1:80\a`,
		"https://my_team.bücher.example/é", "https://xn--bcher-kva.example/", "http://[::1.2.3.4]:1/", "\ufeffa.b:1/c ",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) { checkAgainstLibrary(t, input) })
}
