package follow

import (
	"encoding/binary"
	"time"

	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// kind says what an entry is, and how far it can be trusted.
type kind byte

const (
	// noEntry is the kind of the zero entry.
	noEntry kind = iota
	hashLink
	// namedLink is as the table gave it.
	namedLink
	// announcedLink is a named link as a record of the log gave it. The record of a later version may have been lost,
	// so it is served only when the table can't be read.
	announcedLink
	// pendingLink is from a command, and is never cached: it may yet lose a collision.
	pendingLink
	// otherSpelling is no link. It says which alias a code matches in another letter case.
	otherSpelling
)

// entry is what the edge knows of an ID. Takedowns are in the overrides alone.
type entry struct {
	kind kind
	// freshUntil is when the table must be asked again, in Unix microseconds.
	freshUntil int64
	// body is the whole link, encoded, or the code of the alias.
	body []byte
}

const entryHeadSize = 9

func newEntry(k kind, l *link.Link, now time.Time) entry {
	e := entry{kind: k, freshUntil: now.Add(freshFor).UnixMicro(), body: l.AppendTo(nil)}
	// Once an owned link is purged it may be made again, with the same code and a low version.
	if l.Owned() && l.PurgeMicros != 0 {
		e.freshUntil = min(e.freshUntil, max(l.PurgeMicros, now.Add(time.Second).UnixMicro()))
	}
	return e
}

func (e entry) fresh(now time.Time) bool { return now.UnixMicro() < e.freshUntil }

// isLink reports whether the edge has seen a stored link under this very ID.
func (e entry) isLink() bool {
	return e.kind == hashLink || e.kind == namedLink || e.kind == announcedLink
}

// provesLink reports whether the table must have a link under this ID. One that is past its purge time may be gone.
func (e entry) provesLink(now time.Time) bool {
	if !e.isLink() {
		return false
	}
	purge := link.GistOf(e.body).PurgeMicros
	return purge == 0 || now.UnixMicro() < purge
}

func (e entry) version() uint64 {
	if !e.isLink() {
		return 0
	}
	return link.GistOf(e.body).Version
}

func (e entry) encode() []byte {
	b := binary.LittleEndian.AppendUint64(make([]byte, 0, entryHeadSize+len(e.body)), uint64(e.freshUntil))
	return append(append(b, byte(e.kind)), e.body...)
}

func decodeEntry(b []byte) entry {
	return entry{freshUntil: int64(binary.LittleEndian.Uint64(b)), kind: kind(b[8]), body: b[entryHeadSize:]}
}
