package link

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// AppendTo appends all of l in Protobuf's encoding. That fails only for text that is not UTF-8, which no table,
// event or checked request has.
func (l *Link) AppendTo(b []byte) []byte {
	b, err := proto.MarshalOptions{}.MarshalAppend(b, l.Message())
	if err != nil {
		panic(err)
	}
	return b
}

// Gist is what every redirect needs of a link.
type Gist struct {
	URL            []byte
	Version        uint64
	PurgeMicros    int64
	ExpiresMicros  int64
	Named, Deleted bool
}

// The numbers of those fields in schemas/events.proto.
const (
	urlField     = 2
	versionField = 4
	ownerField   = 8
	expiresField = 10
	deletedField = 11
	purgeField   = 16
)

// GistOf reads what AppendTo wrote. Unlike Protobuf's own decoder it allocates nothing: URL points into encoded.
func GistOf(encoded []byte) (g Gist) {
	for len(encoded) > 0 {
		field, kind, length := protowire.ConsumeField(encoded)
		if length < 0 {
			break
		}
		value := encoded[protowire.SizeTag(field):length]
		if encoded = encoded[length:]; kind == protowire.BytesType && field == urlField {
			g.URL, _ = protowire.ConsumeBytes(value)
		} else if field == ownerField {
			g.Named = true
		} else if kind == protowire.VarintType {
			switch number, _ := protowire.ConsumeVarint(value); field {
			case versionField:
				g.Version = number
			case expiresField:
				g.ExpiresMicros = int64(number)
			case purgeField:
				g.PurgeMicros = int64(number)
			case deletedField:
				g.Deleted = number != 0
			}
		}
	}
	return g
}
