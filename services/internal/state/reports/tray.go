package reports

import (
	"context"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// Anyone may report, so the queue is a fixed number of items, its trays, each with room for a few links. That bounds it
// exactly, across all edges, with no counter to keep in step. The number of trays and the choice among them are a
// stored format.
const (
	trays       = 128
	casesInTray = 16
	// prefix starts the partition key of every tray, so that a follow edge's IAM policy can let it write those.
	prefix = "#reports:"
)

// tray has cases by link.ID.String.
type tray map[string]Case

func trayOf(id link.ID) int { return int(crc32.ChecksumIEEE([]byte(id.String())) % trays) }

func trayAddress(index int) table.Address {
	return table.Address{Partition: prefix + strconv.Itoa(index), Sort: "reports"}
}

func decodeTray(item table.Item) (tray, error) {
	cases := tray{}
	if item.Version == 0 {
		return cases, nil
	}
	if err := cbor.Unmarshal(item.Data, &cases); err != nil {
		return nil, table.Unreadable(item.Address, err)
	}
	for name, c := range cases {
		if len(c.Reports) == 0 {
			return nil, table.Unreadable(item.Address, fmt.Errorf("%s has no report", name))
		}
		c.ID = link.ParseID(name)
		cases[name] = c
	}
	return cases, nil
}

// change stores a tray if change says that it has changed it. A damaged tray starts anew, since it would otherwise
// refuse the reports, takedowns and erasures of all the links that share it.
func (q Queue) change(ctx context.Context, index int, change func(tray) (bool, error)) error {
	known, err := table.GetToReplace(ctx, q.Table, trayAddress(index))
	if err != nil {
		return err
	}
	_, _, err = table.Modify(ctx, q.Table, known, func(item table.Item) (*table.Item, error) {
		cases, err := decodeTray(item)
		damaged := q.Alarm.Notice(err)
		if damaged {
			cases = tray{}
		}
		if changed, err := change(cases); err != nil || !changed && !damaged {
			return nil, err
		}
		data, err := cbor.Marshal(cases)
		return &table.Item{Address: trayAddress(index), Version: item.Version + 1, Data: data}, err
	})
	return err
}

// IsTray reports whether an item holds reports.
func IsTray(address table.Address) bool { return strings.HasPrefix(address.Partition, prefix) }

// Censor returns a tray without the reports about links that are erased or purged. Stored returns nil for no link.
func Censor(item table.Item, stored func(link.ID) (*link.Link, error), now time.Time) (table.Item, error) {
	cases, err := decodeTray(item)
	if err != nil {
		return item, err
	}
	for name, c := range cases {
		l, err := stored(c.ID)
		if err != nil {
			return item, err
		}
		if c.Ended(l, now) {
			delete(cases, name)
		}
	}
	item.Data, err = cbor.Marshal(cases)
	return item, err
}
