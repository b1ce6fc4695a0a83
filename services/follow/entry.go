package follow

import (
	"encoding/binary"
	"time"

	"github.com/shortline-dev/shortline/services/internal/link"
)

type flags byte

const (
	named flags = 1 << iota
	deleted
	anyCase
	// otherSpelling marks an entry that is no link: its url is the code of an alias that matches this one.
	otherSpelling
	// fromReplay marks a named link that the table hasn't confirmed.
	fromReplay
	// unverified marks a link from a pending command, which is never cached.
	unverified
)

// entry is what a redirect needs to know of a link. Takedowns are in the overrides alone. Times are Unix
// microseconds.
type entry struct {
	freshUntil int64
	expires    int64
	version    uint64
	flags      flags
	url        []byte
}

const entryHeadSize = 25

func entryOf(l link.Link, freshUntil time.Time) entry {
	e := entry{freshUntil: freshUntil.UnixMicro(), version: l.Version, url: []byte(l.URL)}
	if !l.Expires.IsZero() {
		e.expires = l.Expires.UnixMicro()
	}
	if l.Named() {
		e.flags |= named
	}
	if l.Deleted {
		e.flags |= deleted
	}
	if l.AnyCase {
		e.flags |= anyCase
	}
	return e
}

func (e entry) fresh(now time.Time) bool { return now.UnixMicro() < e.freshUntil }

func (e entry) encode() []byte {
	b := make([]byte, 0, entryHeadSize+len(e.url))
	b = binary.LittleEndian.AppendUint64(b, uint64(e.freshUntil))
	b = binary.LittleEndian.AppendUint64(b, uint64(e.expires))
	b = binary.LittleEndian.AppendUint64(b, e.version)
	return append(append(b, byte(e.flags)), e.url...)
}

func decodeEntry(b []byte) entry {
	return entry{
		freshUntil: int64(binary.LittleEndian.Uint64(b)), expires: int64(binary.LittleEndian.Uint64(b[8:])),
		version: binary.LittleEndian.Uint64(b[16:]), flags: flags(b[24]), url: b[entryHeadSize:],
	}
}
