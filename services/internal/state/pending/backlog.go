package pending

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// commandOverhead is the memory of a held command beyond its name and its value.
const commandOverhead = 192

// backlog is the pending commands of one partition. It holds the earliest for each ID: once that is stored,
// the ID is. At its bound it reads no further, so what it does hold has no gaps.
//
// It holds commands as the log has them. Every edge reads every command, and few are ever asked for, so one is decoded
// only then, or when its ID comes a second time.
type backlog struct {
	maxBytes int
	wanted   chan struct{} // tells the tail that a lookup waits

	mu       sync.Mutex
	commands map[string]command // by name
	queue    []held
	bytes    int
	loaded   bool              // the writer's offset is known
	readTo   eventlog.Position // every command below is held or stored
	changed  chan struct{}
}

type command struct {
	value []byte
	// offset is that of the record whose commit ends the need for it.
	offset int64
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
	return &backlog{maxBytes: maxBytes, wanted: make(chan struct{}, 1), commands: map[string]command{}, changed: make(chan struct{})}
}

func (b *backlog) full() bool { return b.bytes >= b.maxBytes }

// find returns the link that is held for name, or nil with an error if absence proves nothing.
func (b *backlog) find(name string) ([]byte, error) {
	b.mu.Lock()
	c, known := b.commands[name]
	complete := b.loaded && !b.full()
	b.mu.Unlock()
	if known {
		d, err := decode(name, c.value)
		if err == nil {
			return d.AppendTo(nil), nil
		}
		complete = complete && !errors.Is(err, event.ErrNewer)
	}
	if !complete {
		return nil, errIncomplete
	}
	return nil, nil
}

// decode's error matches event.ErrNewer, or else the command is no link of that name.
func decode(name string, value []byte) (link.Draft, error) {
	d, err := link.DecodeCommand(value)
	if err == nil && d.ID().String() != name {
		err = event.ErrCorrupt
	}
	return d, err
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
			b.forget(b.queue[last])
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
	name := string(record.Key)
	if earlier, known := b.commands[name]; known {
		first, err := decode(name, earlier.value)
		if !errors.Is(err, event.ErrCorrupt) {
			// A version above 1 is no command, but the link's later state.
			if later, laterErr := decode(name, record.Value); laterErr == nil && later.Version > 1 && (err != nil || later.Version > first.Version) {
				b.keep(name, command{record.Value, earlier.offset})
			}
			return
		}
		// The writer parks a corrupt one, so this one is pending until its own offset is committed.
	}
	b.keep(name, command{record.Value, record.Offset})
	b.queue = append(b.queue, held{name, record.Offset, record.Time})
	b.bytes += len(name) + commandOverhead
}

// keep copies the value, which would otherwise hold on to all that was fetched with it.
func (b *backlog) keep(name string, c command) {
	c.value = bytes.Clone(c.value)
	b.bytes += len(c.value) - len(b.commands[name].value)
	b.commands[name] = c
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
		b.forget(b.queue[0])
		b.queue = b.queue[1:]
	}
	if committed.Offset > b.readTo.Offset {
		b.moveTo(b.readTo.At(committed.Offset))
	}
}

func (b *backlog) forget(h held) {
	b.bytes -= len(h.name) + commandOverhead
	if c := b.commands[h.name]; c.offset == h.offset {
		b.bytes -= len(c.value)
		delete(b.commands, h.name)
	}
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
