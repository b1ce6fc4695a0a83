package feed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

const (
	// A page that has got anywhere turns to no further partition after pageTime, or once it has read pageReadBytes.
	pageTime      = time.Second
	pageReadBytes = 8 << 20
	// partitionTimeout keeps a partition that hangs from using up the caller's time.
	partitionTimeout = 4 * time.Second
)

// Request asks for the events after a cursor.
type Request struct {
	From Cursor
	// A page has at most Limit events, and MaxBytes of them unless its first alone is larger.
	Limit, MaxBytes int
}

// Page is some events, as JSON. Those of one partition are in the log's order. Partitions take turns.
type Page struct {
	Events []json.RawMessage
	Next   Cursor
	// More is false if Next has passed all that the log had when the page was asked for.
	More bool
	// Oldest is when the oldest of the events was appended.
	Oldest time.Time
}

// Read returns a page at once, which is empty if there is nothing new. A partition that can't be read, or that has come
// to a record of a newer format, keeps its place while the others go on. It is an error only if no other has anything.
//
// The error is a *LostError if the log no longer has the cursor's place, and otherwise may match event.ErrNewer or
// link.ErrInvalid.
func (f *Feed) Read(ctx context.Context, r Request) (Page, error) { return f.read(ctx, r, nil) }

// Again reads the events of an earlier page from r.From once more, and no later ones. It shows what has been erased since.
func (f *Feed) Again(ctx context.Context, r Request, earlier Page) (Page, error) {
	r.Limit = min(r.Limit, len(earlier.Events))
	return f.read(ctx, r, earlier.Next.places)
}

// reading is the work on one page.
type reading struct {
	*Feed
	Request
	page Page
	// until, if it is set, has the places that the page must not pass.
	until []place
	// ends has a position for each partition that has no error in unknownEnds.
	ends        []eventlog.Position
	unknownEnds []error

	readBytes, pageBytes int
	moved, full          bool
}

func (f *Feed) read(ctx context.Context, request Request, until []place) (Page, error) {
	from := request.From
	if len(from.places) != len(f.partitions) {
		return Page{}, errBadCursor
	}
	r := &reading{Feed: f, Request: request, until: until}
	r.page = Page{Events: []json.RawMessage{}, Next: Cursor{slices.Clone(from.places), from.turn}}
	r.ends, r.unknownEnds = f.ends(ctx)
	var trouble error
	for step, began := 0, time.Now(); step < len(f.partitions); step++ {
		if r.full || r.moved && (r.readBytes >= pageReadBytes || time.Since(began) > pageTime) {
			break
		}
		i := (from.turn + step) % len(f.partitions)
		err := r.readPartition(ctx, i)
		if errors.Is(err, errLost) {
			return Page{}, f.lost(ctx, from, i)
		}
		trouble = cmp.Or(trouble, err)
	}
	if trouble != nil && !r.moved {
		return Page{}, trouble
	}
	for i, at := range r.page.Next.places {
		r.page.More = r.page.More || r.unknownEnds[i] != nil || !at.Reached(r.ends[i])
	}
	return r.page, nil
}

// readPartition adds what one read of the log gives, as far as there is room.
func (r *reading) readPartition(ctx context.Context, i int) error {
	if r.unknownEnds[i] != nil {
		return r.unknownEnds[i]
	}
	ctx, cancel := context.WithTimeout(ctx, partitionTimeout)
	defer cancel()
	p, at := r.partitions[i], &r.page.Next.places[i]
	if err := r.locate(ctx, p, at, r.ends[i]); err != nil || at.Reached(r.ends[i]) {
		return err
	}
	if r.until != nil && at.Offset >= r.until[i].touched() {
		return nil
	}
	records, next, err := r.fetch(ctx, p, *at)
	if err != nil {
		return err
	}
	for j, record := range records {
		if r.until != nil && record.Offset >= r.until[i].touched() {
			records, next = records[:j], next.At(record.Offset)
			break
		}
		r.readBytes += len(record.Value)
	}
	entries, after, newer := r.unpack(p, *at, records, next)
	if err := r.describe(ctx, p, entries); err != nil {
		return err
	}
	before := *at
	if *at = r.add(entries, *at, after); *at != before {
		r.moved, r.page.Next.turn = true, (i+1)%len(r.partitions)
	}
	if len(entries) > 0 && (r.page.Oldest.IsZero() || records[0].Time.Before(r.page.Oldest)) {
		r.page.Oldest = records[0].Time
	}
	return newer
}

// unpack returns as many of the records' events as the page has room for, and the place after them. It steps over a
// corrupt record, which no release will ever read, and stops with an error at one of a newer format.
func (r *reading) unpack(p eventlog.Partition, at place, records []eventlog.Record, next eventlog.Position) (entries []entry, _ place, _ error) {
	room := r.Limit - len(r.page.Events)
	for _, record := range records {
		all, err := decode(p.Topic, record)
		if errors.Is(err, event.ErrNewer) {
			return entries, at, err
		}
		if err != nil {
			r.warn.Do(func() {
				r.logger.Warn("the event feed steps over a corrupt record", "partition", p.String(), "offset", record.Offset, "error", err)
			})
		}
		taken := 0
		if record.Offset == at.Offset {
			taken = at.taken
		}
		passed := place{Position: at.At(record.Offset + 1), mark: markOf(at.Term, record)}
		for ; taken < len(all); taken++ {
			if len(entries) == room {
				return entries, at, nil
			}
			if at = passed; taken+1 < len(all) {
				at.Offset, at.taken = record.Offset, taken+1
			}
			all[taken].after = at
			entries = append(entries, all[taken])
		}
		at = passed
	}
	if next.Offset > at.Offset { // offsets may have gaps
		at = place{Position: next}
	}
	return entries, at, nil
}

// add puts entries on the page, and returns the place after those that fit: afterAll, if they all did.
func (r *reading) add(entries []entry, at, afterAll place) place {
	for i := range entries {
		encoded := entries[i].encode()
		if r.pageBytes += len(encoded) + len(","); r.pageBytes > r.MaxBytes && len(r.page.Events) > 0 {
			r.full = true
			return at
		}
		r.page.Events, at = append(r.page.Events, encoded), entries[i].after
	}
	r.full = len(r.page.Events) == r.Limit
	return afterAll
}
