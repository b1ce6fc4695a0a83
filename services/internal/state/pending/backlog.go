package pending

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// commandOverhead is the memory of a held command beyond its name and its link.
const commandOverhead = 192

// backlog is the pending commands of one partition. It holds the earliest for each ID: once that is stored,
// the ID is. At its bound it reads no further, so what it does hold has no gaps.
type backlog struct {
	maxBytes int
	wanted   chan struct{} // tells the tail that a lookup waits

	mu      sync.Mutex
	links   map[string][]byte // encoded, by name; nil for a command of a newer format
	queue   []held
	bytes   int
	loaded  bool              // the writer's offset is known
	readTo  eventlog.Position // every command below is held or stored
	changed chan struct{}
}

type held struct {
	name     string
	offset   int64
	appended time.Time
}

type backlogStats struct {
	commands, bytes, full int
	age                   time.Duration
}

func newBacklog(maxBytes int) *backlog {
	return &backlog{maxBytes: maxBytes, wanted: make(chan struct{}, 1), links: map[string][]byte{}, changed: make(chan struct{})}
}

func (b *backlog) full() bool { return b.bytes >= b.maxBytes }

// find returns the link that is held for name, or nil with an error if absence proves nothing.
func (b *backlog) find(name string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	encoded, known := b.links[name]
	if encoded == nil && (known || !b.loaded || b.full()) {
		return nil, errIncomplete
	}
	return encoded, nil
}

// await returns nil once every command below end is held or stored.
func (b *backlog) await(ctx context.Context, end eventlog.Position) error {
	for {
		b.mu.Lock()
		reached, full, changed := b.readTo.Reached(end), b.full(), b.changed
		b.mu.Unlock()
		if reached {
			return nil
		}
		if full {
			return errIncomplete
		}
		select {
		case b.wanted <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// next returns where the tail reads on, and whether there is room to.
func (b *backlog) next() (from eventlog.Position, room bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.readTo, !b.full()
}

// add takes in the result of a read, as far as there is room.
func (b *backlog) add(from eventlog.Position, records []eventlog.Record, next eventlog.Position) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !next.Reached(from) {
		// The log has moved the reader. What is held from its new place on is lost, and others may have those offsets.
		for last := len(b.queue) - 1; last >= 0 && b.queue[last].offset >= next.Offset; last-- {
			b.forget(b.queue[last].name)
			b.queue = b.queue[:last]
		}
		b.moveTo(next)
		return
	}
	for i := range records {
		if b.full() {
			next.Offset = records[i].Offset
			break
		}
		if records[i].Offset >= b.readTo.Offset {
			b.hold(&records[i])
		}
	}
	if next.Offset > b.readTo.Offset {
		b.moveTo(next)
	}
}

func (b *backlog) hold(record *eventlog.Record) {
	var name string
	var encoded []byte
	var version uint64
	switch d, err := link.DecodeCommand(record.Value); {
	case err == nil:
		name, encoded, version = d.ID().String(), d.AppendTo(nil), d.Version
	case errors.Is(err, event.ErrNewer):
		name = string(record.Key)
	default:
		return // the writer parks it
	}
	switch earlier, known := b.links[name]; {
	case !known:
		b.links[name] = encoded
		b.queue = append(b.queue, held{name, record.Offset, record.Time})
		b.bytes += len(name) + len(encoded) + commandOverhead
	case version > 1 && version > link.GistOf(earlier).Version: // no command, but the link's later state
		b.links[name] = encoded
		b.bytes += len(encoded) - len(earlier)
	}
}

// prune drops the commands that the writer has committed. A position of another term says nothing about them: the
// writer commits again once it is in this one.
func (b *backlog) prune(committed eventlog.Position) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.loaded {
		b.loaded = true
		b.moveTo(committed)
	}
	if committed.Term != b.readTo.Term && committed.Term != (eventlog.Term{}) {
		return
	}
	for len(b.queue) > 0 && b.queue[0].offset < committed.Offset {
		b.forget(b.queue[0].name)
		b.queue = b.queue[1:]
	}
	if committed.Offset > b.readTo.Offset {
		b.moveTo(b.readTo.At(committed.Offset))
	}
}

func (b *backlog) forget(name string) {
	b.bytes -= len(name) + len(b.links[name]) + commandOverhead
	delete(b.links, name)
}

func (b *backlog) moveTo(position eventlog.Position) {
	b.readTo = position
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *backlog) stats() backlogStats {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := backlogStats{commands: len(b.queue), bytes: b.bytes}
	if b.full() {
		s.full = 1
	}
	if len(b.queue) > 0 {
		s.age = max(time.Since(b.queue[0].appended), 0)
	}
	return s
}
