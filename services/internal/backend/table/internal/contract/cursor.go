package contract

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// Everything is the list of a scan. Any other list is named by its owner.
const Everything = ""

// Position is the last item of a page. The next page starts after it, even if it has moved since.
type Position struct {
	Address table.Address
	Created time.Time // only in an owner's list
}

type cursorFields struct {
	Partition string `json:"p"`
	Sort      string `json:"s"`
	Created   int64  `json:"c"`
}

// Cursor encodes a position in a list.
//
// Its checksum catches a cursor that was altered or belongs to another list. It needs no secret: a cursor
// holds no owner, so the most that a forger gets is another place in the list that was asked for.
func Cursor(list string, at Position) string {
	fields, _ := json.Marshal(cursorFields{at.Address.Partition, at.Address.Sort, at.Created.UnixMicro()}) // cannot fail
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(fields, checksum(list, fields)))
}

// ParseCursor returns nil for the empty cursor, which is the start of the list, and table.ErrBadCursor for
// one that Cursor did not make for this list.
func ParseCursor(list, cursor string) (*Position, error) {
	if cursor == "" {
		return nil, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	var fields cursorFields
	if err != nil || len(raw) < crc32.Size || json.Unmarshal(raw[:len(raw)-crc32.Size], &fields) != nil {
		return nil, table.ErrBadCursor
	}
	at := Position{table.Address{Partition: fields.Partition, Sort: fields.Sort}, time.UnixMicro(fields.Created).UTC()}
	if !IsAddress(at.Address) || !isStorable(at.Created) || Cursor(list, at) != cursor {
		return nil, table.ErrBadCursor
	}
	return &at, nil
}

func checksum(list string, fields []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(list)), crc32.IEEETable, fields)
}

// Cursors gives a table its method CursorAfter.
type Cursors struct{}

// CursorAfter implements table.Table.
func (Cursors) CursorAfter(item table.Item) string {
	return Cursor(item.ListedFor, Position{item.Address, item.Created})
}
