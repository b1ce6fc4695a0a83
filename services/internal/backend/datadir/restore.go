package datadir

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/tool/durable"
)

var restored = []string{secretFile, adminKeyFile, tableFile, logFile}

// Restore unpacks a backup into the folder at path, which must have no data. If it fails, it leaves no file. If it is
// killed, nothing but another Restore accepts the folder. It works inside the folder, which may be a mount point.
func Restore(backup, path string) error { return restore(backup, path, durable.WriteFile) }

type writeFile func(path string, write func(io.Writer) error) error

func restore(backup, path string, write writeFile) (err error) {
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", backup, err)
	}
	defer archive.Close()
	if err := durable.MkdirAll(path); err != nil {
		return durable.NameFullDisk(err)
	}
	d := &Dir{path: path}
	if d.unlock, err = lock(path); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	again := d.has(restoringFile)
	for _, name := range restored {
		if d.has(name) && !again {
			return fmt.Errorf("%s has data already, such as %s: restore into a new folder, or move every file out of this one", path, name)
		}
	}
	if err = d.unpackAll(archive, write); err == nil {
		return d.endRestore()
	}
	if _, ok := errors.AsType[badBackup](err); ok {
		err = fmt.Errorf("%s is not a whole backup: %w", backup, err)
	} else {
		err = fmt.Errorf("nothing was restored into %s: %w", path, err)
	}
	// A folder that waited for a restore before this one goes on waiting.
	if left := d.removeRestored(); left != nil || again {
		return errors.Join(err, left)
	}
	return errors.Join(err, d.endRestore())
}

func (d *Dir) unpackAll(archive fs.FS, write writeFile) error {
	// The mark is empty, so that it is either there or not, and needs no room.
	if err := os.WriteFile(d.file(restoringFile), nil, 0o600); err != nil {
		return durable.NameFullDisk(err)
	}
	if err := errors.Join(durable.SyncDir(d.path), d.removeRestored()); err != nil {
		return err
	}
	for _, name := range restored {
		isCredential := name == secretFile || name == adminKeyFile
		entry, err := archive.Open(name)
		if errors.Is(err, fs.ErrNotExist) && isCredential {
			continue
		}
		if err != nil {
			return badBackup{err}
		}
		err = write(d.file(name), func(w io.Writer) error { _, err := io.Copy(w, backupReader{name, entry}); return err })
		if entry.Close(); err == nil && !isCredential {
			err = d.verify(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) verify(name string) error {
	file, err := os.Open(d.file(name))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := boltfile.Verify(file, "its "+name); err != nil {
		return badBackup{err}
	}
	return nil
}

func (d *Dir) removeRestored() error {
	err := durable.RemoveDrafts(d.path)
	for _, name := range restored {
		err = errors.Join(err, d.remove(name))
	}
	return errors.Join(err, durable.SyncDir(d.path))
}

func (d *Dir) endRestore() error {
	return errors.Join(d.remove(restoringFile), durable.SyncDir(d.path))
}

func (d *Dir) remove(name string) error {
	if !d.has(name) {
		return nil
	}
	return os.Remove(d.file(name))
}

// badBackup is a fault of the backup, and not of the disk that it is unpacked to.
type badBackup struct{ error }

type backupReader struct {
	name  string
	entry io.Reader
}

func (r backupReader) Read(p []byte) (int, error) {
	n, err := r.entry.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = badBackup{fmt.Errorf("%s: %w", r.name, err)}
	}
	return n, err
}
