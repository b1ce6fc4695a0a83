// Package boltfile opens and copies the bbolt files of the embedded backends.
package boltfile

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	stampBucket = "boltfile"
	stampKey    = "format"
)

// Open opens the file at path, creating it, its directory and the named buckets as needed. It stamps the
// file with format, and refuses one with a higher stamp. The bucket "boltfile" is reserved.
func Open(path string, format int, buckets ...[]byte) (*bolt.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create the directory of %s: %w", path, err)
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:         time.Nanosecond, // one try at the lock; 0 would wait for ever
		NoFreelistSync:  true,
		FreelistType:    bolt.FreelistMapType,
		InitialMmapSize: initialMmapSize(),
		NoStatistics:    true,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another process", path)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if err := db.Update(func(tx *bolt.Tx) error { return prepare(tx, format, buckets) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// initialMmapSize is generous because outgrowing the map waits for every reader, a snapshot included, and
// stalls all others meanwhile. It costs only address space, except on Windows, where the file takes that size.
func initialMmapSize() int {
	if runtime.GOOS == "windows" {
		return 0
	}
	return 1 << min(34, bits.UintSize-4) // 16 GiB, or 256 MiB with 32 bits
}

func prepare(tx *bolt.Tx, format int, buckets [][]byte) error {
	stamps, err := tx.CreateBucketIfNotExists([]byte(stampBucket))
	if err != nil {
		return err
	}
	if stamp := stamps.Get([]byte(stampKey)); stamp != nil {
		found, err := strconv.Atoi(string(stamp))
		if err != nil {
			return fmt.Errorf("read the format stamp: %w", err)
		}
		if found > format {
			return fmt.Errorf("the file has format %d, and this program reads up to %d: upgrade Shortline", found, format)
		}
	}
	for _, name := range buckets {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	return stamps.Put([]byte(stampKey), []byte(strconv.Itoa(format)))
}

// Snapshot writes a consistent copy of the file, which Open accepts, while reads and writes go on. No page
// is reused until it returns, so the file grows under a slow w.
func Snapshot(db *bolt.DB, w io.Writer) error {
	err := db.View(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
	if err != nil {
		return fmt.Errorf("write a snapshot: %w", err)
	}
	return nil
}
