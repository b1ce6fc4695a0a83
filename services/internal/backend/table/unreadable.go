package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/shortline-dev/shortline/pkg/event"
)

// These mean that the table works, and that one item can't be read. Asking again won't help.
var (
	// ErrUndecodable marks an item that is damaged.
	ErrUndecodable = errors.New("the item is damaged")
	// ErrNewer marks an item of a later release, which must be left as it is.
	ErrNewer = errors.New("the item is of a newer format")
)

// Unreadable returns the error for an item that failed to decode. It gives the address, which an operator needs.
func Unreadable(address Address, cause error) error {
	if errors.Is(cause, event.ErrNewer) {
		cause = fmt.Errorf("%w: %w", ErrNewer, cause)
	} else if !errors.Is(cause, ErrNewer) {
		cause = fmt.Errorf("%w: %w", ErrUndecodable, cause)
	}
	return fmt.Errorf("read pk %q, sk %q: %w", address.Partition, address.Sort, cause)
}

// IsUnreadable tells the trouble of one item from that of the table.
func IsUnreadable(err error) bool { return errors.Is(err, ErrUndecodable) || errors.Is(err, ErrNewer) }

// Alarm tells the operator of an item that can't be read. A nil Alarm tells nobody.
type Alarm func(error)

// Notice raises the alarm if err is that of an unreadable item, and reports whether it is.
func (a Alarm) Notice(err error) bool {
	unreadable := IsUnreadable(err)
	if unreadable && a != nil {
		a(err)
	}
	return unreadable
}

// GetToReplace is GetOrZero for a caller that can write a damaged item anew. If a damaged item's version is legible, it
// returns the item with no Data, so that the caller finds the damage where it decodes that.
func GetToReplace(ctx context.Context, t Table, address Address) (Item, error) {
	item, err := GetOrZero(ctx, t, address)
	if errors.Is(err, ErrUndecodable) && item.Version != 0 {
		return item, nil
	}
	return item, err
}

// PutSound is PutNewer, but it also replaces a copy of item's own version that decode finds damaged.
func PutSound[T any](ctx context.Context, t Table, item Item, decode func(Item) (T, error)) (Item, error) {
	known, err := GetToReplace(ctx, t, item.Address)
	if err != nil {
		return Item{}, err
	}
	stored, _, err := Modify(ctx, t, known, func(stored Item) (*Item, error) {
		if _, err := decode(stored); stored.Version < item.Version || stored.Version == item.Version && errors.Is(err, ErrUndecodable) {
			return &item, nil
		}
		return nil, nil
	})
	return stored, err
}
