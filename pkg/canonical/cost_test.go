package canonical

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

type shape struct {
	name, input string
	accepted    bool
}

// costlyShapes are inputs at each limit, of the kinds on which a URL parser is
// slow. The capital letter in the origin keeps them off the fast path.
func costlyShapes() []shape {
	const origin = "https://Example.com/"
	fill := func(size int, start, unit, end string) string {
		return start + strings.Repeat(unit, (size-len(start)-len(end))/len(unit)) + end
	}
	distinct := func(count rune) string {
		var host strings.Builder
		for r := range count {
			host.WriteRune('一' + r)
		}
		return host.String()
	}
	return []shape{
		{"segments", fill(MaxLength, origin, "a/", ""), true},
		{"slashes", fill(MaxLength, origin, "/", ""), true},
		{"backslashes", fill(MaxLength, origin, `\`, ""), true},
		{"dot segments", fill(maxInputLength, origin, "a/../", ""), false},
		{"most segments parsed", fill(MaxLength, origin, "a", strings.Repeat("/", maxParsedSegments-1)), true},
		{"encoded and parsed", fill(maxInputLength, origin, "\x01", strings.Repeat("/", maxParsedSegments-1)), false},
		{"tabs", fill(maxInputLength, origin, "/\t\t", ""), true},
		{"slashes after scheme", fill(maxInputLength, "https:", "/", "example.com"), true},
		{"padding", fill(maxInputLength, "", "\u00a0", origin), true},
		{"query", fill(MaxLength, origin+"?", "a=b&", ""), true},
		{"stray percents", fill(MaxLength-2, origin+"?", "%", " a"), true},
		{"too many slashes", fill(maxInputLength, origin, "/", "é"), false},
		{"controls in path", fill(maxInputLength, origin, "\x01", "a"), false},
		{"controls in path and query", fill(MaxLength, origin, "\x01", "") + fill(MaxLength, "?", "\x01", "a"), false},
		{"emoji", fill(maxInputLength, origin, "🙂", ""), false},
		{"userinfo", fill(maxInputLength, "https://", "a@", "example.com"), false},
		{"scheme", fill(maxInputLength, "", "a", "://example.com"), false},
		{"port", fill(maxInputLength, "https://example.com:", "0", ""), false},
		{"escaped host", fill(maxInputLength, "https://", "%E4%B8%80", ""), false},
		{"CJK host", "https://" + distinct(maxInputLength/4), false},
		{"CJK host at limit", "https://" + distinct(maxAuthorityLength/3), false},
		{"expanding host", fill(maxAuthorityLength, "https://"+distinct(170), "㌖", ""), false},
		{"Punycode host", fill(maxAuthorityLength, "https://xn--4gq", "a", ""), false},
		{"megabyte", fill(1<<20, origin, "a", ""), false},
	}
}

// Memory stands in for time here: joining a path quadratically takes 500 MB.
func TestCostlyShapesStayCheap(t *testing.T) {
	for _, s := range costlyShapes() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := URL(s.input)
		runtime.ReadMemStats(&after)
		assert.Equal(t, s.accepted, err == nil, "%s: %v", s.name, err)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20), s.name)
	}
}

func BenchmarkCostlyShapes(b *testing.B) {
	benchmark(b, costlyShapes())
}

func BenchmarkURL(b *testing.B) {
	const rest = "example.com/articles/2024/how-to-shorten-a-url?utm_source=newsletter"
	benchmark(b, []shape{{name: "canonical", input: "https://" + rest}, {name: "parsed", input: rest}})
}

func benchmark(b *testing.B, shapes []shape) {
	b.Helper()
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = URL(s.input)
			}
		})
	}
}
