package link

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/shortline-dev/shortline/services/internal/store"
)

// Outcome is what storing a hash link came to.
type Outcome struct {
	// Link is the stored link. After a code collision its code is longer than the one asked for.
	Link Link
	// New is false if the link was there already.
	New bool
	URLItem
}

// URLItem says why a link's URL item was left as it was. Either way the code item serves the code.
type URLItem struct {
	// KeyCollision is set if another URL has the same two hashes.
	KeyCollision bool
	// OtherCode is set if the URL was first stored under another secret or code length.
	OtherCode bool
}

// StoreHash stores the command's link, under the shortest of its codes that no other link has. It returns
// ErrTaken if they all are.
func (t *Table) StoreHash(ctx context.Context, c Command) (Outcome, error) {
	return t.StoreHashLink(ctx, Link{Code: c.Code, URL: c.URL, Created: c.Created, Version: 1}, c.Spare)
}

// StoreHashLink is StoreHash for a link that brings a history, as an imported one does.
func (t *Table) StoreHashLink(ctx context.Context, l Link, spare string) (Outcome, error) {
	for {
		existing, done, err := t.put(ctx, l.codeItem(), 0)
		if err != nil {
			return Outcome{}, err
		}
		stored := fromItem(l.Code, existing)
		if done {
			stored = l
		}
		switch {
		case sameLink(stored, l):
			urlItem, err := t.putURLItem(ctx, stored)
			return Outcome{Link: stored, New: done, URLItem: urlItem}, err
		case stored.Version == 0:
			return Outcome{}, fmt.Errorf("store %s: the put was refused, yet there is no such item", l.Code)
		case spare == "":
			return Outcome{}, ErrTaken
		}
		l.Code, spare = l.Code+spare[:1], spare[1:]
	}
}

func (t *Table) syncURLItem(ctx context.Context, l Link) error {
	if l.Named() {
		return nil
	}
	_, err := t.putURLItem(ctx, l)
	return err
}

// putURLItem creates the URL item, or brings it up to l's version. A takedown creates it too, so that a slow
// writer can't put an item from before the takedown in the index.
func (t *Table) putURLItem(ctx context.Context, l Link) (URLItem, error) {
	if t.URLKeys == nil {
		return URLItem{}, nil
	}
	partition, sort := t.URLKeys(l.URL)
	item := store.Item{
		Key:  store.Key{Partition: hex.EncodeToString(partition[:]), Sort: hex.EncodeToString(sort[:])},
		Code: l.Code, URL: l.URL, Created: l.Created, Version: l.Version,
		TakenDown: l.TakenDown, TakedownVersion: l.TakedownVersion,
	}
	var replaces uint64
	for range maxTries {
		existing, done, err := t.put(ctx, item, replaces)
		switch {
		case err != nil || done:
			return URLItem{}, err
		case existing.Version == 0:
		case existing.URL != l.URL:
			return URLItem{KeyCollision: true}, nil
		case existing.Code != l.Code:
			return URLItem{OtherCode: true}, nil
		case existing.Version >= l.Version:
			return URLItem{}, nil
		}
		replaces = existing.Version
	}
	return URLItem{}, fmt.Errorf("store the URL item of %s: %w", l.Code, errContended)
}
