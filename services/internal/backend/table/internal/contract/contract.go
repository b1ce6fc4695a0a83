// Package contract holds the rules that every store applies alike. The limits are DynamoDB's, so whatever
// one store holds can move to the other.
package contract

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

const (
	maxNameBytes = 1024
	// DynamoDB's 400 KiB, less room for attribute names, numbers and times.
	maxItemBytes = 399 << 10
	maxPageItems = 10_000
)

// IsName reports whether s can be a part of a key, a code or an owner. No item is found under any other.
func IsName(s string) bool { return s != "" && len(s) <= maxNameBytes && utf8.ValidString(s) }

// IsAddress reports whether an item can have this key.
func IsAddress(key table.Address) bool { return IsName(key.Partition) && IsName(key.Sort) }

// CheckItem refuses an item that could not be read back as it was put.
func CheckItem(item table.Item) error {
	size := len(item.Data)
	for _, s := range [...]string{item.Address.Partition, item.Address.Sort, item.Code, item.ListedFor, item.URL, item.Owner, item.Title} {
		if !utf8.ValidString(s) {
			return errors.New("the item has text that is not UTF-8")
		}
		size += len(s)
	}
	switch {
	case !IsAddress(item.Address):
		return fmt.Errorf("each part of a key must have 1 to %d bytes", maxNameBytes)
	case len(item.Code) > maxNameBytes || len(item.ListedFor) > maxNameBytes:
		return fmt.Errorf("an indexed value may have up to %d bytes", maxNameBytes)
	case size > maxItemBytes:
		return fmt.Errorf("the item has %d bytes, and may have up to %d", size, maxItemBytes)
	case item.Version == 0:
		return errors.New("the item has no version")
	case item.Code != "" && item.Owner != "":
		return errors.New("a named link cannot be in the by-code index")
	case !isStorable(item.Created) || !isStorable(item.Expires):
		return errors.New("a time must be within the years 1 to 9999, in UTC")
	}
	return nil
}

func isStorable(t time.Time) bool {
	year := t.UTC().Year()
	return year >= 1 && year <= 9999
}

// CheckFormat refuses the stamp of an item that a later version wrote.
func CheckFormat(format int) error {
	if format > table.Format {
		return fmt.Errorf("%w, %d, and this program reads up to %d: upgrade Shortline", table.ErrNewer, format, table.Format)
	}
	return nil
}

// ItemFormat returns a stored stamp as an Item has it.
func ItemFormat(stamp int) int {
	if stamp == 1 {
		return 0
	}
	return stamp
}

// PageSize bounds the limit that a caller gave for a page.
func PageSize(limit int) int { return min(max(limit, 1), maxPageItems) }
