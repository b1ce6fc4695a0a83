package clicks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
)

// maxHeldBytes of records, for each partition, bring a fold forward.
const maxHeldBytes = 4 << 20

// batch is the records of one partition that wait to be folded, without those that are counted already.
type batch struct {
	byLink map[string][]counts.Delta
	bytes  int
	// marks are the journal's with this batch's, and last are only this batch's.
	marks, last counts.Marks
	floor       int64
}

func newBatch(j *journal) *batch {
	return &batch{byLink: map[string][]counts.Delta{}, marks: maps.Clone(j.Marks), last: counts.Marks{}, floor: j.Floor}
}

// full also bounds the sources, for each of which the journal needs room.
func (b *batch) full() bool { return b.bytes >= maxHeldBytes || len(b.last) >= keptMarks }

func (b *batch) hold(record *event.Clicks, bytes int) {
	from := &counts.Origin{Source: record.Source, Sequence: record.Sequence, Counted: record.CountedMicros / 1e6}
	if !b.marks.Admit(*from, b.floor) {
		return
	}
	b.last[from.Source], b.bytes = b.marks[from.Source], b.bytes+bytes
	for i, code := range record.Codes {
		b.byLink[code] = append(b.byLink[code], counts.Delta{From: from, Visitor: record.Visitors[record.VisitorIndexes[i]], Clicks: record.Counts[i]})
	}
}

// newest is the Unix time of the newest record. An edge whose clock is ahead must not make all other marks look old.
func (b *batch) newest(now time.Time) (newest int64) {
	for _, mark := range b.last {
		newest = max(newest, mark.Counted)
	}
	return min(newest, now.Unix())
}

func decode(value []byte) (*event.Clicks, error) {
	e, err := event.Unmarshal(value)
	if err != nil {
		return nil, err
	}
	record := e.GetClicks()
	if record == nil || !isValid(record) {
		return nil, fmt.Errorf("%w: not a valid record of clicks", event.ErrCorrupt)
	}
	return record, nil
}

func isValid(r *event.Clicks) bool {
	return len(r.VisitorIndexes) == len(r.Codes) && len(r.Counts) == len(r.Codes) && r.CountedMicros > 0 &&
		!slices.ContainsFunc(r.Codes, func(code string) bool { return !link.ParseID(code).IsValid() }) &&
		!slices.ContainsFunc(r.VisitorIndexes, func(i uint32) bool { return int(i) >= len(r.Visitors) }) &&
		!slices.ContainsFunc(r.Visitors, func(v *event.Visitor) bool {
			return max(len(v.Browser), len(v.Device), len(v.System), len(v.ReferrerHost), len(v.Country)) > maxRefererBytes
		})
}
