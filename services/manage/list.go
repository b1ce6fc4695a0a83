package manage

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

const (
	listPage   = 50
	exportPage = 1000
)

type pageJSON struct {
	Links []linkJSON `json:"links"`
	Next  string     `json:"next_cursor,omitempty"`
}

// everyOwner, as the parameter owner, asks for all links, hash links and deleted ones too.
const everyOwner = "*"

// ownerAsked returns the parameter owner, if the caller may see that owner's links.
func (r request) ownerAsked(fallback string) (string, error) {
	switch owner := cmp.Or(strings.ToLower(r.query("owner")), fallback); {
	case owner != r.caller.Owner && !r.caller.SeesAll():
		return "", httpd.NewProblem(fasthttp.StatusForbidden, "Only an admin's or a moderator's key may see another owner's links.")
	case owner != everyOwner && !link.IsOwner(owner):
		return "", badRequest("The owner must be a key's name: %s.", link.OwnerRule)
	default:
		return owner, nil
	}
}

func (s *service) list(ctx context.Context, r request) (int, any, error) {
	usualOwner := r.caller.Owner
	if r.caller.Role == link.RoleModerator { // who has no links
		usualOwner = everyOwner
	}
	owner, ownerErr := r.ownerAsked(usualOwner)
	filter, filterErr := s.filter(ctx, r)
	if err := cmp.Or(ownerErr, filterErr); err != nil {
		return 0, nil, err
	}
	show := s.withClicks
	if r.uncounted {
		show = func(_ context.Context, l *link.Link) (linkJSON, error) { return s.linkJSON(l), nil }
	}
	return s.page(ctx, r, listPage, s.search(owner, filter), show)
}

// export lists all that the caller can reach: for an admin, hash links and deleted ones too.
func (s *service) export(ctx context.Context, r request) (int, any, error) {
	usualOwner, show := r.caller.Owner, s.forExport
	if r.caller.IsAdmin() {
		usualOwner = everyOwner
	} else if !r.caller.Writes() { // a password's hash is for whoever could set the password
		show = s.withClicks
	}
	owner, ownerErr := r.ownerAsked(usualOwner)
	filter, filterErr := s.filter(ctx, r)
	if err := cmp.Or(ownerErr, filterErr); err != nil {
		return 0, nil, err
	}
	s.auditExport(r, owner)
	if r.caller.IsAdmin() && owner != everyOwner { // an owner's list has no deleted links
		filter.Owner, owner = owner, everyOwner
	}
	return s.page(ctx, r, exportPage, s.search(owner, filter), show)
}

type lister func(ctx context.Context, cursor string, limit int) (links.Page, error)

func (s *service) search(owner string, filter link.Filter) lister {
	return func(ctx context.Context, cursor string, limit int) (links.Page, error) {
		if owner == everyOwner {
			return s.links.SearchAll(ctx, filter, cursor, limit)
		}
		return s.links.Search(ctx, owner, filter, cursor, limit)
	}
}

func (s *service) page(ctx context.Context, r request, usualLimit int, list lister, show func(context.Context, *link.Link) (linkJSON, error)) (int, any, error) {
	limit, err := r.limit(usualLimit)
	if err != nil {
		return 0, nil, err
	}
	page, err := list(ctx, r.query("cursor"), limit)
	if err != nil {
		return 0, nil, err
	}
	shown := pageJSON{Links: make([]linkJSON, len(page.Links)), Next: page.Next}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	inBulk(ctx, s.workers, page.Links, func(i int, l *link.Link) {
		var err error
		if shown.Links[i], err = show(ctx, l); err != nil {
			fail(err)
		}
	})
	return fasthttp.StatusOK, shown, context.Cause(ctx)
}

func (s *service) withClicks(ctx context.Context, l *link.Link) (linkJSON, error) {
	shown := s.linkJSON(l)
	if l.Erased {
		shown.Clicks = new(uint64)
		return shown, nil
	}
	total, err := counts.OfLink(l.ID()).Total(ctx, s.table)
	if errors.Is(err, counts.ErrUnreadable) {
		shown.Warning, err = unreadableClicks, nil
	}
	shown.BotClicks = total.Bots
	if shown.Clicks = new(l.ImportedClicks + total.People); err == nil && l.MaxVisits != 0 {
		shown.Visits = new(uint64)
		*shown.Visits, err = s.links.Visits(ctx, l)
	}
	return shown, err
}

func (s *service) forExport(ctx context.Context, l *link.Link) (linkJSON, error) {
	shown, err := s.withClicks(ctx, l)
	shown.PasswordHash = l.PasswordHash
	return shown, err
}

// queryArgs parses afresh, since the request's own would keep their buffers for as long as the connection lasts.
func (r request) queryArgs() *fasthttp.Args {
	args := new(fasthttp.Args)
	args.ParseBytes(r.http.URI().QueryString())
	return args
}

func (r request) query(name string) string { return string(r.queryArgs().Peek(name)) }

func (r request) limit(fallback int) (int, error) {
	const maxLimit = 1000
	if r.query("limit") == "" {
		return fallback, nil
	}
	limit, err := strconv.Atoi(r.query("limit"))
	if err != nil || limit < 1 || limit > maxLimit {
		return 0, badRequest("The limit must be a number from 1 to %d.", maxLimit)
	}
	return limit, nil
}
