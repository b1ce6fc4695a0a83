package link

import (
	"context"
	"errors"
	"fmt"

	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/store"
)

// ErrTaken means that another link has the code.
var ErrTaken = errors.New("another link has this code")

// maxTries bounds a read-modify-write that keeps losing races. Each loss is another writer's progress.
const maxTries = 50

var errContended = errors.New("too many others are changing this link")

// Table keeps links in a store. Every procedure is safe to repeat and to run concurrently.
type Table struct {
	Store store.Store
	// URLKeys gives the key of a URL's item. Tests force collisions with a weak one. It is nil for a store that
	// finds a code with no index: URL items would double its writes, and never be read.
	URLKeys func(url string) (partition, sort [16]byte)
}

// NewTable returns the links of s.
func NewTable(s store.Store) *Table { return &Table{Store: s, URLKeys: shortcode.Keys} }

// Get reads the link with exactly this code, consistently, or returns store.ErrNotFound.
func (t *Table) Get(ctx context.Context, code string) (Link, error) {
	item, err := t.Store.Get(ctx, store.CodeKey(code))
	return fromItem(code, item), err
}

// GetIndexed reads a hash link from the index, which may lag by minutes: store.ErrNotFound proves nothing.
func (t *Table) GetIndexed(ctx context.Context, code string) (Link, error) {
	item, err := t.Store.ByCode(ctx, code)
	return fromItem(code, item), err
}

// Page is a part of a longer list. It may be short, even empty, before the last, whose Next is "".
type Page struct {
	Links []Link
	Next  string
}

// Owned lists an owner's links that are not deleted, newest first. It may lag.
func (t *Table) Owned(ctx context.Context, owner, cursor string, limit int) (Page, error) {
	page, err := t.Store.ByOwner(ctx, owner, cursor, limit)
	return linksOf(page), err
}

// Scan lists every link, in no particular order. The limit counts items, of which a link has one to three.
func (t *Table) Scan(ctx context.Context, cursor string, limit int) (Page, error) {
	page, err := t.Store.Scan(ctx, cursor, limit)
	return linksOf(page), err
}

func linksOf(items store.Page) Page {
	page := Page{Next: items.Next}
	for _, item := range items.Items {
		if item.Key.Sort == store.CodeSort {
			page.Links = append(page.Links, fromItem(item.Key.Partition, item))
		}
	}
	return page
}

// Update stores what change makes of the link with this code, as its next version. A change that leaves the
// link as it is stores nothing. If another writer gets in first, change is called again. With an error it returns
// the link if its code item is stored, and only its URL item is not.
func (t *Table) Update(ctx context.Context, code string, change func(*Link) error) (Link, error) {
	stored, err := t.Get(ctx, code)
	if err != nil {
		return Link{}, err
	}
	for range maxTries {
		next := stored
		if err := change(&next); err != nil {
			return Link{}, err
		}
		if next == stored {
			return stored, t.syncURLItem(ctx, stored)
		}
		next.Version = max(next.Version, stored.Version+1)
		existing, done, err := t.put(ctx, next.codeItem(), stored.Version)
		if err != nil {
			return Link{}, err
		}
		if done {
			return next, t.syncURLItem(ctx, next)
		}
		stored = fromItem(code, existing)
	}
	return Link{}, fmt.Errorf("update %s: %w", code, errContended)
}

// Restore stores l, with all its items, unless the table has that version or a later one. It returns ErrTaken
// if the code is another link's.
func (t *Table) Restore(ctx context.Context, l Link) (changed bool, err error) {
	var replaces uint64
	for range maxTries {
		existing, done, err := t.put(ctx, l.codeItem(), replaces)
		if err != nil {
			return false, err
		}
		stored := fromItem(l.Code, existing)
		switch {
		case done:
			return true, t.restoreOtherItems(ctx, l)
		case stored.Version != 0 && !sameLink(stored, l):
			return false, ErrTaken
		case stored.Version >= l.Version:
			return false, t.restoreOtherItems(ctx, stored)
		}
		replaces = stored.Version
	}
	return false, fmt.Errorf("restore %s: %w", l.Code, errContended)
}

func (t *Table) restoreOtherItems(ctx context.Context, l Link) error {
	if l.AnyCase {
		_, err := t.claimSpelling(ctx, l.Code)
		return err
	}
	return t.syncURLItem(ctx, l)
}

// put turns a failed condition into a result: the item that is there.
func (t *Table) put(ctx context.Context, item store.Item, replaces uint64) (existing store.Item, done bool, err error) {
	err = t.Store.Put(ctx, item, replaces)
	if conflict, ok := errors.AsType[*store.ConflictError](err); ok {
		return conflict.Existing, false, nil
	}
	return store.Item{}, err == nil, err
}
