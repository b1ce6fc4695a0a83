// Package embedded is the store in a bbolt file.
package embedded

import (
	"bytes"
	"context"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/internal/contract"
	"github.com/shortline-dev/shortline/services/internal/tool/batch"
)

// fileFormat versions the buckets and their keys. Each value has a stamp of its own.
const fileFormat = 1

var (
	itemsBucket   = []byte("items")    // itemKey to the encoded item
	byOwnerBucket = []byte("by-owner") // ownerKey to nothing
)

// Table implements table.Table. Its indexes never lag.
type Table struct {
	contract.Cursors
	path   string
	db     *boltfile.File
	writes *batch.Queue[*write]
}

// Open opens or creates the file at path, which one process at a time may do.
func Open(path string) (*Table, error) {
	db, err := boltfile.Open(path, fileFormat, itemsBucket, byOwnerBucket)
	if err != nil {
		return nil, err
	}
	s := &Table{path: path, db: db}
	s.writes = batch.New(batch.Limits{Batch: batchBytes, Batches: waitingBatches}, s.commit)
	return s, nil
}

// Close waits for the commit in progress. Puts that wait for a later one fail.
func (s *Table) Close() error { return s.explain("close", s.db.Close()) }

// File is for pairing the store with a log, and for copying it.
func (s *Table) File() *boltfile.File { return s.db }

// Get implements table.Table.
func (s *Table) Get(ctx context.Context, key table.Address) (table.Item, error) {
	item, err := s.read(ctx, itemKey(key))
	if err == nil && item.Version == 0 {
		return table.Item{}, table.ErrNotFound
	}
	return item, s.explain("get an item from", err)
}

// ByCode reads the code item. That is as quick here as an index, which would cost each link a third write.
func (s *Table) ByCode(ctx context.Context, code string) (table.Item, error) {
	item, err := s.Get(ctx, table.CodeAddress(code))
	if item.Owner != "" {
		return table.Item{}, table.ErrNotFound
	}
	return item, err
}

// read returns the zero Item if there is none.
func (s *Table) read(ctx context.Context, key []byte) (item table.Item, err error) {
	if err := ctx.Err(); err != nil {
		return table.Item{}, err
	}
	err = s.db.View(func(tx *bolt.Tx) error {
		if item, err = lookUp(tx.Bucket(itemsBucket), key); err == nil && item.Version == 0 {
			return s.db.Damage()
		}
		return err
	})
	return item, err
}

// lookUp takes an item for absent only if it finds sound keys on both sides of its place. A key that was zeroed since
// the file was verified would otherwise hide its own item, or lead the search past another.
func lookUp(items *bolt.Bucket, key []byte) (table.Item, error) {
	cursor := items.Cursor()
	next, value := cursor.Seek(key)
	if bytes.Equal(next, key) {
		return decodeItem(key, value)
	}
	var previous []byte
	if next == nil {
		previous, _ = cursor.Last()
	} else if previous, _ = cursor.Prev(); !isSoundKey(next) || bytes.Compare(next, key) < 0 {
		return table.Item{}, errDamaged
	}
	if previous == nil {
		if first, _ := cursor.First(); !bytes.Equal(first, next) {
			return table.Item{}, errDamaged
		}
	} else if !isSoundKey(previous) || bytes.Compare(previous, key) > 0 {
		return table.Item{}, errDamaged
	}
	return table.Item{}, nil
}

func (s *Table) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", action, s.path, err)
}
