package clicks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/links"
)

const (
	secondsADay = 24 * 60 * 60

	keptDays = 400
	// keptNames is well above what is shown, so that a newcomer has time to rise.
	keptNames = 100
	// A source's mark is kept for a day after its last record, and for this many sources.
	markSeconds = secondsADay
	keptMarks   = 2000
)

// Stats is a link's item of statistics, as CBOR. The numbers are the stored format: never change or reuse one.
type Stats struct {
	Total Clicks `cbor:"1,keyasint"`
	// Days are counted from the Unix epoch, in UTC.
	Days map[int64]Clicks `cbor:"2,keyasint,omitempty"`
	// These count people only, and leave out the unknown.
	Referrers Ranking `cbor:"3,keyasint,omitempty"`
	Browsers  Ranking `cbor:"4,keyasint,omitempty"`
	Devices   Ranking `cbor:"5,keyasint,omitempty"`
	Countries Ranking `cbor:"6,keyasint,omitempty"`

	// Marks say, for each source, what is counted already. They are in the item, so they change together with it.
	Marks map[uint64]mark `cbor:"7,keyasint,omitempty"`
	// Floor is the Unix time of the newest mark that was forgotten. What is as old and has no mark is dropped,
	// since it may have been counted.
	Floor int64 `cbor:"8,keyasint,omitempty"`
}

// Clicks are those of people and those of bots.
type Clicks struct {
	_            struct{} `cbor:",toarray"`
	People, Bots uint64
}

type mark struct {
	_        struct{} `cbor:",toarray"`
	Sequence uint64
	Counted  int64
}

// Ranking is clicks by name.
type Ranking map[string]uint64

// Top returns the n names with the most clicks, in that order.
func (r Ranking) Top(n int) []string {
	names := slices.SortedFunc(maps.Keys(r), func(a, b string) int { return cmp.Or(cmp.Compare(r[b], r[a]), cmp.Compare(a, b)) })
	return names[:min(n, len(names))]
}

func (r *Ranking) add(name string, clicks uint32) {
	if name == "" {
		return
	}
	if *r == nil {
		*r = Ranking{}
	}
	(*r)[name] += uint64(clicks)
}

func (r Ranking) trim() {
	if len(r) > keptNames {
		for _, name := range r.Top(len(r))[keptNames:] {
			delete(r, name)
		}
	}
}

// origin names a record of clicks.
type origin struct {
	source, sequence uint64
	counted          int64 // Unix seconds
}

// delta is one count of a record.
type delta struct {
	from    *origin
	visitor *event.Visitor
	clicks  uint32
}

// ErrUnreadable means that a link's item of statistics is damaged. The link's next click starts it anew.
var ErrUnreadable = errors.New("the link's statistics can't be read")

// Read returns a link's statistics, which are empty if it has had no click.
func Read(ctx context.Context, t table.Table, id link.ID) (Stats, error) {
	item, err := table.GetOrZero(ctx, t, links.ClicksAddress(id))
	if err != nil {
		return Stats{}, fmt.Errorf("read the clicks of %s: %w", id, err)
	}
	return statsOf(item)
}

func statsOf(item table.Item) (stats Stats, err error) {
	if item.Version != 0 && cbor.Unmarshal(item.Data, &stats) != nil {
		return Stats{}, ErrUnreadable
	}
	return stats, nil
}

// add reports whether any of deltas was new.
func (s *Stats) add(deltas []delta) (changed bool) {
	if s.Marks == nil {
		s.Marks = map[uint64]mark{}
	}
	if s.Days == nil {
		s.Days = map[int64]Clicks{}
	}
	var counting *origin
	for _, d := range deltas {
		if d.from != counting {
			last, known := s.Marks[d.from.source]
			if d.from.sequence <= last.Sequence || !known && d.from.counted <= s.Floor {
				continue
			}
			counting, changed = d.from, true
			s.Marks[d.from.source] = mark{Sequence: d.from.sequence, Counted: max(d.from.counted, last.Counted)}
		}
		s.count(d)
	}
	return changed
}

func (s *Stats) count(d delta) {
	day := s.Days[d.from.counted/secondsADay]
	if d.visitor.Bot {
		s.Total.Bots += uint64(d.clicks)
		day.Bots += uint64(d.clicks)
	} else {
		s.Total.People += uint64(d.clicks)
		day.People += uint64(d.clicks)
		s.Referrers.add(d.visitor.ReferrerHost, d.clicks)
		s.Browsers.add(d.visitor.Browser, d.clicks)
		s.Devices.add(d.visitor.Device, d.clicks)
		s.Countries.add(d.visitor.Country, d.clicks)
	}
	s.Days[d.from.counted/secondsADay] = day
}

func (s *Stats) trim() {
	for _, ranking := range []Ranking{s.Referrers, s.Browsers, s.Devices, s.Countries} {
		ranking.trim()
	}
	if extra := len(s.Days) - keptDays; extra > 0 {
		for _, day := range slices.Sorted(maps.Keys(s.Days))[:extra] {
			delete(s.Days, day)
		}
	}
	if len(s.Marks) < 2 {
		return
	}
	newestFirst := slices.SortedFunc(maps.Keys(s.Marks), func(a, b uint64) int { return cmp.Compare(s.Marks[b].Counted, s.Marks[a].Counted) })
	horizon := s.Marks[newestFirst[0]].Counted - markSeconds
	for i, source := range newestFirst {
		if counted := s.Marks[source].Counted; i >= keptMarks || counted < horizon {
			s.Floor = max(s.Floor, counted)
			delete(s.Marks, source)
		}
	}
}
