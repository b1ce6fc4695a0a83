package outbox

import (
	"context"
	"slices"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/state/audit"
)

// Change is the outbox's part in one write, which may take several tries. One goroutine uses it: it calls Note before
// each put, then Publish, and always Close.
type Change struct {
	// Entry is what the audit list gets, or nil.
	Entry *event.AuditEntry

	outbox  *Outbox
	tickets []*ticket
	audited bool
}

// Begin does no I/O. The entry may be nil.
func (o *Outbox) Begin(entry *event.AuditEntry) *Change { return &Change{Entry: entry, outbox: o} }

// Note stores an intent. On a nil Change it does nothing, which is for a writer that has another way not to forget.
func (c *Change) Note(ctx context.Context, intent *event.Intent) error {
	if c == nil {
		return nil
	}
	if !isAddition(intent) {
		intent.AuditEntry = c.Entry
	}
	t, err := c.outbox.note(ctx, intent)
	if err == nil {
		c.tickets = append(c.tickets, t)
	}
	return err
}

// Noted reports whether any put was tried.
func (c *Change) Noted() bool { return c != nil && len(c.tickets) > 0 }

// Publish is for a write that is stored. It records the entry, and reports whether the log has taken all the messages.
func (c *Change) Publish(ctx context.Context, messages ...eventlog.Message) (published bool) {
	c.audited = c.Entry == nil || c.outbox.putEntry(ctx, c.Entry)
	if c.Entry != nil {
		messages = append(slices.Clip(messages), audit.Message(c.outbox.log, c.Entry))
	}
	if len(messages) == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err := c.outbox.breakers.For(messages[0].To).Do(func() error { return c.outbox.log.Send(ctx, messages...) })
	if err != nil {
		c.outbox.unsent.keep(messages)
	}
	return err == nil
}

func (o *Outbox) putEntry(ctx context.Context, entry *event.AuditEntry) (stored bool) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err := o.trail.Put(ctx, entry)
	if err != nil {
		o.logger.Warn("cannot store an audit entry", "key", entry.Key, "action", entry.Action, "subject", entry.Subject, "error", err)
	}
	return err == nil
}

// Close marks the intents that done picks, and leaves the others to the relay. A nil function picks none.
func (c *Change) Close(ctx context.Context, done func(*event.Intent) bool) {
	for _, t := range c.tickets {
		isDone := done != nil && done(t.intent) && (c.audited || t.intent.AuditEntry == nil)
		if note := c.outbox.release(t, isDone); note != nil {
			ctx, cancel := context.WithTimeout(ctx, stepTimeout)
			_ = note.Save(ctx, c.outbox.table) // after a failure, the relay publishes its intents a second time
			cancel()
		}
	}
}

// Recovery is what is left to do of a write whose maker didn't finish.
type Recovery struct {
	// Settled is false while the table lacks the intent's version, so that the write may still be on its way.
	Settled bool
	// Made is false if that version is known to be a rival's.
	Made     bool
	Messages []eventlog.Message
}
