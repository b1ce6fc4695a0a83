package links

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// visitsPrefix starts the partition key of every item of visits, so that a follow edge's IAM policy can let it
// write those and no others.
const visitsPrefix = "#visits:"

// keptClaims is how many other writes may come between a put and its repeat, with the put still being recognised.
const keptClaims = 32

// visits is the item that counts the visits of a link with max_visits, as CBOR. The numbers are the stored format.
type visits struct {
	Used uint64 `cbor:"1,keyasint"`
	// Claims are random numbers that name the latest puts. A put whose answer is lost is sent again by the table's
	// client, and is then refused. Without its claim, the edge would take the same visits a second time.
	Claims []uint64 `cbor:"2,keyasint,omitempty"`
}

func visitsAddress(id link.ID) table.Address {
	return table.Address{Partition: visitsPrefix + id.String(), Sort: "visits"}
}

// visitedLink returns the link whose visits an item counts, if it is such an item.
func visitedLink(address table.Address) (link.ID, bool) {
	name, isVisits := strings.CutPrefix(address.Partition, visitsPrefix)
	return link.ParseID(name), isVisits
}

// visitsOf takes an item that is past its purge time for none: its link has gone, and the code may be a new link's.
func (c *Catalog) visitsOf(item table.Item) (v visits, isLive bool, err error) {
	if item.Version == 0 || !item.Purge.IsZero() && !c.now().Before(item.Purge) {
		return visits{}, false, nil
	}
	if err := cbor.Unmarshal(item.Data, &v); err != nil {
		return visits{}, false, table.Unreadable(item.Address, err)
	}
	return v, true, nil
}

// TakeVisits uses up as many of the wanted visits as l has left, by one conditional put. It returns how many it took,
// and how many are used afterwards. After an error, some may be used all the same.
func (c *Catalog) TakeVisits(ctx context.Context, l *link.Link, wanted uint64) (taken, used uint64, err error) {
	known, err := table.GetOrZero(ctx, c.table, visitsAddress(l.ID()))
	if err != nil {
		return 0, 0, err
	}
	claim := rand.Uint64()
	_, _, err = table.Modify(ctx, c.table, known, func(item table.Item) (*table.Item, error) {
		v, isLive, err := c.visitsOf(item)
		if used = l.ImportedVisits + v.Used; err != nil || slices.Contains(v.Claims, claim) {
			return nil, err
		}
		if taken = min(wanted, l.MaxVisits-min(used, l.MaxVisits)); taken == 0 {
			return nil, nil
		}
		// This edge's link may be out of date, so a purge time that an edit has set stays.
		if !isLive {
			item.Purge = TimeToLive(l)
		}
		used += taken
		data, err := cbor.Marshal(visits{Used: v.Used + taken, Claims: append(v.Claims[max(len(v.Claims)-keptClaims, 0):], claim)})
		return &table.Item{Address: visitsAddress(l.ID()), Version: item.Version + 1, Purge: item.Purge, Data: data}, err
	})
	if err != nil {
		return 0, 0, err
	}
	return taken, used, nil
}

// Visits returns how many visits l has used.
func (c *Catalog) Visits(ctx context.Context, l *link.Link) (uint64, error) {
	_, used, err := c.TakeVisits(ctx, l, 0)
	return used, err
}

// endVisitsWith makes the count of l's visits end when l does. Like counts.Book.End, it doesn't leave the making of the
// item to an edge that may have an older purge time.
func (c *Catalog) endVisitsWith(ctx context.Context, l *link.Link) error {
	known, err := table.GetOrZero(ctx, c.table, visitsAddress(l.ID()))
	if err != nil || known.Version == 0 && l.MaxVisits == 0 {
		return err
	}
	_, _, err = table.Modify(ctx, c.table, known, func(item table.Item) (*table.Item, error) {
		next := table.Item{Address: visitsAddress(l.ID()), Version: item.Version + 1, Purge: TimeToLive(l), Data: item.Data}
		if l.Erased || item.Version == 0 {
			next.Data = emptyMap
		}
		if item.Version != 0 && next.Purge.Equal(item.Purge) && slices.Equal(next.Data, item.Data) {
			return nil, nil
		}
		return &next, nil
	})
	return err
}
