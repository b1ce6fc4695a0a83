package tags

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
)

// An entry keeps the newest witnesses, and fills up with those of the others that are to last the longest.
const newestWitnesses, keptWitnesses = 8, 16

// entry is a tag's item, as CBOR. The numbers are the stored format: never change or reuse one.
type entry struct {
	// Witnesses has the newest first.
	Witnesses []witness `cbor:"1,keyasint"`
}

type witness struct {
	_     struct{} `cbor:",toarray"`
	Link  string
	Purge int64 // microseconds, or 0 for never
}

func (w witness) end() int64 { return cmp.Or(w.Purge, math.MaxInt64) }

// entryOf takes a damaged entry for an empty one, which the tag's next link fills again.
func entryOf(item table.Item) (e entry) {
	if cbor.Unmarshal(item.Data, &e) != nil {
		return entry{}
	}
	return e
}

func addressOf(owner, tag string) table.Address {
	return table.Address{Partition: counts.OfTag(owner, tag).Head.Partition, Sort: "tag"}
}

// listOf is where the index by-owner has an owner's tags. It can be no one's name.
func listOf(owner string) string { return "#tags:" + owner }

func enter(ctx context.Context, t table.Table, key tagKey, witnesses []witness, now time.Time) error {
	address := addressOf(key.owner, key.folded)
	known, err := table.GetToReplace(ctx, t, address)
	if err != nil {
		return err
	}
	_, _, err = table.Modify(ctx, t, known, func(item table.Item) (*table.Item, error) {
		e, changed := entryOf(item), false
		for _, w := range witnesses {
			if !slices.ContainsFunc(e.Witnesses, func(known witness) bool { return known.Link == w.Link }) {
				e.Witnesses, changed = slices.Insert(e.Witnesses, 0, w), true
			}
		}
		if !changed {
			return nil, nil
		}
		if len(e.Witnesses) > keptWitnesses {
			slices.SortStableFunc(e.Witnesses[newestWitnesses:], func(a, b witness) int { return cmp.Compare(b.end(), a.end()) })
			e.Witnesses = e.Witnesses[:keptWitnesses]
		}
		if item.Version == 0 {
			item.Created = now
		}
		data, err := cbor.Marshal(e)
		return &table.Item{Address: address, Version: item.Version + 1, ListedFor: listOf(key.owner), Created: item.Created, Data: data}, err
	})
	return err
}
