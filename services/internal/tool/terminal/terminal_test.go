package terminal

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryControlOfUnicodeIsOne(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		if want := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp); want != IsControl(r) {
			t.Errorf("%U", r)
		}
	}
}

func TestWritesMaySplitACharacter(t *testing.T) {
	pieces := map[string]string{
		"a": "a", "é": "é", "😀": "😀", "\n": "\n", "\t": "\t", "\r": `\u000d`, "\x1b": `\u001b`, "\u009b": `\u009b`, "\u202e": `\u202e`,
		"\x9b": "\ufffd", "\xe2!": "\ufffd!",
	}
	rapid.Check(t, func(t *rapid.T) {
		var text, want string
		for _, piece := range rapid.SliceOf(rapid.SampledFrom(slices.Sorted(maps.Keys(pieces)))).Draw(t, "pieces") {
			text, want = text+piece, want+pieces[piece]
		}
		var got strings.Builder
		for w := NewWriter(&got); text != ""; {
			size := rapid.IntRange(1, len(text)).Draw(t, "size")
			n, err := w.Write([]byte(text[:size]))
			require.NoError(t, err)
			text = text[n:]
		}
		assert.Equal(t, want, got.String())
	})
}
