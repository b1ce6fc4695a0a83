// Package link is the model of a link, and the procedures that keep links in the table.
package link

import (
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/store"
)

// Link is the whole state of a code. For one code, the highest Version is the truth.
type Link struct {
	Code    string
	URL     string
	Created time.Time
	Version uint64

	TakenDown bool
	// TakedownVersion is the Version at which TakenDown last changed, or 0.
	TakedownVersion uint64
	ImportedClicks  uint64

	// Owner is set for a named link, which alone has the fields below.
	Owner   string
	Title   string
	Expires time.Time
	Deleted bool
	// AnyCase makes the code match in any letter case.
	AnyCase bool
}

// Named tells a named link from a hash link.
func (l Link) Named() bool { return l.Owner != "" }

// sameLink reports whether two states of one code are of one link, not of two that claim the code.
func sameLink(a, b Link) bool {
	if a.Named() || b.Named() {
		return a.Owner == b.Owner && a.Created.Equal(b.Created)
	}
	return a.URL == b.URL
}

// Event is the link's record in the topic links.
func (l Link) Event() *event.Event {
	return &event.Event{Body: &event.Event_Link{Link: &event.Link{
		Code: l.Code, Url: l.URL, CreatedMicros: toMicros(l.Created), Version: l.Version,
		TakenDown: l.TakenDown, TakedownVersion: l.TakedownVersion, ImportedClicks: l.ImportedClicks,
		Owner: l.Owner, Title: l.Title, ExpiresMicros: toMicros(l.Expires), Deleted: l.Deleted, AnyCase: l.AnyCase,
	}}}
}

// TakedownEvent is the record of the link's latest takedown, or its reversal, in the topic overrides.
func (l Link) TakedownEvent() *event.Event {
	return &event.Event{Body: &event.Event_Takedown{Takedown: &event.Takedown{
		Code: l.Code, Version: l.TakedownVersion, TakenDown: l.TakenDown,
	}}}
}

func fromEvent(e *event.Link) Link {
	return Link{
		Code: e.Code, URL: e.Url, Created: fromMicros(e.CreatedMicros), Version: e.Version,
		TakenDown: e.TakenDown, TakedownVersion: e.TakedownVersion, ImportedClicks: e.ImportedClicks,
		Owner: e.Owner, Title: e.Title, Expires: fromMicros(e.ExpiresMicros), Deleted: e.Deleted, AnyCase: e.AnyCase,
	}
}

func (l Link) codeItem() store.Item {
	item := store.Item{
		Key: store.CodeKey(l.Code), URL: l.URL, Created: l.Created, Version: l.Version,
		TakenDown: l.TakenDown, TakedownVersion: l.TakedownVersion, ImportedClicks: l.ImportedClicks,
		Owner: l.Owner, Title: l.Title, Expires: l.Expires, Deleted: l.Deleted, AnyCase: l.AnyCase,
	}
	if !l.Deleted {
		item.ListedFor = l.Owner
	}
	return item
}

func fromItem(code string, item store.Item) Link {
	return Link{
		Code: code, URL: item.URL, Created: item.Created, Version: item.Version,
		TakenDown: item.TakenDown, TakedownVersion: item.TakedownVersion, ImportedClicks: item.ImportedClicks,
		Owner: item.Owner, Title: item.Title, Expires: item.Expires, Deleted: item.Deleted, AnyCase: item.AnyCase,
	}
}

// Now is the present, as exact as the table keeps it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func toMicros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicros(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
