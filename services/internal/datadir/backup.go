package datadir

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Backup writes the folder as a zip file while it stays in use. A secret or admin key that was given as a
// setting is not in the folder, and so not in the backup.
func (d *Dir) Backup(w io.Writer) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	add := func(name string, write func(io.Writer) error) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
		header.SetMode(0o600)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		return write(entry)
	}
	// The log comes first, so that the table has every link that the log says is written.
	if err := add(logFile, d.Log.Snapshot); err != nil {
		return err
	}
	if err := add(tableFile, d.Store.Snapshot); err != nil {
		return err
	}
	for _, name := range []string{SecretFile, AdminKeyFile} {
		content, err := os.ReadFile(filepath.Join(d.path, name))
		if err == nil {
			err = add(name, func(w io.Writer) error { _, err := w.Write(content); return err })
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return archive.Close()
}

// Restore unpacks a backup into the folder at path, which must be new or empty. If it fails, it leaves no file.
func Restore(backup, path string) error {
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", backup, err)
	}
	defer archive.Close()
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	for _, name := range restoreOrder {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
			return fmt.Errorf("%s has data already: restore into a new folder", path)
		}
	}
	for _, name := range restoreOrder {
		err := unpack(archive, name, path)
		if errors.Is(err, fs.ErrNotExist) && (name == SecretFile || name == AdminKeyFile) {
			continue
		}
		if err != nil {
			for _, name := range restoreOrder {
				_ = os.Remove(filepath.Join(path, name)) // most are not there
			}
			return fmt.Errorf("%s is not a whole backup: %s: %w", backup, name, err)
		}
	}
	return nil
}

var restoreOrder = []string{SecretFile, AdminKeyFile, tableFile, logFile}

func unpack(archive fs.FS, name, dir string) error {
	entry, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer entry.Close()
	return WriteFile(filepath.Join(dir, name), func(w io.Writer) error { _, err := io.Copy(w, entry); return err })
}
