// Package datadir is the folder of the embedded mode: a log, a table, the secret and the admin key.
package datadir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	embeddedlog "github.com/shortline-dev/shortline/services/internal/eventlog/embedded"
	embeddedstore "github.com/shortline-dev/shortline/services/internal/store/embedded"
)

// The files of a folder.
const (
	logFile      = "log.db"
	tableFile    = "table.db"
	SecretFile   = "secret"
	AdminKeyFile = "admin-key"
)

// Dir is an open folder, which one process can hold at a time.
type Dir struct {
	Log    *embeddedlog.Log
	Store  *embeddedstore.Store
	path   string
	logger *slog.Logger
}

// Open opens the folder at path, and creates it if need be.
func Open(path string, logger *slog.Logger) (*Dir, error) {
	log, err := embeddedlog.Open(filepath.Join(path, logFile), logger)
	if err != nil {
		return nil, err
	}
	store, err := embeddedstore.Open(filepath.Join(path, tableFile))
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return &Dir{Log: log, Store: store, path: path, logger: logger}, nil
}

// Exists reports whether path has been opened before.
func Exists(path string) bool {
	_, err := os.Stat(filepath.Join(path, logFile))
	return err == nil
}

// Close releases the folder.
func (d *Dir) Close() error { return errors.Join(d.Log.Close(), d.Store.Close()) }

// Credential returns given or, failing that, what the file name holds, SecretFile or AdminKeyFile. With neither, it
// makes one up.
func (d *Dir) Credential(name, given string) (string, error) {
	path := filepath.Join(d.path, name)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	kept := strings.TrimSpace(string(content))
	if given != "" && kept != "" && given != kept {
		d.logger.Warn("--"+name+" differs from the folder's, which goes into backups and is used again at a start "+
			"without the flag: replace or delete that file", "file", path)
	}
	if value := cmp.Or(given, kept); value != "" {
		return value, nil
	}
	value := rand.Text() + rand.Text()
	if err := WriteFile(path, func(w io.Writer) error { _, err := fmt.Fprintln(w, value); return err }); err != nil {
		return "", fmt.Errorf("write %s: %w", path, err)
	}
	d.logger.Info("made the "+strings.ReplaceAll(name, "-", " "), "file", path)
	return value, nil
}

// WriteFile leaves all that write writes at path, durably and for its owner's eyes only, or else changes nothing.
func WriteFile(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
