package blocks

import (
	"context"
	"hash/crc32"
	"strconv"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// The blocks are too many for one item, and for a read each when a service starts. An index could list them, but it may
// lag. So they are kept on a fixed number of shelves, an item each, and one more item, the roll, has each shelf's
// version. The number of shelves, the choice among them and the CBOR's numbers are a stored format.
const (
	shelves = 64
	// A lifted block stays on its shelf, to outrank its older records. This bounds those too.
	maxShelfBytes = 280 << 10
)

var rollAddress = table.Address{Partition: "#blocks", Sort: "roll"}

func shelfOf(pattern string) int { return int(crc32.ChecksumIEEE([]byte(pattern)) % shelves) }

func shelfAddress(index int) table.Address {
	return table.Address{Partition: "#blocks:" + strconv.Itoa(index), Sort: "blocks"}
}

// shelf has blocks by their patterns.
type shelf map[string]shelved

type shelved struct {
	Version       uint64 `cbor:"1,keyasint"`
	Lifted        bool   `cbor:"2,keyasint,omitempty"`
	Key           string `cbor:"3,keyasint,omitempty"`
	CreatedMicros int64  `cbor:"4,keyasint,omitempty"`
}

func decodeShelf(item table.Item) (shelf, error) {
	s := shelf{}
	if item.Version == 0 {
		return s, nil
	}
	if err := cbor.Unmarshal(item.Data, &s); err != nil {
		return nil, table.Unreadable(item.Address, err)
	}
	return s, nil
}

// with adds b, and returns the shelf encoded. There is always room to lift a block, which makes it smaller.
func (s shelf) with(b *event.Block) ([]byte, error) {
	s[b.Pattern] = shelved{b.Version, b.Lifted, b.Key, b.CreatedMicros}
	data, err := cbor.Marshal(s)
	if len(data) > maxShelfBytes && !b.Lifted {
		return nil, link.Refuse(link.ErrConflict, "There is no room for this block, as too many have been made and lifted. Use the file of --blocklist.")
	}
	return data, err
}

func rollOf(item table.Item) (versions [shelves]uint64, err error) {
	if item.Version == 0 {
		return versions, nil
	}
	if err := cbor.Unmarshal(item.Data, &versions); err != nil {
		return versions, table.Unreadable(item.Address, err)
	}
	return versions, nil
}

// enrol puts a shelf's version on the roll before the shelf is stored, so that no stored version can be missed. If the
// shelf then isn't stored, each refresh only reads the old one again.
func (r Register) enrol(ctx context.Context, index int, version uint64) error {
	_, _, err := table.Modify(ctx, r.table, table.Item{}, func(item table.Item) (*table.Item, error) {
		versions, err := rollOf(item)
		if err != nil || versions[index] >= version {
			return nil, err
		}
		versions[index] = version
		data, err := cbor.Marshal(versions)
		return &table.Item{Address: rollAddress, Version: item.Version + 1, Data: data}, err
	})
	return err
}
