package table

import "context"

// Sieve picks items in two steps, so that most are never decoded.
type Sieve struct {
	// Stored gets bytes that hold each of an item's texts and its Data as they are. It must not keep them.
	Stored func([]byte) bool
	// Item gets the items that Stored has let through.
	Item func(Item) bool
}

// Sifter is a table that can look through millions of items in the time that a list reads a few thousand.
type Sifter interface {
	// Sift is Scan for only the code items that pass.
	Sift(ctx context.Context, cursor string, limit int, sieve Sieve) (Page, error)

	// SiftLists returns the newest code items that pass, of those that ByOwner would still give for these lists and cursors.
	// It returns fewer than limit only if there are no more or they hold a MiB. It gives up, with ok false, if that is too much work for one call.
	SiftLists(ctx context.Context, cursors map[string]string, limit int, sieve Sieve) (items []Item, ok bool, err error)
}
