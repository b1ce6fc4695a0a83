package links

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// An owner's links are spread over several lists of the index by-owner, since DynamoDB takes only 1,000 writes a second
// for one. The first list is that of format 1, and is named by the owner alone. The number of lists and the choice
// among them are a stored format.
const lists = 16

const (
	// A cursor has a part for each list: the table's own cursor, or nothing at the list's start, or this at its end.
	cursorSeparator = "."
	listEnded       = "-"
	// pageBytes ends a page early, so that long URLs can't fill the memory.
	pageBytes   = 1 << 20
	readsAtOnce = 4
)

func listName(owner string, list int) string {
	if list == 0 {
		return owner
	}
	return owner + "#" + strconv.Itoa(list)
}

func spread(id link.ID) int { return int(crc32.ChecksumIEEE([]byte(id.String())) % lists) }

// listOf names the list that shows l, or none. A link with no external ID stays in the first, where version 1 finds it.
func listOf(l *link.Link) string {
	switch {
	case l.Deleted:
		return ""
	case l.ExternalId == "":
		return l.Owner
	}
	return listName(l.Owner, spread(l.ID()))
}

// listing is how far a page has come in one list.
type listing struct {
	name string
	// cursor is behind the last item that was taken. Ahead is read and not yet taken, and has the cursor behind that.
	cursor string
	ahead  table.Page
}

// OwnedBy lists an owner's links that are not deleted, newest first. It may lag.
func (c *Catalog) OwnedBy(ctx context.Context, owner, cursor string, limit int) (Page, error) {
	listings, err := parseCursor(owner, cursor)
	if err != nil {
		return Page{}, err
	}
	// Each list is asked for a little more than its share, and again if it runs out.
	reads, readCtx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for _, l := range listings {
		reads.Go(func() error { return c.readAhead(readCtx, l, limit/lists*3/2+2) })
	}
	err = reads.Wait()
	var taken table.Page
	for size := 0; err == nil && len(taken.Items) < limit && size < pageBytes; {
		newest := newestOf(listings)
		if newest == nil {
			break
		}
		item := newest.ahead.Items[0]
		taken.Items, size = append(taken.Items, item), size+len(item.URL)+len(item.Title)+len(item.Data)
		if newest.ahead.Items = newest.ahead.Items[1:]; len(newest.ahead.Items) > 0 {
			newest.cursor = c.table.CursorAfter(item)
		} else if newest.moveOn(); len(taken.Items) < limit {
			err = c.readAhead(ctx, newest, limit-len(taken.Items))
		}
	}
	if err != nil {
		return Page{}, err
	}
	taken.Next = formatCursor(listings)
	return c.pageOf(taken, func(l *link.Link) bool { return !l.Erased })
}

// readAhead reads until l has an item or has ended.
func (c *Catalog) readAhead(ctx context.Context, l *listing, limit int) (err error) {
	for l.cursor != listEnded {
		if l.ahead, err = c.table.ByOwner(ctx, l.name, l.cursor, limit); err != nil || len(l.ahead.Items) > 0 {
			return err
		}
		l.moveOn()
	}
	return nil
}

// moveOn is for when all that was read is taken.
func (l *listing) moveOn() { l.cursor = cmp.Or(l.ahead.Next, listEnded) }

func newestOf(listings []*listing) (newest *listing) {
	for _, l := range listings {
		if len(l.ahead.Items) > 0 && (newest == nil || l.ahead.Items[0].Created.After(newest.ahead.Items[0].Created)) {
			newest = l
		}
	}
	return newest
}

// parseCursor also takes a cursor with only the first part, as version 1 gave them.
func parseCursor(owner, cursor string) ([]*listing, error) {
	parts := strings.SplitN(cursor, cursorSeparator, lists)
	switch {
	case cursor == "":
		parts = make([]string, lists)
	case len(parts) == 1 && cursor != listEnded:
		parts = append(parts, slices.Repeat([]string{listEnded}, lists-1)...)
	case len(parts) != lists:
		return nil, table.ErrBadCursor
	}
	listings := make([]*listing, lists)
	for i, part := range parts {
		listings[i] = &listing{name: listName(owner, i), cursor: part}
	}
	return listings, nil
}

// formatCursor gives only the first part where it can, so that version 1 beside this release can go on from it.
func formatCursor(listings []*listing) string {
	var parts []string
	for _, l := range listings {
		parts = append(parts, l.cursor)
	}
	if onlyFirst := !slices.ContainsFunc(parts[1:], func(part string) bool { return part != listEnded }); onlyFirst && parts[0] != "" {
		if parts[0] == listEnded {
			return ""
		}
		return parts[0]
	}
	return strings.Join(parts, cursorSeparator)
}
