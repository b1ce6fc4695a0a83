package durable_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/tool/durable"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	require.NoError(t, durable.MkdirAll(dir))
	path := filepath.Join(dir, "file")
	write := func(text string, failure error) error {
		return durable.WriteFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			require.NoError(t, err)
			return failure
		})
	}
	require.NoError(t, write("old", nil))
	require.NoError(t, write("new", nil))
	require.ErrorContains(t, write("a part", syscall.ENOSPC), "the disk is full")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "new", string(content))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}
