package embedded

import (
	"bytes"
	"context"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/store"
	"github.com/shortline-dev/shortline/services/internal/store/internal/contract"
)

const (
	// A put at a random key rewrites a page, however small its item, so that is what it counts for.
	pageCost       = 4 << 10
	batchBytes     = 16 << 20
	waitingBatches = 16
)

// write is a put, encoded by its caller so that the one committing goroutine need not.
type write struct {
	key, value []byte
	listing    []byte // its key in the by-owner index, or nil
	replaces   uint64
	refusal    error // set by commit
}

// Put implements store.Store. Puts that arrive during one commit share the next.
func (s *Store) Put(ctx context.Context, item store.Item, replaces uint64) error {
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

func newWrite(item store.Item, replaces uint64) (*write, error) {
	value, err := encodeItem(item)
	return &write{key: itemKey(item.Key), value: value, listing: listingOf(item), replaces: replaces}, err
}

func (s *Store) commit(writes []*write) error {
	// In key order, neighbours find their pages in the processor's cache.
	slices.SortStableFunc(writes, func(a, b *write) int { return bytes.Compare(a.key, b.key) })
	tx, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	items, byOwner, changed := tx.Bucket(itemsBucket), tx.Bucket(byOwnerBucket), false
	for _, w := range writes {
		if err := w.apply(items, byOwner); err != nil {
			return err
		}
		changed = changed || w.refusal == nil
	}
	if !changed {
		return nil // duplicates cost no sync
	}
	return tx.Commit()
}

func (w *write) apply(items, byOwner *bolt.Bucket) error {
	existing, err := lookUp(items, w.key)
	if err != nil {
		w.refusal = err
		return nil //nolint:nilerr // one unreadable item must not fail the other puts
	}
	if existing.Version != w.replaces {
		w.refusal = &store.ConflictError{Existing: existing}
		return nil
	}
	if err := relist(byOwner, listingOf(existing), w.listing); err != nil {
		return err
	}
	return items.Put(w.key, w.value)
}

func listingOf(item store.Item) []byte {
	if item.ListedFor == "" {
		return nil
	}
	return ownerKey(item.ListedFor, item.Created, item.Key)
}

func relist(byOwner *bolt.Bucket, from, to []byte) error {
	if bytes.Equal(from, to) {
		return nil
	}
	if from != nil {
		if err := byOwner.Delete(from); err != nil {
			return err
		}
	}
	if to == nil {
		return nil
	}
	return byOwner.Put(to, []byte{})
}
