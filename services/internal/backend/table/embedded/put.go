package embedded

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/internal/contract"
)

const (
	// A put at a random key rewrites a page, however small its item, so that is what it counts for.
	pageCost       = 4 << 10
	batchBytes     = 16 << 20
	waitingBatches = 16
)

// write is a put, encoded by its caller so that the one committing goroutine need not.
type write struct {
	key      []byte
	value    []byte // nil deletes the item
	listing  []byte // its key in the by-owner index, or nil
	replaces uint64
	refusal  error // set by commit
}

// Put implements table.Table. Puts that arrive during one commit share the next.
func (s *Table) Put(ctx context.Context, item table.Item, replaces uint64) error {
	const action = "put an item in"
	if err := contract.CheckItem(item); err != nil {
		return s.explain(action, err)
	}
	w, err := newWrite(item, replaces)
	if err != nil {
		return s.explain(action, err)
	}
	if err := s.writes.Do(ctx, w, pageCost+len(w.value)); err != nil {
		return s.explain(action, err)
	}
	return w.refusal
}

// Delete implements table.Table.
func (s *Table) Delete(ctx context.Context, address table.Address, version uint64) error {
	w := &write{key: itemKey(address), replaces: version}
	if err := s.writes.Do(ctx, w, pageCost); err != nil {
		return s.explain("delete an item from", err)
	}
	return w.refusal
}

func newWrite(item table.Item, replaces uint64) (*write, error) {
	if !isSoundKey(itemKey(item.Address)) || strings.Contains(item.URL, "\x00") {
		return nil, errors.New("a key or a URL may have no zero byte")
	}
	value, err := encodeItem(item)
	return &write{key: itemKey(item.Address), value: value, listing: listingOf(item), replaces: replaces}, err
}

func (s *Table) commit(writes []*write) error {
	// In key order, neighbours find their pages in the processor's cache.
	slices.SortStableFunc(writes, func(a, b *write) int { return bytes.Compare(a.key, b.key) })
	return s.db.Update(func(tx *boltfile.Tx) error { // duplicates change nothing, and so cost no sync
		items, byOwner := tx.Bucket(itemsBucket), tx.Bucket(byOwnerBucket)
		for _, w := range writes {
			if err := w.apply(tx, items, byOwner); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *write) apply(tx *boltfile.Tx, items, byOwner *bolt.Bucket) error {
	existing, err := lookUp(items, w.key)
	if errors.Is(err, errDamaged) {
		return err
	}
	if err != nil {
		w.refusal = err
		return nil //nolint:nilerr // one item of a newer format must not fail the other puts
	}
	if existing.Version == 0 && w.value == nil {
		return nil
	}
	if existing.Version != w.replaces {
		w.refusal = &table.ConflictError{Existing: existing}
		return nil
	}
	if err := relist(tx, byOwner, listingOf(existing), w.listing); err != nil {
		return err
	}
	if w.value == nil {
		return tx.Delete(items, w.key)
	}
	return tx.Put(items, w.key, w.value)
}

func listingOf(item table.Item) []byte {
	if item.ListedFor == "" {
		return nil
	}
	return ownerKey(item.ListedFor, item.Created, item.Address)
}

func relist(tx *boltfile.Tx, byOwner *bolt.Bucket, from, to []byte) error {
	if bytes.Equal(from, to) {
		return nil
	}
	if from != nil {
		if err := tx.Delete(byOwner, from); err != nil {
			return err
		}
	}
	if to == nil {
		return nil
	}
	return tx.Put(byOwner, to, []byte{})
}
