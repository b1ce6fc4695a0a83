package tags

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/model/stats"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
)

const (
	// MaxPage is the most tags on a page. Each usually costs two reads.
	MaxPage     = 100
	readsAtOnce = 16
)

// Tag is a name that some link carries, and the clicks that it has had.
type Tag struct {
	Name   string
	Clicks stats.Clicks
}

// Links reads a link, or returns table.ErrNotFound.
type Links interface {
	Get(context.Context, link.ID) (*link.Link, error)
}

// List returns a page of an owner's tags, the newest first, and the next page's cursor. It may lag, and a page may be
// short, even empty, before the last.
func List(ctx context.Context, t table.Table, links Links, owner, cursor string, limit int) ([]Tag, string, error) {
	page, err := t.ByOwner(ctx, listOf(owner), cursor, min(limit, MaxPage))
	if err != nil {
		return nil, "", err
	}
	tags := make([]Tag, len(page.Items))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for i, item := range page.Items {
		reads.Go(func() (err error) {
			if tags[i].Name, err = nameOf(ctx, links, item); err != nil || tags[i].Name == "" {
				return err
			}
			if tags[i].Clicks, err = counts.OfTag(owner, tags[i].Name).Total(ctx, t); errors.Is(err, counts.ErrUnreadable) || table.IsUnreadable(err) {
				return nil // its own statistics say so, and the other tags must still be listed
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, "", err
	}
	return slices.DeleteFunc(tags, func(tag Tag) bool { return tag.Name == "" }), page.Next, nil
}

// nameOf returns an entry's tag as its newest witness spells it, or "" if none of them carries it any more.
func nameOf(ctx context.Context, links Links, item table.Item) (string, error) {
	for _, w := range entryOf(item).Witnesses {
		l, err := links.Get(ctx, link.ParseID(w.Link))
		if errors.Is(err, table.ErrNotFound) || table.IsUnreadable(err) {
			continue
		}
		if err != nil {
			return "", err
		}
		for _, tag := range l.Tags {
			if !l.Deleted && addressOf(l.Owner, tag) == item.Address {
				return tag, nil
			}
		}
	}
	return "", nil
}
