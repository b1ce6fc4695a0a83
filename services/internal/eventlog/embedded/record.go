package embedded

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

// A stored record is its time in Unix nanoseconds (8 bytes), the key's length (4 bytes), the key and the value.
const headerSize = intSize + 4

func appendRecord(to []byte, nanos int64, key, value []byte) []byte {
	to = binary.BigEndian.AppendUint64(to, uint64(nanos))
	to = binary.BigEndian.AppendUint32(to, uint32(len(key)))
	return append(append(to, key...), value...)
}

// decodeRecord returns a record that points into stored.
func decodeRecord(offset int64, stored []byte) (eventlog.Record, error) {
	if len(stored) < headerSize || int64(binary.BigEndian.Uint32(stored[intSize:])) > int64(len(stored)-headerSize) {
		return eventlog.Record{}, fmt.Errorf("the record at offset %d is corrupt", offset)
	}
	valueAt := headerSize + int(binary.BigEndian.Uint32(stored[intSize:]))
	return eventlog.Record{
		Offset: offset,
		Time:   time.Unix(0, decodeInt(stored)),
		Key:    stored[headerSize:valueAt:valueAt],
		Value:  stored[valueAt:len(stored):len(stored)],
	}, nil
}
