package links

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

const (
	// randomCodeLength gives 47 bits, so a try fails once in 200,000 with a billion links stored.
	randomCodeLength = 8
	randomCodeTries  = 5
)

// Create stores a draft, or finds the link that an earlier call with the same draft has stored. Its error matches
// link.ErrConflict if another link has the code.
func (c *Catalog) Create(ctx context.Context, d link.Draft) (outcome Outcome, err error) {
	switch {
	case d.Version > 1:
		return c.Restore(ctx, d.Link)
	case !d.Named() || d.Owned():
		outcome, err = c.createDerived(ctx, d)
	case d.Code == "":
		outcome, err = c.createRandom(ctx, d)
	default:
		outcome, err = c.createChosen(ctx, d)
	}
	// A link that moves in as taken down may be here already, and live.
	if err == nil && d.TakenDown && !d.Owned() && outcome.Link.TakedownVersion == 0 {
		outcome, err = c.By(d.ChangedBy).TakeDown(ctx, outcome.Link.ID(), d.TakedownReason)
		outcome.New = false
	}
	outcome.AboutTakedown = d.TakenDown
	return outcome, err
}

// createDerived stores the link under the shortest of its codes that no other link has.
func (c *Catalog) createDerived(ctx context.Context, d link.Draft) (Outcome, error) {
	first := c.overrides.Lengthened(d)
	for l, spare := first.Link, first.Spare; ; spare = spare[1:] {
		outcome, err := c.putIfAbsent(ctx, l)
		switch {
		case err != nil:
			return Outcome{}, err
		case outcome.Link.SameAs(l):
			if l.Code != d.Code {
				outcome.LostCode = d.Code
			}
			outcome.URLItem, err = c.putURLItem(ctx, outcome.Link)
			return outcome, err
		case spare == "":
			return Outcome{}, d.TakenBy(outcome.Link)
		}
		l = l.Clone()
		l.Code += spare[:1]
	}
}

func (c *Catalog) createRandom(ctx context.Context, d link.Draft) (Outcome, error) {
	for range randomCodeTries {
		l := d.Clone()
		l.Code = c.randomCode()
		// A put whose answer was lost, and that the table's client sent again, finds its own link.
		if outcome, err := c.putIfAbsent(ctx, l); err != nil || outcome.Link.Equal(l.AsOf(c.now())) {
			return Outcome{Link: outcome.Link, New: true}, err
		}
	}
	return Outcome{}, errors.New("every random code was taken")
}

// randomCode avoids the lengths of hash codes, so that no pending command can have it.
func (c *Catalog) randomCode() string {
	var random [link.MaxCodeLength]byte
	rand.Read(random[:])
	letters := strings.NewReplacer("-", "", "_", "").Replace(base64.RawURLEncoding.EncodeToString(random[:]))
	length := randomCodeLength
	for c.overrides.IsHashCode(letters[:length]) {
		length++
	}
	return letters[:length]
}

func (c *Catalog) createChosen(ctx context.Context, d link.Draft) (outcome Outcome, err error) {
	l := d.Link
	if d.AnyCase || !d.MayShadow {
		// A claim lasts for ever, so none is made for a code that is taken.
		if outcome.Link, err = c.Get(ctx, d.ID()); errors.Is(err, table.ErrNotFound) {
			l, err = c.claim(ctx, d)
		}
	}
	if err == nil && outcome.Link == nil {
		outcome, err = c.putIfAbsent(ctx, l)
	}
	if err == nil {
		err = d.CheckRepeat(outcome.Link, c.now())
	}
	if err != nil {
		return Outcome{}, err
	}
	return outcome, nil
}

// putIfAbsent returns the link that has l's ID in the end.
func (c *Catalog) putIfAbsent(ctx context.Context, l *link.Link) (Outcome, error) {
	item, put, err := table.Modify(ctx, c.table, table.Item{}, func(stored table.Item) (*table.Item, error) {
		if stored.Version != 0 {
			return nil, nil
		}
		return c.prepare(ctx, nil, l)
	})
	if err != nil {
		return Outcome{}, err
	}
	if put {
		return Outcome{Link: l.AsOf(c.now()), New: true}, nil
	}
	l, err = c.present(l.ID(), item)
	return Outcome{Link: l}, err
}
