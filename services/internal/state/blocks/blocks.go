// Package blocks keeps the blocks in the table, which is the truth. They are in the topic overrides too, so that every
// service learns of a change at once, and can start with either backend down.
package blocks

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// MaxInForce bounds the blocks that a redirect is checked against. A longer list belongs in the file.
	MaxInForce  = 10_000
	readsAtOnce = 16
	// refreshInterval is the longest that a change goes unseen while the log is down, or after its event was lost.
	refreshInterval = 10 * time.Second
)

// Register is a deployment's blocks. It tells the overrides of each that it reads or writes.
type Register struct {
	table table.Table
	known *overrides.Set
	alarm table.Alarm
	// seen has the version of each shelf that was last read.
	seen *[shelves]atomic.Uint64
}

// New returns the blocks of t.
func New(t table.Table, known *overrides.Set, alarm table.Alarm) Register {
	return Register{table: t, known: known, alarm: alarm, seen: new([shelves]atomic.Uint64)}
}

// In returns a Register like r that works on another table.
func (r Register) In(t table.Table) Register {
	r.table = t
	return r
}

func eventOf(b *event.Block) *event.Event { return &event.Event{Body: &event.Event_Block{Block: b}} }

// Message is the block's record in the topic overrides.
func Message(log *eventlog.Client, b *event.Block) eventlog.Message {
	return log.Message(eventlog.Overrides, "#block:"+b.Pattern, eventOf(b))
}

// Block puts a pattern in force. It returns the block as it is stored, and whether this call changed it.
func (r Register) Block(ctx context.Context, pattern, key string, now time.Time) (*event.Block, bool, error) {
	if err := r.Refresh(ctx); err != nil && !table.IsUnreadable(err) { // it only serves the count of blocks in force
		return nil, false, err
	}
	return r.change(ctx, pattern, func(old overrides.Block) (*event.Block, error) {
		switch {
		case old.InForce():
			return old.Block, nil
		case r.known.BlocksInForce() >= MaxInForce:
			return nil, link.Refuse(link.ErrConflict, "A deployment may have %d blocks. Lift some, or move hosts to the file of --blocklist.", MaxInForce)
		}
		return &event.Block{Pattern: pattern, Version: old.GetVersion() + 1, Key: key, CreatedMicros: now.UnixMicro()}, nil
	})
}

// Lift undoes Block, and returns as that does. Its error is table.ErrNotFound if the pattern was never blocked.
func (r Register) Lift(ctx context.Context, pattern string) (*event.Block, bool, error) {
	return r.change(ctx, pattern, func(old overrides.Block) (*event.Block, error) {
		switch {
		case old.Block == nil:
			return nil, table.ErrNotFound
		case old.Lifted:
			return old.Block, nil
		}
		return &event.Block{Pattern: pattern, Version: old.Version + 1, Lifted: true}, nil
	})
}

// Restore stores b unless the table has that version or a later one.
func (r Register) Restore(ctx context.Context, b overrides.Block) error {
	_, _, err := r.change(ctx, b.Pattern, func(overrides.Block) (*event.Block, error) { return b.Block, nil })
	return err
}

// change mends the damage that it meets, if the log has said what the blocks are. Damage must not stop a new block.
func (r Register) change(ctx context.Context, pattern string, change func(old overrides.Block) (*event.Block, error)) (*event.Block, bool, error) {
	next, put, err := r.tryChange(ctx, pattern, change)
	if !errors.Is(err, table.ErrUndecodable) || !r.known.Complete() {
		return next, put, err
	}
	if err := r.Mend(ctx); err != nil {
		return nil, false, err
	}
	return r.tryChange(ctx, pattern, change)
}

func (r Register) tryChange(ctx context.Context, pattern string, change func(old overrides.Block) (*event.Block, error)) (next *event.Block, put bool, err error) {
	index := shelfOf(pattern)
	known, err := table.GetOrZero(ctx, r.table, shelfAddress(index))
	if err != nil {
		return nil, false, err
	}
	_, put, err = table.Modify(ctx, r.table, known, func(item table.Item) (*table.Item, error) {
		stored, err := r.observe(index, item)
		if err != nil {
			return nil, err
		}
		// The log may know a later version than a table that was restored from a backup.
		if next, err = change(r.known.Block(pattern)); err != nil || next.Version <= stored[pattern].Version {
			return nil, err
		}
		data, err := stored.with(next)
		if err != nil {
			return nil, err
		}
		return &table.Item{Address: shelfAddress(index), Version: item.Version + 1, Data: data}, r.enrol(ctx, index, item.Version+1)
	})
	if err != nil {
		return nil, false, err
	}
	r.known.Apply(eventOf(next))
	return next, put, nil
}

// Refresh reads each shelf that has changed since it was last read. An unreadable one is an error, but doesn't keep the
// others from being read.
func (r Register) Refresh(ctx context.Context) (err error) {
	defer func() { r.alarm.Notice(err) }()
	item, err := table.GetOrZero(ctx, r.table, rollAddress)
	if err != nil {
		return fmt.Errorf("read the blocks: %w", err)
	}
	versions, err := rollOf(item)
	if err != nil {
		return err
	}
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for index, version := range versions {
		if version == r.seen[index].Load() {
			continue
		}
		reads.Go(func() error {
			item, err := table.GetOrZero(ctx, r.table, shelfAddress(index))
			if err == nil {
				_, err = r.observe(index, item)
			}
			return err
		})
	}
	return reads.Wait()
}

// Run refreshes until ctx ends. A failure is left to the next round: the log brings the same news, and the calls that
// need the table report its outage.
func (r Register) Run(ctx context.Context) { retry.Poll(ctx, refreshInterval, r.Refresh) }

func (r Register) observe(index int, item table.Item) (shelf, error) {
	stored, err := decodeShelf(item)
	if err != nil {
		return nil, err
	}
	for pattern, b := range stored {
		r.known.Apply(eventOf(&event.Block{Pattern: pattern, Version: b.Version, Lifted: b.Lifted, Key: b.Key, CreatedMicros: b.CreatedMicros}))
	}
	r.seen[index].Store(item.Version)
	return stored, nil
}
