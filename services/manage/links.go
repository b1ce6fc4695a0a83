package manage

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/store"
)

var (
	errNoLink  = httpd.NewProblem(fasthttp.StatusNotFound, "No link that this key can reach has this code.")
	errDeleted = httpd.NewProblem(fasthttp.StatusGone, "This link has been deleted.")
)

// find returns the link that the code in the path leads to, whoever owns it.
func (s *service) find(ctx context.Context, r request) (link.Link, error) {
	if !link.IsCode(r.name) {
		return link.Link{}, errNoLink
	}
	l, err := s.Links.Find(ctx, r.name)
	if errors.Is(err, store.ErrNotFound) && s.Overrides.IsHashCode(r.name) {
		if err := s.storePending(ctx, r.name); err != nil {
			return link.Link{}, err
		}
		l, err = s.Links.Get(ctx, r.name)
	}
	if errors.Is(err, store.ErrNotFound) {
		return link.Link{}, errNoLink
	}
	return l, err
}

func (r request) reaches(l link.Link) bool { return r.caller.Admin || l.Owner == r.caller.Name }

// findOwn returns a link that the caller may see.
func (s *service) findOwn(ctx context.Context, r request) (link.Link, error) {
	l, err := s.find(ctx, r)
	switch {
	case err != nil:
		return link.Link{}, err
	case !r.reaches(l):
		return link.Link{}, errNoLink
	case l.Deleted:
		return link.Link{}, errDeleted
	}
	return l, nil
}

func (s *service) get(ctx context.Context, r request) (int, any, error) {
	l, err := s.findOwn(ctx, r)
	if err != nil {
		return 0, nil, err
	}
	shown, err := s.withClicks(ctx, l)
	return fasthttp.StatusOK, shown, err
}

func (s *service) edit(ctx context.Context, r request) (int, any, error) {
	var patch struct {
		URL       optional[string] `json:"url"`
		Title     optional[string] `json:"title"`
		ExpiresAt optional[string] `json:"expires_at"`
	}
	if err := decode(r.http.PostBody(), &patch); err != nil {
		return 0, nil, err
	}
	return s.change(ctx, r, fasthttp.StatusOK, func(l *link.Link) error {
		if l.Deleted {
			return errDeleted
		}
		var urlErr, expiresErr error
		if patch.URL.given {
			l.URL, urlErr = s.checkURL(patch.URL.value)
		}
		if patch.Title.given {
			l.Title = strings.TrimSpace(patch.Title.value)
		}
		if patch.ExpiresAt.given {
			l.Expires, expiresErr = parseTime("expires_at", patch.ExpiresAt.value)
		}
		return cmp.Or(urlErr, checkTitle(l.Title), expiresErr)
	})
}

func (s *service) delete(ctx context.Context, r request) (int, any, error) {
	return s.change(ctx, r, fasthttp.StatusNoContent, func(l *link.Link) error {
		l.Deleted = true
		return nil
	})
}

// change applies an owner's change to a named link.
func (s *service) change(ctx context.Context, r request, status int, apply func(*link.Link) error) (int, any, error) {
	l, err := s.find(ctx, r)
	switch {
	case err != nil:
		return 0, nil, err
	case !l.Named():
		return 0, nil, conflict("A hash link is shared by all who shortened its URL, so it can't be edited or deleted. An admin can take it down.")
	case !r.reaches(l):
		return 0, nil, errNoLink
	}
	if l, err = s.Links.Update(ctx, l.Code, apply); err != nil {
		return 0, nil, err
	}
	return s.answerChange(l, status, s.publish(ctx, l))
}

// answerChange answers 202 for a change that the edges have not been told of.
func (s *service) answerChange(l link.Link, status int, published bool) (int, any, error) {
	shown := s.linkJSON(l)
	switch {
	case !published:
		shown.Warning = unpublishedChange
		return fasthttp.StatusAccepted, shown, nil
	case status == fasthttp.StatusNoContent:
		return status, nil, nil
	}
	return status, shown, nil
}
