package boltfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// twoBuckets returns a file in which each bucket has pages of its own.
func twoBuckets(t testing.TB) *File {
	f, err := Open(filepath.Join(t.TempDir(), "file.db"), 1, []byte("a"), []byte("b"))
	require.NoError(t, err)
	t.Cleanup(func() { f.Close() })
	require.NoError(t, f.Update(func(tx *Tx) error {
		for i := range 200 {
			name := []byte{"ab"[i%2]}
			require.NoError(t, tx.Put(tx.Bucket(name), fmt.Append(name, "-key-", i), bytes.Repeat(name, 50)))
		}
		return nil
	}))
	return f
}

func TestAFailedCommitDoesNotWalkIntoDamage(t *testing.T) {
	f := twoBuckets(t)
	content, err := os.ReadFile(f.path)
	require.NoError(t, err)
	grow := func(tx *Tx) error { return tx.Put(tx.Bucket([]byte("a")), []byte("large"), make([]byte, 32<<20)) }
	f.db.MaxSize = len(content) // which fails a commit as a full disk does
	require.Error(t, f.Update(grow))
	require.NoError(t, f.Damage(), "a full disk alone is no damage")

	at := int64(bytes.Index(content, []byte("b-key-99"))) / f.pageSize * f.pageSize
	_, err = f.file.WriteAt(make([]byte, f.pageSize), at)
	require.NoError(t, err)
	require.ErrorContains(t, f.Update(grow), f.path+" is damaged")
	require.NoError(t, f.Close())
}

// FuzzOpen holds that bbolt survives whatever the verifier lets through, and that Salvage survives anything.
func FuzzOpen(f *testing.F) {
	source := twoBuckets(f)
	whole, err := os.ReadFile(source.path)
	require.NoError(f, err)
	found := readHead(source.file)
	whole = whole[:int64(found.pages)*found.pageSize]
	for page := range uint32(found.pages) {
		for _, at := range []uint32{0, 8, 10, 12, 16, 20, 24, 28} {
			f.Add(page*uint32(found.pageSize)+at, []byte{0xff})
		}
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		content, path := bytes.Clone(whole), filepath.Join(t.TempDir(), "file.db")
		copy(content[int(at)%len(content):], patch)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		require.NoError(t, Salvage(path, func(_, _ []byte) error { return nil }))
		if opened, err := Open(path, 1); err != nil {
			require.ErrorContains(t, err, path)
		} else {
			require.NoError(t, opened.Close())
		}
	})
}
