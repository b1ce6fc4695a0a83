package embedded

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/internal/contract"
)

// record is an item less its key. A stored value is one byte of its format, then the record in CBOR.
// The numbers are the stored format: never change or reuse one.
type record struct {
	Version         uint64 `cbor:"1,keyasint"`
	Created         uint64 `cbor:"2,keyasint,omitempty"`
	Code            string `cbor:"3,keyasint,omitempty"`
	ListedFor       string `cbor:"4,keyasint,omitempty"`
	URL             string `cbor:"5,keyasint,omitempty"`
	TakenDown       bool   `cbor:"6,keyasint,omitempty"`
	TakedownVersion uint64 `cbor:"7,keyasint,omitempty"`
	ImportedClicks  uint64 `cbor:"8,keyasint,omitempty"`
	Owner           string `cbor:"9,keyasint,omitempty"`
	Title           string `cbor:"10,keyasint,omitempty"`
	Expires         uint64 `cbor:"11,keyasint,omitempty"`
	Deleted         bool   `cbor:"12,keyasint,omitempty"`
	AnyCase         bool   `cbor:"13,keyasint,omitempty"`
	Data            []byte `cbor:"14,keyasint,omitempty"`
}

var errDamaged = boltfile.ErrDamaged

// decoding takes a field that it doesn't know for damage, since a new field comes with a new format.
var decoding, _ = cbor.DecOptions{ExtraReturnErrors: cbor.ExtraDecErrorUnknownField}.DecMode()

// isSoundKey tells a key from one that is zeroed in any part, as Put takes none with a zero byte.
func isSoundKey(key []byte) bool { return len(key) > 0 && bytes.IndexByte(key, 0) < 0 }

func encodeItem(item table.Item) ([]byte, error) {
	body, err := cbor.Marshal(&record{
		Version: item.Version, Created: toMicros(item.Created), Code: item.Code, ListedFor: item.ListedFor,
		URL: item.URL, TakenDown: item.TakenDown, TakedownVersion: item.TakedownVersion,
		ImportedClicks: item.ImportedClicks, Owner: item.Owner, Title: item.Title, Expires: toMicros(item.Expires),
		Deleted: item.Deleted, AnyCase: item.AnyCase, Data: item.Data,
	})
	return append([]byte{byte(max(item.Format, 1))}, body...), err
}

// decodeItem copies out of key and value, which last only as long as their transaction. With table.ErrNewer it returns a
// stand-in. Any other error means that the file is damaged, and not just this item.
func decodeItem(key, value []byte) (table.Item, error) {
	length, n := binary.Uvarint(key)
	if n <= 0 || length > uint64(len(key)-n) || !isSoundKey(key) || len(value) == 0 || value[0] == 0 {
		return table.Item{}, errDamaged
	}
	parts := string(key[n:])
	address := table.Address{Partition: parts[:length], Sort: parts[length:]}
	if err := contract.CheckFormat(int(value[0])); err != nil {
		err = table.Unreadable(address, err)
		return table.Item{Address: address, Unreadable: err}, err
	}
	var r record
	if err := decoding.Unmarshal(value[1:], &r); err != nil {
		return table.Item{}, fmt.Errorf("%w: %w", errDamaged, err)
	}
	// With no version it would pass for absent. A canonical URL has no zero byte.
	if r.Version == 0 || strings.Contains(r.URL, "\x00") {
		return table.Item{}, errDamaged
	}
	return table.Item{
		Address: address, Format: contract.ItemFormat(int(value[0])), Version: r.Version, Created: fromMicros(r.Created), Code: r.Code, ListedFor: r.ListedFor,
		URL: r.URL, TakenDown: r.TakenDown, TakedownVersion: r.TakedownVersion,
		ImportedClicks: r.ImportedClicks, Owner: r.Owner, Title: r.Title, Expires: fromMicros(r.Expires),
		Deleted: r.Deleted, AnyCase: r.AnyCase, Data: r.Data,
	}, nil
}

// Times are microseconds since the zero Time, so that it alone is left out, and all of them sort as bytes.
func toMicros(t time.Time) uint64 { return uint64(t.UnixMicro() - time.Time{}.UnixMicro()) }

func fromMicros(micros uint64) time.Time {
	return time.UnixMicro(int64(micros) + time.Time{}.UnixMicro()).UTC()
}

// itemKey starts with a length, which also keeps code items on other pages than URL items: redirects read
// only the former.
func itemKey(key table.Address) []byte {
	b := make([]byte, 0, binary.MaxVarintLen16+len(key.Partition)+len(key.Sort))
	return append(appendSized(b, key.Partition), key.Sort...)
}

func ownerPrefix(owner string) []byte { return appendSized(nil, owner) }

const timeBytes = 8

// ownerKey is the owner's prefix, the time inverted so that the newest sorts first, and the item's key.
func ownerKey(owner string, created time.Time, key table.Address) []byte {
	return append(binary.BigEndian.AppendUint64(ownerPrefix(owner), ^toMicros(created)), itemKey(key)...)
}

// listedKey returns the item's key in an ownerKey.
func listedKey(listing []byte) []byte {
	length, n := binary.Uvarint(listing)
	return listing[n+int(length)+timeBytes:]
}

// listedTime returns the time in an ownerKey.
func listedTime(listing []byte) time.Time {
	return fromMicros(^binary.BigEndian.Uint64(listing[len(listing)-len(listedKey(listing))-timeBytes:]))
}

func appendSized(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}
