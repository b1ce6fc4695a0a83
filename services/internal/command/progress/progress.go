// Package progress shows a long command's progress on a terminal, and nothing anywhere else.
package progress

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/shortline-dev/shortline/services/internal/tool/terminal"
)

// Bar is a spinner until it is told what to expect. A terminal that fails to draw it stops no work.
type Bar struct {
	w     io.Writer
	label string
	bar   *progressbar.ProgressBar
}

// New returns a Bar that draws on w.
func New(w io.Writer, label string) *Bar {
	w = terminal.Raw(w)
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		w = io.Discard
	}
	b := &Bar{w: w, label: label}
	b.Expect(0)
	return b
}

// Expect starts the bar over, with this many steps to go; 0 is unknown.
func (b *Bar) Expect(steps int64) {
	if steps <= 0 {
		steps = -1
	}
	b.bar = progressbar.NewOptions64(steps,
		progressbar.OptionSetWriter(b.w), progressbar.OptionSetDescription(b.label),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
}

// Advance counts steps as done.
func (b *Bar) Advance(steps int) { _ = b.bar.Add(steps) }

// Write counts each byte as a step.
func (b *Bar) Write(p []byte) (int, error) {
	b.Advance(len(p))
	return len(p), nil
}

// Clear takes the bar off the line until it next advances, so that a message can be written.
func (b *Bar) Clear() { _ = b.bar.Clear() }

// Close removes the bar.
func (b *Bar) Close() { _ = b.bar.Finish() }
