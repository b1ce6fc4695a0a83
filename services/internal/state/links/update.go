package links

import (
	"context"
	"encoding/hex"
	"hash/maphash"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// Update stores what change makes of a link, as its next version. A change that leaves the link as it is stores
// nothing. If another writer gets in first, change is called again. Even with an error the outcome has a link if its
// code item is stored, and only its URL item is not.
func (c *Catalog) Update(ctx context.Context, id link.ID, change func(*link.Link) error) (outcome Outcome, err error) {
	done, err := c.turns.wait(ctx, id)
	if err != nil {
		return Outcome{}, err
	}
	defer done()
	known, err := c.table.Get(ctx, Address(id))
	if err != nil {
		return Outcome{}, err
	}
	_, outcome.New, err = table.Modify(ctx, c.table, known, func(item table.Item) (*table.Item, error) {
		if item.Version == 0 {
			return nil, table.ErrNotFound
		}
		stored, err := linkOf(id, item)
		if err != nil {
			return nil, err
		}
		outcome.Link = stored.Clone()
		if err := change(outcome.Link); err != nil || outcome.Link.Equal(stored) {
			return nil, err
		}
		outcome.Link.Version = max(outcome.Link.Version, stored.Version+1)
		return itemOf(outcome.Link), nil
	})
	if err != nil {
		return Outcome{}, err
	}
	outcome.URLItem, err = c.putURLItem(ctx, outcome.Link)
	return outcome, err
}

// SetTakenDown takes a link down or puts it back, and returns as Update does.
func (c *Catalog) SetTakenDown(ctx context.Context, id link.ID, down bool) (Outcome, error) {
	// The edges may know a later takedown than a table that was restored from a backup.
	known := c.overrides.Takedown(id).Version
	outcome, err := c.Update(ctx, id, func(l *link.Link) error {
		l.SetTakenDown(down, known)
		return nil
	})
	outcome.AboutTakedown = true
	return outcome, err
}

// Restore stores l, with all its items, unless the table has that version or a later one. Its error matches
// link.ErrConflict if the ID is another link's.
func (c *Catalog) Restore(ctx context.Context, l *link.Link) (outcome Outcome, err error) {
	_, outcome.New, err = table.Modify(ctx, c.table, table.Item{}, func(item table.Item) (_ *table.Item, err error) {
		switch outcome.Link, err = linkOf(l.ID(), item); {
		case err != nil:
			return nil, err
		case item.Version != 0 && !outcome.Link.SameAs(l):
			return nil, link.Draft{Link: l}.TakenBy(outcome.Link)
		case item.Version >= l.Version:
			return nil, nil
		}
		outcome.Link = l
		return itemOf(l), nil
	})
	if err == nil && l.AnyCase {
		_, err = c.claim(ctx, link.Draft{Link: l})
	}
	if err == nil {
		outcome.URLItem, err = c.putURLItem(ctx, outcome.Link)
	}
	return outcome, err
}

// putURLItem creates a hash link's URL item, or brings it up to l's version. A takedown creates it too, so that a slow
// writer can't put an item from before the takedown in the index.
func (c *Catalog) putURLItem(ctx context.Context, l *link.Link) (result URLItem, err error) {
	if c.URLHashes == nil || l.Named() {
		return result, nil
	}
	partition, sort := c.URLHashes(l.Url)
	item := &table.Item{
		Address: table.Address{Partition: hex.EncodeToString(partition[:]), Sort: hex.EncodeToString(sort[:])},
		Code:    l.Code, URL: l.Url, Created: link.Time(l.CreatedMicros), Version: l.Version,
		TakenDown: l.TakenDown, TakedownVersion: l.TakedownVersion,
	}
	_, _, err = table.Modify(ctx, c.table, table.Item{}, func(stored table.Item) (*table.Item, error) {
		if stored.Version != 0 {
			result = URLItem{OtherURL: stored.URL != l.Url, OtherCode: stored.URL == l.Url && stored.Code != l.Code}
		}
		if result != (URLItem{}) || stored.Version >= l.Version {
			return nil, nil
		}
		return item, nil
	})
	return result, err
}

// turns make a process's updates of one link wait for each other. If they raced, all but one would lose each round,
// and n updates would take n²/2 puts.
type turns struct {
	seed  maphash.Seed
	locks [1024]chan struct{}
}

func newTurns() *turns {
	t := &turns{seed: maphash.MakeSeed()}
	for i := range t.locks {
		t.locks[i] = make(chan struct{}, 1)
	}
	return t
}

func (t *turns) wait(ctx context.Context, id link.ID) (done func(), err error) {
	lock := t.locks[maphash.Comparable(t.seed, id)%uint64(len(t.locks))]
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
