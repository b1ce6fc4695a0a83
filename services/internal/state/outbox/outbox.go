// Package outbox makes sure that what the table has, the log gets, whichever process dies.
//
// Whoever is about to write first notes its intent in the table. It then writes, publishes, and marks the intent as
// done. The writer's relay publishes the stored state of whatever stays open, and deletes old notes. A service that the
// log doesn't reach learns of changes by polling the notes.
package outbox

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/state/audit"
	"github.com/shortline-dev/shortline/services/internal/tool/batch"
	"github.com/shortline-dev/shortline/services/internal/tool/breaker"
)

// The times by which makers, the relay and those who poll keep out of each other's way.
const (
	// stepTimeout is how long a request waits for each step after its write. The relay makes up for one that fails.
	stepTimeout = time.Second
	// RelayAfter is the age at which the relay takes an open intent over.
	RelayAfter = 2 * time.Second
	// PollOverlap is how far a poll reaches back behind the one before. It covers the time from a note to its write,
	// which no request lets pass 8 s, and the difference between two machines' clocks.
	PollOverlap = 30 * time.Second
	// LongestPollGap is the longest time between two polls in which no note can be missed.
	LongestPollGap = time.Minute
	// KeepDone is how long a note of Changes stays when it is done.
	KeepDone = LongestPollGap + 2*PollOverlap
	// KeepOpen is how long the relay waits for a write that may still be on its way. AWS refuses a request whose
	// signature is more than 15 minutes old.
	KeepOpen = time.Hour
)

// A note is far below the largest item, and the waiting ones take 4 MB at most.
const noteBytes, waitingNotes = 64 << 10, 64

// Outbox is safe for concurrent use. The intents of concurrent writes share a note.
type Outbox struct {
	table    table.Table
	log      *eventlog.Client
	trail    audit.Trail
	logger   *slog.Logger
	breakers *breaker.Group
	queues   map[Queue]*batch.Queue[*ticket]
	unsent   unsent

	// mu guards the fields of tickets and open notes.
	mu sync.Mutex
}

// ticket is a maker's hold on one intent.
type ticket struct {
	intent   *event.Intent
	note     *openNote // nil until the intent is in one
	released bool
}

// openNote is saved again by the last of its makers to finish.
type openNote struct {
	*Note
	held    int
	anyDone bool
}

// New returns the outbox in the trail's table.
func New(trail audit.Trail, log *eventlog.Client, logger *slog.Logger) *Outbox {
	o := &Outbox{
		table: trail.Table, log: log, trail: trail, logger: logger,
		breakers: breaker.NewGroup(logger, "publish a change"),
		queues:   map[Queue]*batch.Queue[*ticket]{},
		unsent:   newUnsent(),
	}
	for _, queue := range []Queue{Changes, Additions} {
		write := func(tickets []*ticket) error { return o.write(queue, tickets) }
		o.queues[queue] = batch.New(batch.Limits{Batch: noteBytes, Batches: waitingNotes}, write)
	}
	return o
}

// note returns once the intent is stored.
func (o *Outbox) note(ctx context.Context, intent *event.Intent) (*ticket, error) {
	t := &ticket{intent: intent}
	if err := o.queues[QueueOf(intent)].Do(ctx, t, proto.Size(intent)); err != nil {
		o.release(t, true) // no write follows
		return nil, err
	}
	return t, nil
}

func (o *Outbox) write(queue Queue, tickets []*ticket) error {
	const timeout = 5 * time.Second
	note := newNote(Shard{queue, rand.IntN(shards)}, o.trail.Now())
	open := &openNote{Note: &Note{Time: note.Time, address: note.address, version: 1}}
	o.mu.Lock()
	for _, t := range tickets {
		if !t.released {
			t.note = open
			open.held++
			open.Intents = append(open.Intents, t.intent)
			// A maker that stops waiting marks its intent while this copy is being encoded.
			note.Intents = append(note.Intents, proto.CloneOf(t.intent))
		}
	}
	o.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return note.Save(ctx, o.table)
}

// release gives a ticket up. It returns the ticket's note if that is now the caller's to save.
func (o *Outbox) release(t *ticket, done bool) *Note {
	o.mu.Lock()
	defer o.mu.Unlock()
	t.released = true
	if t.note == nil {
		return nil
	}
	if done {
		MarkDone(t.intent)
		t.note.anyDone = true
	}
	t.note.held--
	if t.note.held > 0 || !t.note.anyDone {
		return nil
	}
	return t.note.Note
}
