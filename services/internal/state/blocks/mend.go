package blocks

import (
	"context"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// Mend writes each damaged shelf anew from what is known, and puts every shelf on the roll. A shelf that the roll has
// lost would otherwise never be read again.
func (r Register) Mend(ctx context.Context) error {
	var found [shelves]uint64
	for index := range shelves {
		item, err := r.mendShelf(ctx, index)
		if found[index] = item.Version; r.alarm.Notice(err) {
			found[index] = max(item.Version, 1) // so that each refresh goes on meeting it
		} else if err != nil {
			return err
		}
	}
	known, err := table.GetToReplace(ctx, r.table, rollAddress)
	if err != nil {
		return err
	}
	_, _, err = table.Modify(ctx, r.table, known, func(item table.Item) (*table.Item, error) {
		stored, err := rollOf(item)
		versions := found
		if !r.alarm.Notice(err) {
			for index := range versions {
				versions[index] = max(versions[index], stored[index])
			}
			if versions == stored {
				return nil, nil
			}
		}
		data, err := cbor.Marshal(versions)
		return &table.Item{Address: rollAddress, Version: item.Version + 1, Data: data}, err
	})
	return err
}

func (r Register) mendShelf(ctx context.Context, index int) (table.Item, error) {
	known, err := table.GetToReplace(ctx, r.table, shelfAddress(index))
	if err != nil {
		return known, err
	}
	item, _, err := table.Modify(ctx, r.table, known, func(item table.Item) (*table.Item, error) {
		if _, err := r.observe(index, item); !r.alarm.Notice(err) {
			return nil, err
		}
		refilled := shelf{}
		for _, b := range r.known.Blocks() {
			if shelfOf(b.Pattern) == index {
				refilled[b.Pattern] = shelved{b.Version, b.Lifted, b.Key, b.CreatedMicros}
			}
		}
		data, err := cbor.Marshal(refilled)
		return &table.Item{Address: shelfAddress(index), Version: item.Version + 1, Data: data}, err
	})
	return item, err
}
