package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
)

const (
	// maxRecordBytes bounds one link in JSON, with all that is nested in it.
	maxRecordBytes = 1 << 20
	// readAheadBytes keeps the decoder from reading so far ahead that small links would pass for a large one.
	readAheadBytes = 32 << 10
)

var errLargeRecord = fmt.Errorf("a link is over %d MiB of JSON", maxRecordBytes>>20)

// meter stands between a file and a JSON decoder. It bounds how much the decoder holds, and knows which line it is on.
type meter struct {
	reader       io.Reader
	read, marked int64
	// breaks has the offsets of the line breaks since the mark, and passed counts those before it.
	breaks []int64
	passed int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read-m.marked > maxRecordBytes {
		return 0, errLargeRecord
	}
	n, err := m.reader.Read(p[:min(len(p), readAheadBytes)])
	for i, c := range p[:n] {
		if c == '\n' {
			m.breaks = append(m.breaks, m.read+int64(i))
		}
	}
	m.read += int64(n)
	return n, err
}

// mark notes that a value starts at an offset, and returns its line.
func (m *meter) mark(offset int64) int {
	before, _ := slices.BinarySearch(m.breaks, offset)
	m.marked, m.breaks, m.passed = offset, m.breaks[before:], m.passed+before
	return m.passed + 1
}

// explain says where the decoder failed, and why in a user's words.
func (m *meter) explain(err error, offset int64) error {
	_, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		err, offset = errNotUTF8, m.read
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the JSON is cut off")
	case malformed:
		err = fmt.Errorf("the JSON is not valid: %w", err)
	}
	return fmt.Errorf("line %d: %w", m.mark(offset), err)
}
