package datadir

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/tool/durable"
)

type keepAll struct{}

func (keepAll) Item(item table.Item) (table.Item, error)              { return item, nil }
func (keepAll) Record(_ eventlog.Topic, value []byte) ([]byte, error) { return value, nil }

func uncensored(func(table.Address) (table.Item, error)) Censor { return keepAll{} }

func backupOf(t *testing.T, d *Dir) string {
	write, err := d.Backup(true, uncensored)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "backup.zip")
	require.NoError(t, durable.WriteFile(path, write))
	return path
}

func sampleBackup(t *testing.T) string {
	d := filled(t)
	defer d.Close()
	return backupOf(t, d)
}

func requireWhole(t *testing.T, dir string) {
	d, err := Open(dir, quiet)
	require.NoError(t, err)
	defer d.Close()
	assert.Empty(t, d.LogGap)
	_, err = d.Table.Get(t.Context(), item(itemCount-1).Address)
	require.NoError(t, err)
}

func TestAKilledRestoreIsRefusedAndCanBeRunAgain(t *testing.T) {
	backup, dir := sampleBackup(t), t.TempDir()
	var states []files // what a kill would leave, around each file
	require.NoError(t, restore(backup, dir, func(path string, write func(io.Writer) error) error {
		midway := readFiles(t, dir)
		midway[".draft-1"] = []byte("a part")
		defer func() { states = append(states, midway, readFiles(t, dir)) }()
		return durable.WriteFile(path, write)
	}))
	require.Len(t, states, 6)
	for _, state := range states {
		_, err := Open(state.writeTo(t, dir), quiet)
		require.ErrorContains(t, err, "a restore did not finish")
		require.NoError(t, Restore(backup, dir))
		assert.Len(t, readFiles(t, dir), 3)
		requireWhole(t, dir)
	}
}

func TestRestoreNamesAFullDisk(t *testing.T) {
	backup, dir := sampleBackup(t), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "lost+found"), 0o700)) // as at a mount point
	err := restore(backup, dir, func(path string, write func(io.Writer) error) error {
		if filepath.Base(path) == logFile {
			return durable.WriteFile(path, func(io.Writer) error { return write(fullDisk{}) })
		}
		return durable.WriteFile(path, write)
	})
	require.ErrorContains(t, err, "the disk is full")
	assert.NotContains(t, err.Error(), "not a whole backup")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
	require.NoError(t, Restore(backup, dir))
	requireWhole(t, dir)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestRestoreRefusesAGoodZipOfADamagedTable(t *testing.T) {
	whole, dir := sample(t), t.TempDir()
	for _, table := range [][]byte{nil, whole[tableFile][:20_000]} {
		backup := filepath.Join(t.TempDir(), "backup.zip")
		require.NoError(t, durable.WriteFile(backup, func(w io.Writer) error {
			return writeZip(w, []entry{{tableFile, bytes.NewReader(table)}, {logFile, bytes.NewReader(whole[logFile])}})
		}))
		require.ErrorContains(t, Restore(backup, dir), "not a whole backup: its table.db is damaged")
		assert.Empty(t, readFiles(t, dir))
	}
}

func TestADamagedFolderIsNotBackedUp(t *testing.T) {
	whole := sample(t)
	d, err := Open(whole.writeTo(t, t.TempDir()), quiet)
	require.NoError(t, err)
	defer d.Close()
	changed := bytes.ReplaceAll(whole[tableFile], []byte("example.com/42/"), []byte("example.org/42/"))
	require.NoError(t, os.WriteFile(d.file(tableFile), changed, 0o600))
	_, err = d.Backup(true, uncensored)
	require.ErrorContains(t, err, d.file(tableFile)+" is damaged")
	assert.Len(t, readFiles(t, d.path), len(whole))
}
