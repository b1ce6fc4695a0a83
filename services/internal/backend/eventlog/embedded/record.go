package embedded

import (
	"encoding/binary"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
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
	if len(stored) < headerSize || decodeInt(stored) == 0 || int64(binary.BigEndian.Uint32(stored[intSize:])) > int64(len(stored)-headerSize) {
		return eventlog.Record{}, fmt.Errorf("%w: the record at offset %d", boltfile.ErrDamaged, offset)
	}
	valueAt := headerSize + int(binary.BigEndian.Uint32(stored[intSize:]))
	return eventlog.Record{
		Offset: offset,
		Time:   time.Unix(0, decodeInt(stored)),
		Key:    stored[headerSize:valueAt:valueAt],
		Value:  stored[valueAt:len(stored):len(stored)],
	}, nil
}

// checkRun makes sure that a read from offset from up to end has skipped only what was trimmed. Offsets have no gaps,
// so any other gap is damage, and a reader that stepped over it would miss links.
func checkRun(bucket *bolt.Bucket, records []eventlog.Record, from, end int64) error {
	next := max(from, firstOffset(bucket, end))
	sound := len(records) > 0 || next >= end
	for i := range records {
		sound = sound && records[i].Offset == next+int64(i)
	}
	if !sound {
		return fmt.Errorf("%w: the records from offset %d", boltfile.ErrDamaged, next)
	}
	return nil
}
