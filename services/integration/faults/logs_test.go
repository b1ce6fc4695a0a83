package faults

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// logWatch follows the log files in a folder.
type logWatch struct {
	dir  string
	read map[string]int // bytes, by file
}

// watchLogs skips what an earlier run has left in dir.
func watchLogs(t *testing.T, dir string) *logWatch {
	require.NoError(t, os.MkdirAll(dir, 0o750))
	w := &logWatch{dir: dir, read: map[string]int{}}
	w.newLines(t)
	return w
}

// newLines returns the whole lines that were written since the last call, each after its file's name.
func (w *logWatch) newLines(t *testing.T) (lines []string) {
	files, err := filepath.Glob(filepath.Join(w.dir, "*.log"))
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		end := bytes.LastIndexByte(text, '\n') + 1
		for line := range strings.Lines(string(text[w.read[file]:end])) {
			lines = append(lines, filepath.Base(file)+": "+strings.TrimSpace(line))
		}
		w.read[file] = end
	}
	return lines
}
