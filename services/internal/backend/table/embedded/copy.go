package embedded

import (
	"bytes"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// Snapshot is a table's file at one moment.
type Snapshot struct{ *boltfile.Moment }

// Get returns the zero Item if there is none.
func (s Snapshot) Get(address table.Address) (item table.Item, err error) {
	err = s.View(func(tx *bolt.Tx) error {
		item, err = lookUp(tx.Bucket(itemsBucket), itemKey(address))
		return err
	})
	return item, err
}

// Copy writes what revise makes of each item to the empty file at path, and leaves out those of which it makes the
// zero Item. Revise may take an item out of its list, but can't put it in another. An item of a newer format is
// copied as it is.
func (s Snapshot) Copy(path string, revise func(table.Item) (table.Item, error)) error {
	return s.CopyTo(path, func(from *bolt.Tx, to *boltfile.Copy) error {
		items := from.Bucket(itemsBucket)
		if err := to.Enter(0, itemsBucket); err != nil {
			return err
		}
		err := items.ForEach(func(key, value []byte) error {
			if isNewer(value) {
				return to.Put(key, value)
			}
			item, err := revised(key, value, revise)
			if err != nil || item.Version == 0 {
				return err
			}
			if value, err = encodeItem(item); err != nil {
				return err
			}
			return to.Put(key, value)
		})
		if err != nil {
			return err
		}
		if err := to.Enter(0, byOwnerBucket); err != nil {
			return err
		}
		return from.Bucket(byOwnerBucket).ForEach(func(listing, nothing []byte) error {
			key := listedKey(listing)
			if value := items.Get(key); !isNewer(value) {
				if item, err := revised(key, value, revise); err != nil || !bytes.Equal(listingOf(item), listing) {
					return err
				}
			}
			return to.Put(listing, nothing)
		})
	})
}

func isNewer(value []byte) bool { return len(value) > 0 && value[0] > table.Format }

func revised(key, value []byte, revise func(table.Item) (table.Item, error)) (table.Item, error) {
	item, err := decodeItem(key, value)
	if err != nil {
		return item, err
	}
	return revise(item)
}
