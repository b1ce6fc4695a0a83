package link

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/shortline-dev/shortline/services/internal/store"
)

// aliasSort is the sort key of an alias item. Its partition key is an alias in lower case, and its data is the
// spelling under which the code item is kept.
const aliasSort = "alias"

func aliasKey(code string) store.Key {
	return store.Key{Partition: strings.ToLower(code), Sort: aliasSort}
}

// CreateNamed stores l unless its code is taken. Either way it returns the link that has the code.
func (t *Table) CreateNamed(ctx context.Context, l Link) (stored Link, created bool, err error) {
	if l.AnyCase {
		// A claim lasts for ever, so none is made for a spelling that an exact code has.
		if stored, err := t.Get(ctx, l.Code); !errors.Is(err, store.ErrNotFound) {
			return stored, false, err
		}
		// The alias item settles the spelling, so that rivals in any letter case race for one code item.
		if l.Code, err = t.claimSpelling(ctx, l.Code); err != nil {
			return Link{}, false, err
		}
	}
	existing, done, err := t.put(ctx, l.codeItem(), 0)
	switch {
	case err != nil:
		return Link{}, false, err
	case done:
		return l, true, nil
	case existing.Version == 0:
		return Link{}, false, fmt.Errorf("store %s: the put was refused, yet there is no such item", l.Code)
	}
	return fromItem(l.Code, existing), false, nil
}

func (t *Table) claimSpelling(ctx context.Context, code string) (string, error) {
	existing, done, err := t.put(ctx, store.Item{Key: aliasKey(code), Version: 1, Data: []byte(code)}, 0)
	if done {
		return code, nil
	}
	return string(existing.Data), err
}

// Spelling returns the code of the alias that matches code in any letter case, or store.ErrNotFound. It counts
// only if a link has that code and AnyCase: the claim to an alias comes before the link, and may lose.
func (t *Table) Spelling(ctx context.Context, code string) (string, error) {
	item, err := t.Store.Get(ctx, aliasKey(code))
	return string(item.Data), err
}

// Find reads the link that a request for code reaches: an exact match, or else an alias in any letter case.
func (t *Table) Find(ctx context.Context, code string) (Link, error) {
	l, err := t.Get(ctx, code)
	if !errors.Is(err, store.ErrNotFound) {
		return l, err
	}
	spelling, err := t.Spelling(ctx, code)
	if err != nil {
		return Link{}, err
	}
	if l, err = t.Get(ctx, spelling); err == nil && !l.AnyCase {
		return Link{}, store.ErrNotFound
	}
	return l, err
}
