// Package boltfile opens, checks and copies the bbolt files of the embedded backends. Damage to one is an error, and
// never a panic.
package boltfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/shortline-dev/shortline/services/internal/tool/durable"
)

// File is an open file, which one process can hold at a time.
type File struct {
	db       *bolt.DB
	file     *os.File // bbolt's own
	path     string
	format   int
	pageSize int64
	torn     bool

	writing sync.Mutex
	seal    atomic.Pointer[seal]
	wrote   atomic.Bool
	peer    *File
	pair    [16]byte

	logger  *slog.Logger
	wayBack string
	watch   commitWatch
	damage  atomic.Pointer[DamageError]
	stuck   atomic.Bool // bbolt has panicked with its locks held
}

// IsBlank reports whether path is missing or empty, or a file that never had a commit.
func IsBlank(path string) (bool, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false, err
	}
	first, sound := readMeta(file, 0)
	return info.Size() == 0 || sound && first.txID == 0, nil
}

// Open verifies all of the file at path and opens it, without writing to it. It refuses a file that lacks one of the
// named buckets, or has a format above this one. In place of a blank file it creates one, with its directory. The
// bucket "boltfile" is reserved.
func Open(path string, format int, buckets ...[]byte) (*File, error) {
	blank, err := IsBlank(path)
	if err == nil && blank {
		err = create(path, format, buckets)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, durable.NameFullDisk(err))
	}
	found, err := inspect(path, format, buckets)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, format: format, pageSize: found.pageSize, torn: found.torn, logger: slog.New(slog.DiscardHandler)}
	f.seal.Store(&found.seal)
	f.watch.file, f.watch.Logger = f, &bolt.DefaultLogger{Logger: log.New(io.Discard, "", 0)}
	f.db, err = bolt.Open(path, 0o600, &bolt.Options{
		Timeout:         oneTry,
		NoFreelistSync:  true,
		FreelistType:    bolt.FreelistMapType,
		InitialMmapSize: initialMmapSize(),
		NoStatistics:    true,
		Logger:          &f.watch,
		OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			f.file, err = os.OpenFile(name, flag, mode)
			return f.file, err
		},
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, inUse(path)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if readHead(f.file).txID != found.txID { // its last holder wrote while it was verified
		return nil, errors.Join(inUse(path), f.Close())
	}
	return f, nil
}

// oneTry is a time to wait for a file's lock. Zero would wait for ever.
const oneTry = time.Nanosecond

func inUse(path string) error { return fmt.Errorf("%s is in use by another process", path) }

func inspect(path string, format int, buckets [][]byte) (contents, error) {
	file, err := os.Open(path)
	if err != nil {
		return contents{}, err
	}
	defer file.Close()
	found, err := verify(file, path, format)
	for _, name := range buckets {
		if err == nil && !found.buckets[string(name)] {
			err = &DamageError{Path: path, Cause: fmt.Sprintf("it has no bucket %q", name)}
		}
	}
	if err != nil {
		// A file that another process is writing to can look damaged. Opening it to read touches only its head.
		db, locked := bolt.Open(path, 0o600, &bolt.Options{Timeout: oneTry, ReadOnly: true})
		if errors.Is(locked, bolterrors.ErrTimeout) {
			return found, inUse(path)
		} else if locked == nil {
			err = errors.Join(err, db.Close())
		}
	}
	return found, err
}

// create gives the file its name only once it is whole.
func create(path string, format int, buckets [][]byte) error {
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	draft, err := durable.CreateDraft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := draft.Close(); err != nil {
		return err
	}
	db, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{NoFreelistSync: true})
	if err != nil {
		return err
	}
	err = db.Update(func(inner *bolt.Tx) error {
		tx := &Tx{Tx: inner}
		for _, name := range append([][]byte{[]byte(stampBucket)}, buckets...) {
			if err := tx.EnsureBucket(tx, name); err != nil {
				return err
			}
		}
		return tx.stamp(format, seal{TxID: uint64(tx.ID()), Sum: tx.seal.Sum})
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return durable.Rename(draft.Name(), path)
}

// initialMmapSize is generous because outgrowing the map waits for every reader, a snapshot included, and
// stalls all others meanwhile. It costs only address space, except on Windows, where the file takes that size.
func initialMmapSize() int {
	if runtime.GOOS == "windows" {
		return 0
	}
	return 1 << min(34, bits.UintSize-4) // 16 GiB, or 256 MiB with 32 bits
}

// Close waits for the transactions in progress, and releases the file.
func (f *File) Close() error {
	if f.stuck.Load() {
		return f.file.Close()
	}
	return f.db.Close()
}
