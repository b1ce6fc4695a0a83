package destination

import (
	"maps"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func forward(target, query string) string {
	return string(AppendWithQuery(nil, []byte(target), []byte(query)))
}

func TestForwardingKeepsEachPairAsItIs(t *testing.T) {
	for _, c := range [][3]string{
		{"https://e.example/", "flag&a=b+c&0=1&d=%20&e=%zz", "https://e.example/?flag&a=b+c&0=1&d=%20&e=%zz"},
		{"https://e.example/?flag&a=b+c&1=%20", "x", "https://e.example/?flag&a=b+c&1=%20&x"},
		{"https://e.example/?a=1&b=2&a=3", "a=4&a=5", "https://e.example/?b=2&a=4&a=5"},
		{"https://e.example/?a%5B%5D=1&A=2", "a[]=3&a", "https://e.example/?A=2&a[]=3&a"},
		{"https://e.example/#/route?a=1", "a=2", "https://e.example/?a=2#/route?a=1"},
		{"https://e.example/?", "a=é\x7f", "https://e.example/?a=%C3%A9%7F"},
		{"https://e.example/?a=1&&", "&", "https://e.example/?a=1&&"},
	} {
		assert.Equal(t, c[2], forward(c[0], c[1]))
	}
}

func TestTheDestinationReadsTheVisitorsValuesAndThenItsOwn(t *testing.T) {
	query := rapid.StringMatching(`((a|b|%61|a\+b|a%20b)(=(1|x\+y|%20)?)?&){0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		own, visitors := query.Draw(t, "own"), query.Draw(t, "visitor's")
		want, _ := url.ParseQuery(own)
		winning, _ := url.ParseQuery(visitors)
		maps.Copy(want, winning)
		result, err := url.Parse(forward("https://e.example/?"+own+"#f", visitors))
		require.NoError(t, err)
		assert.Equal(t, want, result.Query())
		assert.Equal(t, "f", result.Fragment)
	})
}

func FuzzForwardingStaysOnTheDestination(f *testing.F) {
	f.Add("a=1&b", "@evil.example\r\nX: y")
	f.Fuzz(func(t *testing.T, own, query string) {
		if target := "https://e.example/p?" + own; IsLocation(target) && len(own)+len(query) < 8000 {
			result := forward(target, query)
			assert.True(t, IsLocation(result) && strings.HasPrefix(result, "https://e.example/p?"), result)
		}
	})
}
