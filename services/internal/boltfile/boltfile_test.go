package boltfile_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/boltfile"
)

var bucket, key = []byte("bucket"), []byte("key")

func open(t *testing.T, path string, format int) *bolt.DB {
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

func put(t *testing.T, db *bolt.DB, value string) {
	t.Helper()
	require.NoError(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket(bucket).Put(key, []byte(value)) }))
}

func get(t *testing.T, db *bolt.DB) (value string) {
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

func TestSnapshotIgnoresWritesMadeDuringIt(t *testing.T) {
	db := open(t, newPath(t), 1)
	put(t, db, "before")
	r, w := io.Pipe()
	go func() { w.CloseWithError(boltfile.Snapshot(db, w)) }()
	var snapshot bytes.Buffer
	_, err := io.CopyN(&snapshot, r, 1)
	require.NoError(t, err)
	for range 5 {
		put(t, db, "during")
	}
	_, err = io.Copy(&snapshot, r)
	require.NoError(t, err)

	path := filepath.Join(t.TempDir(), "copy.db")
	require.NoError(t, os.WriteFile(path, snapshot.Bytes(), 0o600))
	assert.Equal(t, "before", get(t, open(t, path, 1)))
	assert.Equal(t, "during", get(t, db))
}

func TestSnapshotReportsAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	require.ErrorContains(t, boltfile.Snapshot(open(t, newPath(t), 1), w), io.ErrClosedPipe.Error())
}
