package manage

import (
	"context"
	"encoding/base64"
	"sort"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// pageOf is the answer that has a part of a list. The last has no cursor.
func pageOf(field string, list any, next string) map[string]any {
	page := map[string]any{field: list}
	if next != "" {
		page["next_cursor"] = next
	}
	return page
}

// pageAfter cuts the page that a request asks for out of a list that is in memory, sorted by place. The cursor is the
// place of the last entry that was shown, so the next page starts right even if the list has changed.
func pageAfter[T any](r request, usualLimit int, sorted []T, place func(T) string) (page []T, next string, err error) {
	limit, err := r.limit(usualLimit)
	if err != nil {
		return nil, "", err
	}
	after, err := base64.RawURLEncoding.DecodeString(r.query("cursor"))
	if err != nil {
		return nil, "", table.ErrBadCursor
	}
	page = sorted[sort.Search(len(sorted), func(i int) bool { return place(sorted[i]) > string(after) }):]
	if len(page) <= limit {
		return page, "", nil
	}
	return page[:limit], base64.RawURLEncoding.EncodeToString([]byte(place(page[limit-1]))), nil
}

// showAll makes the answer's form of each entry of a page, many at once. It fails if any does.
func showAll[T, Shown any](ctx context.Context, s *service, page []T, show func(context.Context, T) (Shown, error)) ([]Shown, error) {
	shown := make([]Shown, len(page))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	inBulk(ctx, s.workers, page, func(i int, entry T) {
		var err error
		if shown[i], err = show(ctx, entry); err != nil {
			fail(err)
		}
	})
	return shown, context.Cause(ctx)
}

// orNull is for a field that is null when it is not known.
func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
