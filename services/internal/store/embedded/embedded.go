// Package embedded is the store in a bbolt file.
package embedded

import (
	"context"
	"fmt"
	"io"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/batch"
	"github.com/shortline-dev/shortline/services/internal/boltfile"
	"github.com/shortline-dev/shortline/services/internal/store"
)

// fileFormat versions the buckets and their keys. Each value has a stamp of its own.
const fileFormat = 1

var (
	itemsBucket   = []byte("items")    // itemKey to the encoded item
	byOwnerBucket = []byte("by-owner") // ownerKey to nothing
)

// Store implements store.Store. Its indexes never lag.
type Store struct {
	path   string
	db     *bolt.DB
	writes *batch.Queue[*write]
}

// Open opens or creates the file at path, which one process at a time may do.
func Open(path string) (*Store, error) {
	db, err := boltfile.Open(path, fileFormat, itemsBucket, byOwnerBucket)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, db: db}
	s.writes = batch.New(batch.Limits{Batch: batchBytes, Batches: waitingBatches}, s.commit)
	return s, nil
}

// Close waits for the commit in progress. Puts that wait for a later one fail.
func (s *Store) Close() error { return s.explain("close", s.db.Close()) }

// Snapshot writes a consistent copy of the file while the store goes on serving.
func (s *Store) Snapshot(w io.Writer) error { return s.explain("copy", boltfile.Snapshot(s.db, w)) }

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, key store.Key) (store.Item, error) {
	item, err := s.read(ctx, itemKey(key))
	if err == nil && item.Version == 0 {
		return store.Item{}, store.ErrNotFound
	}
	return item, s.explain("get an item from", err)
}

// ByCode reads the code item. That is as quick here as an index, which would cost each link a third write.
func (s *Store) ByCode(ctx context.Context, code string) (store.Item, error) {
	item, err := s.Get(ctx, store.CodeKey(code))
	if item.Owner != "" {
		return store.Item{}, store.ErrNotFound
	}
	return item, err
}

// read returns the zero Item if there is none.
func (s *Store) read(ctx context.Context, key []byte) (item store.Item, err error) {
	if err := ctx.Err(); err != nil {
		return store.Item{}, err
	}
	err = s.db.View(func(tx *bolt.Tx) error {
		item, err = lookUp(tx.Bucket(itemsBucket), key)
		return err
	})
	return item, err
}

func lookUp(items *bolt.Bucket, key []byte) (store.Item, error) {
	value := items.Get(key)
	if value == nil {
		return store.Item{}, nil
	}
	return decodeItem(key, value)
}

func (s *Store) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", action, s.path, err)
}
