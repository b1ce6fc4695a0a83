package datadir

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	embeddedlog "github.com/shortline-dev/shortline/services/internal/backend/eventlog/embedded"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	embeddedtable "github.com/shortline-dev/shortline/services/internal/backend/table/embedded"
	"github.com/shortline-dev/shortline/services/internal/tool/durable"
)

// Censor says what a backup may hold of an item, and of a record's value: the zero Item and nil leave them out.
type Censor interface {
	Item(table.Item) (table.Item, error)
	Record(eventlog.Topic, []byte) ([]byte, error)
}

// NewCensor returns the Censor of a backup. Stored reads the table as it is copied, and returns the zero Item for none.
type NewCensor func(stored func(table.Address) (table.Item, error)) Censor

// Backup copies the folder while it stays in use, and returns a function that writes the copy as a zip file, however
// slowly, and drops it. The copy takes room in the folder until then. A secret or admin key that was given as a
// setting is not in the backup. Nor is the folder's admin key, unless withAdminKey is set and that key is in use.
func (d *Dir) Backup(withAdminKey bool, newCensor NewCensor) (write func(io.Writer) error, err error) {
	var copies []*os.File
	drop := func() {
		for _, file := range copies {
			file.Close()
			os.Remove(file.Name()) // Windows can't while it is open
		}
	}
	defer func() {
		if err != nil {
			drop()
			err = durable.NameFullDisk(err)
		}
	}()
	for range 2 {
		file, err := durable.CreateDraft(d.path)
		if err != nil {
			return nil, err
		}
		copies = append(copies, file)
	}
	if err := d.copyTo(copies[0].Name(), copies[1].Name(), newCensor); err != nil {
		return nil, err
	}
	entries := []entry{{tableFile, copies[0]}, {logFile, copies[1]}}
	for i, file := range copies {
		os.Remove(file.Name()) // so that it goes with the process; failing that, the next start removes it
		if err := boltfile.Verify(file, "the copy of "+entries[i].name); err != nil {
			return nil, err
		}
	}
	credentials := []string{secretFile}
	if withAdminKey && d.ownAdminKey {
		credentials = append(credentials, adminKeyFile)
	}
	for _, name := range credentials {
		if content, err := os.ReadFile(d.file(name)); err == nil {
			entries = append(entries, entry{name, bytes.NewReader(content)})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return func(w io.Writer) error {
		defer drop()
		return writeZip(w, entries)
	}, nil
}

func (d *Dir) copyTo(tablePath, logPath string, newCensor NewCensor) error {
	return boltfile.Snapshot(d.Table.File(), d.Log.File(), func(inTable, inLog *boltfile.Moment) error {
		items := embeddedtable.Snapshot{Moment: inTable}
		censor := newCensor(items.Get)
		if err := items.Copy(tablePath, censor.Item); err != nil {
			return err
		}
		return embeddedlog.Copy(inLog, logPath, censor.Record)
	})
}

type entry struct {
	name    string
	content io.ReadSeeker
}

func writeZip(w io.Writer, entries []entry) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: time.Now()}
		header.SetMode(0o600)
		to, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := e.content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.Copy(to, e.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Holds tells which credentials a backup has.
type Holds struct{ Secret, AdminKey bool }

// Describe reads the list of files in a backup.
func Describe(backup string) (Holds, error) {
	archive, err := zip.OpenReader(backup)
	if err != nil {
		return Holds{}, err
	}
	defer archive.Close()
	has := func(name string) bool { _, err := fs.Stat(archive, name); return err == nil }
	return Holds{has(secretFile), has(adminKeyFile)}, nil
}
