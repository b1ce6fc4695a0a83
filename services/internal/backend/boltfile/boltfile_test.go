package boltfile_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
)

var bucket, key = []byte("bucket"), []byte("key")

func open(t *testing.T, path string, format int) *boltfile.File {
	t.Helper()
	db, err := boltfile.Open(path, format, bucket)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func newPath(t *testing.T) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "new", "file.db")
}

func put(t *testing.T, db *boltfile.File, value string) {
	t.Helper()
	require.NoError(t, db.Update(func(tx *boltfile.Tx) error { return tx.Put(tx.Bucket(bucket), key, []byte(value)) }))
}

func get(t *testing.T, db *boltfile.File) (value string) {
	t.Helper()
	require.NoError(t, db.View(func(tx *bolt.Tx) error {
		value = string(tx.Bucket(bucket).Get(key))
		return nil
	}))
	return value
}

func TestOneOpenerAtATime(t *testing.T) {
	path := newPath(t)
	first := open(t, path, 1)
	_, err := boltfile.Open(path, 1)
	require.EqualError(t, err, path+" is in use by another process")
	put(t, first, "kept")
	require.NoError(t, first.Close())
	assert.Equal(t, "kept", get(t, open(t, path, 1)))
}

func TestNewerFileIsRefusedAndKept(t *testing.T) {
	path := newPath(t)
	require.NoError(t, open(t, path, 1).Close())
	db := open(t, path, 2)
	put(t, db, "kept")
	require.NoError(t, db.Close())

	_, err := boltfile.Open(path, 1)
	require.EqualError(t, err, "open "+path+": the file has format 2, and this program reads up to 1: upgrade Shortline")
	assert.Equal(t, "kept", get(t, open(t, path, 2)))
}

func TestForeignFileIsRefusedAndKept(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "notes.txt"), bytes.Repeat([]byte("notes\n"), 10_000)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	_, err := boltfile.Open(path, 1)
	require.ErrorContains(t, err, path)
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, content, after)
}

func copyFile(t *testing.T) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "copy.db"))
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestASnapshotIsOfOneMomentInBothFiles(t *testing.T) {
	a, b := open(t, newPath(t), 1), open(t, newPath(t), 1)
	boltfile.Pair(a, b, [16]byte{1})
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for _, f := range []*boltfile.File{a, b} {
		put(t, f, "value")
		writers.Go(func() {
			for ctx.Err() == nil {
				put(t, f, "value")
			}
		})
	}
	for range 20 {
		toA, toB := copyFile(t), copyFile(t)
		require.NoError(t, boltfile.Snapshot(a, b, func(inA, inB *boltfile.Moment) error {
			return errors.Join(inA.CopyTo(toA.Name(), copyBucket), inB.CopyTo(toB.Name(), copyBucket))
		}))
		copyA, copyB := open(t, toA.Name(), 1), open(t, toB.Name(), 1)
		assert.Equal(t, "value", get(t, copyB))
		assert.GreaterOrEqual(t, copyA.Standing().Commits, copyB.Standing().PeerCommits)
		assert.GreaterOrEqual(t, copyB.Standing().Commits, copyA.Standing().PeerCommits)
	}
}

func copyBucket(from *bolt.Tx, to *boltfile.Copy) error {
	return errors.Join(to.Enter(0, bucket), from.Bucket(bucket).ForEach(to.Put))
}

func TestSnapshotReportsAFailedWrite(t *testing.T) {
	a := open(t, newPath(t), 1)
	require.ErrorIs(t, boltfile.Snapshot(a, open(t, newPath(t), 1), func(inA, _ *boltfile.Moment) error {
		return inA.CopyTo(filepath.Join(t.TempDir(), "missing", "copy.db"), copyBucket)
	}), os.ErrNotExist)
	put(t, a, "writes go on")
}

func TestACopyOfManyCommitsIsWholeAndHasNothingThatWasReplaced(t *testing.T) {
	a, to, large := open(t, newPath(t), 1), copyFile(t), make([]byte, 1000)
	put(t, a, "replaced")
	put(t, a, "value")
	require.NoError(t, boltfile.Snapshot(a, open(t, newPath(t), 1), func(inA, _ *boltfile.Moment) error {
		return inA.CopyTo(to.Name(), func(from *bolt.Tx, to *boltfile.Copy) error {
			err := errors.Join(copyBucket(from, to), to.Enter(7, []byte("outer"), []byte("inner")))
			for range 10_000 {
				err = errors.Join(err, to.Append(large))
			}
			return err
		})
	}))
	content, err := io.ReadAll(to)
	require.NoError(t, err)
	assert.False(t, bytes.Contains(content, []byte("replaced")))
	assert.InEpsilon(t, 12_000_000, len(content), 0.2)
	assert.Equal(t, "value", get(t, open(t, to.Name(), 1)))
}

// Version 1 doesn't know the seal, and leaves it behind as it writes.
func TestAFileThatVersion1HasWrittenToOpens(t *testing.T) {
	path := newPath(t)
	require.NoError(t, open(t, path, 1).Close())
	db, err := bolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket(bucket).Put(key, []byte("old")) }))
	require.NoError(t, db.Close())
	f := open(t, path, 1)
	assert.Equal(t, "old", get(t, f))
	put(t, f, "new")
	require.NoError(t, f.Close())
	assert.Equal(t, "new", get(t, open(t, path, 1)))
}
