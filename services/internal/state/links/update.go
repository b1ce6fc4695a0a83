package links

import (
	"context"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
)

// Update stores what change makes of a link, as its next version. A change that leaves the link as it is stores
// nothing. If another writer gets in first, change is called again. Even with an error the outcome has a link if its
// code item is stored, and only its other items are not.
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
		outcome.Link = stored.AsOf(c.now()).Clone()
		if err := change(outcome.Link); err != nil || outcome.Link.Equal(stored) {
			return nil, err
		}
		outcome.Link.Version = max(outcome.Link.Version, stored.Version+1)
		return c.prepare(ctx, stored, outcome.Link)
	})
	if err != nil {
		return Outcome{}, err
	}
	outcome.Link, outcome.Changed = outcome.Link.AsOf(c.now()), true
	return outcome, c.bringOtherItemsAlong(ctx, outcome.Link)
}

// SetTakenDown takes a link down or puts it back, and returns as Update does.
func (c *Catalog) SetTakenDown(ctx context.Context, id link.ID, down bool) (Outcome, error) {
	// The edges may know a later takedown than a table that was restored from a backup.
	known := c.overrides.Takedown(id).Version
	outcome, err := c.Update(ctx, id, func(l *link.Link) error {
		if l.Erased && !l.Named() && !down {
			return link.Refuse(link.ErrConflict, "This link has been erased, so it stays taken down.")
		}
		l.SetTakenDown(down, known)
		return nil
	})
	outcome.AboutTakedown = true
	return outcome, err
}

// Erase leaves only a link's tombstone, and returns as Update does. A hash link is taken down with it, since anyone
// could otherwise shorten its URL again.
func (c *Catalog) Erase(ctx context.Context, id link.ID, byAdmin bool) (Outcome, error) {
	known := c.overrides.Takedown(id)
	outcome, err := c.Update(ctx, id, func(l *link.Link) error {
		if !byAdmin && !l.Erased && (l.TakenDown || known.TakenDown && known.Version > l.TakedownVersion) {
			return link.Refuse(link.ErrForbidden, "This link has been taken down, so only an admin's key may erase it.")
		}
		if !l.Named() {
			l.SetTakenDown(true, known.Version)
		}
		l.Erase()
		return nil
	})
	outcome.AboutTakedown = outcome.Link != nil && !outcome.Link.Named()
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
		stored := outcome.Link
		outcome.Link = l
		return c.prepare(ctx, stored, l)
	})
	if err == nil && l.AnyCase {
		_, err = c.claim(ctx, link.Draft{Link: l})
	}
	if err == nil {
		outcome.Link = outcome.Link.AsOf(c.now())
		err = c.bringOtherItemsAlong(ctx, outcome.Link)
	}
	return outcome, err
}

// prepare does what must come before a link's code item is put, and returns that item. Stored may be nil.
func (c *Catalog) prepare(ctx context.Context, stored, next *link.Link) (*table.Item, error) {
	err := c.schedulePurge(ctx, next)
	// Once the code item is erased, nothing says where the URL item is.
	if err == nil && next.Erased && !next.Named() && stored != nil && stored.Url != "" {
		err = c.eraseURLItem(ctx, stored)
	}
	// Nor does anything say what its tags were. A purge leaves the totals alone, as DynamoDB's TTL must.
	if err == nil && next.Erased && stored != nil && !stored.AsOf(c.now()).Erased {
		err = counts.Unname(ctx, c.table, stored)
	}
	return itemOf(next.AsOf(c.now())), err
}

// bringOtherItemsAlong runs after each change, and after its repeat, so that one that stopped halfway is completed.
func (c *Catalog) bringOtherItemsAlong(ctx context.Context, l *link.Link) error {
	if _, err := c.putURLItem(ctx, l); err != nil {
		return err
	}
	if endMayHaveMoved := l.Erased || l.Owned() && l.Version > 1; !endMayHaveMoved {
		return nil
	}
	if err := c.endVisitsWith(ctx, l); err != nil {
		return err
	}
	return counts.OfLink(l.ID()).End(ctx, c.table, l.Erased, TimeToLive(l))
}
