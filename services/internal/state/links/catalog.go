// Package links keeps links in the table, and says what the log must be told of each change. Every procedure is safe
// to repeat and to run concurrently.
package links

import (
	"context"

	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
)

// Catalog is a deployment's links.
type Catalog struct {
	// URLHashes gives the address of a URL's item. Tests force collisions with a weak one. It is nil for a table that
	// finds a code with no index: URL items would double its writes, and never be read.
	URLHashes func(url string) (partition, sort [16]byte)

	table     table.Table
	log       *eventlog.Client
	overrides *overrides.Set
	turns     *turns
}

// New returns the links of t.
func New(t table.Table, log *eventlog.Client, known *overrides.Set) *Catalog {
	return &Catalog{URLHashes: shortcode.Keys, table: t, log: log, overrides: known, turns: newTurns()}
}

// In returns a Catalog like c that works on another table.
func (c *Catalog) In(t table.Table) *Catalog {
	other := *c
	other.table = t
	return &other
}

// Get reads the link with exactly this ID, consistently, or returns table.ErrNotFound.
func (c *Catalog) Get(ctx context.Context, id link.ID) (*link.Link, error) {
	item, err := c.table.Get(ctx, Address(id))
	if err != nil {
		return nil, err
	}
	return linkOf(id, item)
}

// GetIndexed reads a hash link from the index, which may lag by minutes: table.ErrNotFound proves nothing.
func (c *Catalog) GetIndexed(ctx context.Context, id link.ID) (*link.Link, error) {
	item, err := c.table.ByCode(ctx, id.String())
	if err != nil {
		return nil, err
	}
	return linkOf(id, item)
}

// Page is a part of a longer list. It may be short, even empty, before the last, whose Next is "".
type Page struct {
	Links []*link.Link
	Next  string
}

// Owned lists an owner's links that are not deleted, newest first. It may lag.
func (c *Catalog) Owned(ctx context.Context, owner, cursor string, limit int) (Page, error) {
	return pageOf(c.table.ByOwner(ctx, owner, cursor, limit))
}

// Scan lists every link, in no particular order. The limit counts items, of which a link has one to three.
func (c *Catalog) Scan(ctx context.Context, cursor string, limit int) (Page, error) {
	return pageOf(c.table.Scan(ctx, cursor, limit))
}

func pageOf(items table.Page, err error) (Page, error) {
	page := Page{Next: items.Next}
	for _, item := range items.Items {
		if err == nil && item.Address.Sort == table.CodeSort {
			var l *link.Link
			l, err = linkOf(link.ParseID(item.Address.Partition), item)
			page.Links = append(page.Links, l)
		}
	}
	return page, err
}
