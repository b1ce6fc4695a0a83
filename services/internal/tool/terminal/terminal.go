// Package terminal keeps text from giving orders to the terminal that shows it.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// IsControl reports whether r can move the cursor, start an escape sequence or reorder what is around it. Exports
// depend on this set, so it is written out rather than left to change with Unicode's tables.
func IsControl(r rune) bool { return unicode.Is(controls, r) }

var controls = &unicode.RangeTable{LatinOffset: 2, R16: []unicode.Range16{
	{Lo: 0x00, Hi: 0x1f, Stride: 1},     // C0
	{Lo: 0x7f, Hi: 0x9f, Stride: 1},     // DEL and C1
	{Lo: 0x061c, Hi: 0x061c, Stride: 1}, // the Arabic letter mark
	{Lo: 0x200e, Hi: 0x200f, Stride: 1}, // marks of direction
	{Lo: 0x2028, Hi: 0x202e, Stride: 1}, // line and paragraph separators, embeddings and overrides
	{Lo: 0x2066, Hi: 0x2069, Stride: 1}, // isolates
}}

// Escape writes each control character as JSON does, such as \u001b, and a byte that is not UTF-8 as U+FFFD.
func Escape(text string) string { return escape(text, "") }

func escape(text, spared string) string {
	var escaped strings.Builder
	for _, r := range text {
		if IsControl(r) && !strings.ContainsRune(spared, r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Writer escapes all control characters but the line break and the tab. A line of JSON keeps its meaning. It doesn't
// ask whether it writes to a terminal, since a pipe or a log file often ends at one. It is safe for concurrent use.
type Writer struct {
	raw     io.Writer
	mu      sync.Mutex
	partial string // the start of a character that the next write completes
}

// NewWriter returns a Writer to raw.
func NewWriter(raw io.Writer) *Writer { return &Writer{raw: raw} }

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.partial + string(p)
	whole := max(len(text)-utf8.UTFMax+1, 0)
	for whole < len(text) && utf8.FullRuneInString(text[whole:]) {
		whole++
	}
	w.partial = text[whole:]
	if _, err := io.WriteString(w.raw, escape(text[:whole], "\n\t")); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Raw returns what is behind w if that is a Writer, and else w. It is for drawing, with none of a user's text.
func Raw(w io.Writer) io.Writer {
	if escaping, ok := w.(*Writer); ok {
		return escaping.raw
	}
	return w
}
