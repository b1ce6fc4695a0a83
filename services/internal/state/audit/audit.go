// Package audit keeps the list of who did what. An entry only names things, and so holds nothing that the erasure of
// a link has to remove.
package audit

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	mathrand "math/rand/v2"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// Retention is how long an entry is kept.
	Retention = 400 * 24 * time.Hour
	// Entries are listed as if they were this owner's, which can be no one's name.
	listName = "#audit"
	// firstTry is the longest that a request waits for its entry.
	firstTry   = time.Second
	maxWaiting = 10_000
	sweepPage  = 100
	// unreadableAction marks the place of an entry that can't be read, so that the list doesn't pass for whole.
	unreadableAction = "unreadable"
)

// Entry is one thing that a key did. It is stored as CBOR, and the numbers are the stored format.
type Entry struct {
	Time time.Time `cbor:"-"`
	Key  string    `cbor:"1,keyasint"`
	// Action is a kind of thing and what was done to it, such as link.edited.
	Action string `cbor:"2,keyasint"`
	// Subject names the thing: a link's ID, a key's name, a host, a block's pattern or a webhook's ID.
	Subject string `cbor:"3,keyasint,omitempty"`
}

// Trail is a deployment's audit list.
type Trail struct {
	table    table.Table
	alarm    table.Alarm
	logger   *slog.Logger
	now      func() time.Time
	waiting  chan table.Item
	retrying *retry.Retrier
}

// New returns the list in t. Entries that the table refuses are written only while Run runs.
func New(t table.Table, alarm table.Alarm, logger *slog.Logger, retries *retry.Monitor, now func() time.Time) *Trail {
	return &Trail{table: t, alarm: alarm, logger: logger, now: now, waiting: make(chan table.Item, maxWaiting), retrying: retries.New("write the audit list")}
}

// In returns a Trail like t that works on another table.
func (t *Trail) In(other table.Table) *Trail {
	moved := *t
	moved.table = other
	return &moved
}

// Record adds an entry for something that has been done. It can't fail, since a takedown or a revocation must not
// depend on its entry. One that the table doesn't take goes to the process's log, and waits for Run.
func (t *Trail) Record(key, action, subject string) {
	now := t.now()
	data, _ := cbor.Marshal(Entry{Key: key, Action: action, Subject: subject}) // strings always encode
	item := table.Item{
		Address: table.Address{Partition: listName + ":" + rand.Text(), Sort: "audit"}, Version: 1, Created: now,
		ListedFor: table.ListName(listName, mathrand.IntN(table.Lists)), Purge: now.Add(Retention), Data: data,
	}
	ctx, cancel := context.WithTimeout(context.Background(), firstTry)
	defer cancel()
	_, _, err := table.PutNewer(ctx, t.table, item)
	if err == nil {
		return
	}
	select {
	case t.waiting <- item:
		t.logger.Warn("an audit entry is not stored yet", "key", key, "action", action, "subject", subject, "error", err)
	default:
		t.logger.Error("an audit entry is lost", "key", key, "action", action, "subject", subject, "error", err)
	}
}

// Run writes the entries that are waiting, until ctx ends.
func (t *Trail) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case item := <-t.waiting:
			_ = t.retrying.Do(ctx, func() error { // fails only once ctx has ended
				_, _, err := table.PutNewer(ctx, t.table, item)
				return err
			})
		}
	}
}

// List returns entries, newest first, and the cursor of the next page or "". It may lag.
func (t *Trail) List(ctx context.Context, cursor string, limit int) (entries []Entry, next string, err error) {
	page, err := table.Merged(ctx, t.table, listName, cursor, limit)
	for _, item := range page.Items {
		if t.now().Sub(item.Created) > Retention {
			return entries, "", nil
		}
		entry := Entry{Time: item.Created}
		if err := cbor.Unmarshal(item.Data, &entry); err != nil {
			t.alarm.Notice(cmp.Or(item.Unreadable, table.Unreadable(item.Address, err)))
			entry = Entry{Time: item.Created, Action: unreadableAction}
		}
		entries = append(entries, entry)
	}
	return entries, page.Next, err
}

// Sweep deletes the entries that are past their retention, of one share out of shares. A table with a TTL does that
// by itself, but only within some days.
func (t *Trail) Sweep(ctx context.Context, share, shares int) error {
	for list := share; list < table.Lists; list += shares {
		// A list has the newest first, so the old entries are those after one that would stand at the limit.
		limit := table.Item{Address: table.Address{Partition: listName, Sort: "audit"}, ListedFor: table.ListName(listName, list), Created: t.now().Add(-Retention)}
		for cursor := t.table.CursorAfter(limit); cursor != ""; {
			page, err := t.table.ByOwner(ctx, limit.ListedFor, cursor, sweepPage)
			for i := 0; err == nil && i < len(page.Items); i++ {
				if item := page.Items[i]; !t.alarm.Notice(item.Unreadable) {
					err = t.table.Delete(ctx, item.Address, item.Version)
				}
			}
			if err != nil {
				return err
			}
			cursor = page.Next
		}
	}
	return nil
}
