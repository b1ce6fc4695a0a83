package shortcode_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/pkg/shortcode"
)

const sampleURL = "https://example.com/articles/2024/how-to-shorten-a-url?utm_source=newsletter"

// The vectors come from Node's URL and crypto. A failure here means that links
// already given out would get other codes: mend the code, never the file.
func TestGoldenVectors(t *testing.T) {
	data, err := os.ReadFile("../../schemas/vectors.json")
	require.NoError(t, err)
	var file struct {
		Version int
		Vectors []struct {
			Secret, Input, URL, Code, Full, Fingerprint string
			Length                                      int
			PartitionKey                                string `json:"partition_key"`
			SortKey                                     string `json:"sort_key"`
		}
	}
	require.NoError(t, json.Unmarshal(data, &file))
	require.Equal(t, 1, file.Version)
	require.NotEmpty(t, file.Vectors)

	for i, want := range file.Vectors {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			url, err := canonical.URL(want.Input)
			require.NoError(t, err)
			require.Equal(t, want.URL, url)

			g, err := shortcode.New(want.Secret, want.Length)
			require.NoError(t, err)
			assert.Equal(t, want.Length, g.Length())
			assert.Equal(t, want.Code, g.Code(url))
			assert.Equal(t, want.Full, g.Full(url))
			assert.Equal(t, want.Fingerprint, g.Fingerprint())

			partition, sort := shortcode.Keys(url)
			assert.Equal(t, want.PartitionKey, hex.EncodeToString(partition[:]))
			assert.Equal(t, want.SortKey, hex.EncodeToString(sort[:]))
		})
	}
}

func TestNewRefuses(t *testing.T) {
	_, err := shortcode.New("", shortcode.DefaultLength)
	require.ErrorContains(t, err, "secret")
	for _, length := range []int{-1, 0, shortcode.MinLength - 1, shortcode.MaxLength + 1} {
		_, err = shortcode.New("secret", length)
		require.ErrorContains(t, err, "between 6 and 22")
	}
}

func TestCodeIsPrefixOfPlainHMAC(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringN(1, 100, -1).Draw(t, "secret")
		length := rapid.IntRange(shortcode.MinLength, shortcode.MaxLength).Draw(t, "length")
		url := sampleURL + strings.Repeat(rapid.String().Draw(t, "piece"), rapid.IntRange(0, 600).Draw(t, "times"))
		g, err := shortcode.New(secret, length)
		require.NoError(t, err)

		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(url))
		want := strings.NewReplacer("-", "", "_", "").Replace(base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))
		require.Equal(t, want, g.Full(url))
		require.Equal(t, want[:length], g.Code(url))
	})
}

func TestConcurrentUse(t *testing.T) {
	g := newGenerator(t)
	var wg sync.WaitGroup
	for i := range 8 {
		url := sampleURL + strconv.Itoa(i)
		want := g.Code(url)
		wg.Go(func() {
			for range 500 {
				assert.Equal(t, want, g.Code(url))
			}
		})
	}
	wg.Wait()
}

func newGenerator(tb testing.TB) *shortcode.Generator {
	tb.Helper()
	g, err := shortcode.New("secret", shortcode.DefaultLength)
	require.NoError(tb, err)
	return g
}

func BenchmarkCode(b *testing.B) {
	g := newGenerator(b)
	b.ReportAllocs()
	for b.Loop() {
		g.Code(sampleURL)
	}
}

func BenchmarkKeys(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		shortcode.Keys(sampleURL)
	}
}
