package embedded

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/internal/contract"
)

// These bound one call, to a second or two.
const (
	maxSiftedBytes = 2 << 30
	maxDecoded     = 200_000
)

// Sift implements table.Sifter.
func (s *Table) Sift(ctx context.Context, cursor string, limit int, sieve table.Sieve) (page table.Page, err error) {
	at, err := contract.ParseCursor(contract.Everything, cursor)
	if err != nil {
		return table.Page{}, err
	}
	var start []byte
	if at != nil {
		start = after(itemKey(at.Address))
	}
	size := 0
	last, err := s.sift(ctx, start, sieve, func(item table.Item) bool {
		page.Items, size = append(page.Items, item), size+item.Size()
		return len(page.Items) < limit && size < pageBytes
	})
	if last != nil {
		page.Next = contract.Cursor(contract.Everything, contract.Position{Address: *last})
	}
	return page, s.explain("search", err)
}

// SiftLists implements table.Sifter. It reads the items in the order of their keys and sorts those that pass. Following
// the index instead would take a search of the tree for each item, which costs ten times as much.
func (s *Table) SiftLists(ctx context.Context, cursors map[string]string, limit int, sieve table.Sieve) (items []table.Item, ok bool, err error) {
	passed := map[string]*contract.Position{}
	for list, cursor := range cursors {
		if passed[list], err = contract.ParseCursor(list, cursor); err != nil {
			return nil, false, err
		}
	}
	// A file that is too large to finish would cost each page a whole call's work for nothing.
	err = s.db.View(func(tx *bolt.Tx) error {
		ok = tx.Size() <= maxSiftedBytes
		return nil
	})
	if err != nil || !ok {
		return nil, false, s.explain("search", err)
	}
	last, err := s.sift(ctx, nil, sieve, func(item table.Item) bool {
		if item.Unreadable != nil { // only the index knows which list has it
			return false
		}
		if at, wanted := passed[item.ListedFor]; wanted && (at == nil || inListOrder(table.Item{Address: at.Address, Created: at.Created}, item) < 0) {
			if place, _ := slices.BinarySearchFunc(items, item, inListOrder); place < limit {
				items = onePage(slices.Insert(items, place, item), limit)
			}
		}
		return true
	})
	return items, err == nil && last == nil, s.explain("search", err)
}

// onePage drops the items behind the one with which a page is full.
func onePage(items []table.Item, limit int) []table.Item {
	size := 0
	for i := range items {
		if size += items[i].Size(); i+1 == limit || size >= pageBytes {
			return slices.Delete(items, i+1, len(items))
		}
	}
	return items
}

func inListOrder(a, b table.Item) int {
	if order := b.Created.Compare(a.Created); order != 0 {
		return order
	}
	return bytes.Compare(itemKey(a.Address), itemKey(b.Address))
}

// sift gives take the items that pass, from the key start on, until that returns false or the call's work is used up.
// It returns the last item that it has looked at, or nil if it has reached the end.
func (s *Table) sift(ctx context.Context, start []byte, sieve table.Sieve, take func(table.Item) bool) (last *table.Address, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if err := cmp.Or(ctx.Err(), s.db.Damage()); err != nil {
			return err
		}
		var stored []byte
		sifted, decoded, c := 0, 0, tx.Bucket(itemsBucket).Cursor()
		for key, value := c.Seek(start); key != nil; key, value = c.Next() {
			sifted += len(key) + len(value)
			usedUp := sifted >= maxSiftedBytes || decoded >= maxDecoded
			if !usedUp && isSoundKey(key) { // a damaged key is left to fail below
				if !bytes.HasSuffix(key, []byte(table.CodeSort)) {
					continue
				}
				if stored = append(append(stored[:0], key...), value...); !sieve.Stored(stored) && !isNewer(value) {
					continue
				}
			}
			item, err := decodeItem(key, value)
			if decoded++; err != nil && item.Unreadable == nil {
				return err
			}
			if item.Address.Sort == table.CodeSort && sieve.Item(item) && !take(item) || usedUp {
				last = new(item.Address)
				return nil
			}
		}
		return nil
	})
	return last, err
}
