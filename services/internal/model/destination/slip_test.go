package destination

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/canonical"
)

func slipOfTyped(t *testing.T, typed string) string {
	url, err := canonical.URL(typed)
	require.NoError(t, err, typed)
	return Slip(url)
}

func TestASlipIsNamed(t *testing.T) {
	for cause, slips := range map[string][]string{
		"two schemes": {
			"https://https://example.com", "http://http://example.com/a", "HTTPS://HTTP://example.com", "https://https//example.com",
			"https://https:/example.com", "https://www.https://example.com", "https://htps://example.com", "https://ftp://example.com",
		},
		"pasted twice": {
			"https://example.comhttps://example.com", "https://example.com/https://example.com/", "https://example.com/https://example.com",
			"https://example.com/ahttps://example.com/a", "https://example.com/a/https://example.com/a/", "https://example.com/a https://example.com/a",
			"https://example.com/a\nhttps://example.org/b", "https://example.com/a https://example.org/b", "example.com/aexample.com/a", "example.comexample.com",
			"https://example.com/?a=1https://example.com/?a=1", "https://example.com/?u=https://b.example/https://example.com/?u=https://b.example/",
		},
		"comma":     {"https://example,com", "https://www,example.com/a", "https://example.com,"},
		"first dot": {"https://.com", "https://.example.com/a"},
		"two dots":  {"https://www..example.com", "https://example..com"},
		"character": {"https://example;com", "https://example.com)", "https://example.com&a=1"},
	} {
		for _, typed := range slips {
			assert.Contains(t, slipOfTyped(t, typed), cause, typed)
		}
	}
}

func TestASoundURLIsNoSlip(t *testing.T) {
	for _, typed := range []string{
		"example.com", "https://example.com./a,b", "https://example.com//a", "http://localhost:3000//a", "http://intranet/a", "http://aa/",
		"http://[::1]//a", "http://11.11.11.11/", "https://bücher.example/", "https://my_host.example/", "https://http.cat/404",
		"https://web.archive.org/web/2020/https://example.com/", "https://example.com/login?next=https://example.com/login",
		"https://example.com/?text=see https://example.org", "https://example.com/#https://example.org", "https://example.com/example.com",
		"https://example.com/v3/__https://example.org__", "https://example.com/git+https://example.org", "https://example.com/u%3Dhttps://example.org",
		"https://reader.example/https://example.com/",
	} {
		assert.Empty(t, slipOfTyped(t, typed), typed)
	}
	assert.Empty(t, Slip("mailto:a@example.com,b@example.com"))
	assert.Zero(t, testing.AllocsPerRun(10, func() { Slip("https://example.com/login?next=https://example.com/a") }))
}

func FuzzSlip(f *testing.F) {
	for _, seed := range []string{"https://https://a.example", "a.example/%20http://", "http://./http://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if url, err := canonical.URL(typed); err == nil {
			assert.Less(t, len(Slip(url)), 300, "a sentence, however long the URL")
		}
	})
}

func BenchmarkSlip(b *testing.B) {
	for b.Loop() {
		Slip("https://www.example.com/articles/2024/how-to-shorten-a-link?utm_source=newsletter&utm_medium=email")
	}
}
