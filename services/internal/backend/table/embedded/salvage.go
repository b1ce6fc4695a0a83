package embedded

import (
	"bytes"
	"context"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// salvageBatch is how many items share a commit.
const salvageBatch = batchBytes / pageCost

// Salvage copies in the newest version of each item that can still be read in the damaged file at path, and that
// sound accepts. It returns how many items it added. It is safe to interrupt and to repeat.
func (s *Table) Salvage(ctx context.Context, path string, sound func(table.Item) bool) (added int, err error) {
	var found []table.Item
	flush := func() error {
		defer func() { found = found[:0] }()
		return s.db.Update(func(tx *boltfile.Tx) error {
			items, byOwner := tx.Bucket(itemsBucket), tx.Bucket(byOwnerBucket)
			for _, item := range found {
				existing, err := lookUp(items, itemKey(item.Address))
				if err != nil {
					return err
				}
				if existing.Version >= item.Version {
					continue
				}
				if existing.Version == 0 {
					added++
				}
				w, err := newWrite(item, existing.Version)
				if err == nil {
					err = w.apply(tx, items, byOwner)
				}
				if err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	err = boltfile.Salvage(path, func(key, value []byte) error {
		if item, ok := salvageItem(key, value); ok && sound(item) {
			if found = append(found, item); len(found) == salvageBatch {
				return flush()
			}
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	return added, s.explain("salvage "+path+" into", err)
}

// salvageItem takes only a value that is just as Put would have written it.
func salvageItem(key, value []byte) (table.Item, bool) {
	item, err := decodeItem(key, value)
	if err != nil {
		return item, false
	}
	again, err := encodeItem(item)
	return item, err == nil && bytes.Equal(again, value) && bytes.IndexByte([]byte(item.Code+item.Owner+item.ListedFor), 0) < 0
}
