package manage

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/state/feed"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

const (
	eventsPage      = 100
	eventsPageBytes = 2 << 20
	sinceNow        = "now"
)

var (
	errLostCursor = httpd.NewProblem(fasthttp.StatusGone,
		"The log no longer has this cursor's place, so events may have been missed: it keeps them for 7 days, and a log that was "+
			"restored or made anew lacks the earlier ones. Start again with no cursor, or with since.")
	errNewerEvent = httpd.NewProblem(fasthttp.StatusServiceUnavailable,
		"The next event is of a newer format. Upgrade this service, and go on from the same cursor.")
)

type eventsJSON struct {
	Events []json.RawMessage `json:"events"`
	Next   string            `json:"next_cursor"`
	More   bool              `json:"more"`
}

func (s *service) listEvents(ctx context.Context, r request) (int, any, error) {
	limit, err := r.limit(eventsPage)
	if err != nil {
		return 0, nil, err
	}
	types, err := typesOf(r)
	if err != nil {
		return 0, nil, err
	}
	var from feed.Cursor
	if cursor := strings.TrimSpace(r.query("cursor")); cursor != "" {
		from, err = feed.ParseCursor(cursor)
	} else {
		from, err = s.startOfFeed(ctx, r.query("since"))
	}
	if err != nil {
		return 0, nil, err
	}
	page, err := s.feed.Read(ctx, feed.Request{From: from, Limit: limit, MaxBytes: eventsPageBytes, Types: types})
	if _, lost := errors.AsType[*feed.LostError](err); lost {
		return 0, nil, errLostCursor
	}
	if errors.Is(err, event.ErrNewer) {
		return 0, nil, errNewerEvent
	}
	return fasthttp.StatusOK, eventsJSON{page.Events, page.Next.String(), page.More}, err
}

// typesOf takes a list with commas, or the parameter several times. It refuses an unknown type, since the cursor would
// pass the events that a misspelt one was meant for.
func typesOf(r request) (types []string, _ error) {
	for _, list := range r.queryArgs().PeekMulti("type") {
		types = append(types, strings.Fields(strings.ReplaceAll(strings.ToLower(string(list)), ",", " "))...)
	}
	for _, name := range types {
		if !slices.Contains(feed.Types, name) {
			return nil, badRequest("The parameter type takes %s, and not %.40q.", strings.Join(feed.Types, ", "), name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(types))), nil
}

// startOfFeed takes "now", a day, a time, or "" for the oldest event that the log has.
func (s *service) startOfFeed(ctx context.Context, since string) (feed.Cursor, error) {
	if since = strings.TrimSpace(since); strings.EqualFold(since, sinceNow) {
		return s.feed.End(ctx)
	}
	t, err := parseBound("since", since, 0)
	if err != nil {
		return feed.Cursor{}, badRequest("The value of since must be now, a day such as 2030-01-31, or an RFC 3339 time such as 2030-01-31T17:00:00Z.")
	}
	return s.feed.Since(ctx, t)
}
