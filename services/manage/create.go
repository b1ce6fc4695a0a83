package manage

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/store"
)

const (
	// randomCodeLength gives 47 bits, so a try fails once in 200,000 with a billion links stored.
	randomCodeLength = 8
	randomCodeTries  = 5
)

func (s *service) createOne(ctx context.Context, r request) (int, any, error) {
	var n newLink
	if err := decode(r.http.PostBody(), &n); err != nil {
		return 0, nil, err
	}
	d, err := s.draft(n, r.caller)
	if err != nil {
		return 0, nil, err
	}
	if s.mayBePending(d) {
		if err := s.storePending(ctx, d.Code); err != nil {
			return 0, nil, err
		}
	}
	status, made, err := s.create(ctx, d)
	if status == fasthttp.StatusCreated {
		r.http.Response.Header.Set(fasthttp.HeaderLocation, "/api/v1/links/"+made.Code)
	}
	return status, made, err
}

// mayBePending reports whether a shorten edge may have answered another URL with the draft's code.
func (s *service) mayBePending(d draft) bool { return d.spare == "" && s.Overrides.IsHashCode(d.Code) }

// create returns 201 for a new link, and 200 for one that an earlier request just like this one made.
func (s *service) create(ctx context.Context, d draft) (int, linkJSON, error) {
	stored, created, err := s.store(ctx, d)
	if err == nil && d.TakenDown && stored.TakedownVersion == 0 {
		stored, err = s.setTakenDown(ctx, stored.Code, true)
	}
	if err != nil {
		return 0, linkJSON{}, err
	}
	made := s.linkJSON(stored)
	// A repeat is published too: the first request may have died before this step.
	if !s.publish(ctx, stored) {
		made.Warning = unpublishedCreate
	}
	if created {
		return fasthttp.StatusCreated, made, nil
	}
	return fasthttp.StatusOK, made, nil
}

func (s *service) store(ctx context.Context, d draft) (stored link.Link, created bool, err error) {
	switch {
	case !d.Named():
		return s.storeHash(ctx, d)
	case d.Code == "":
		return s.storeRandom(ctx, d)
	}
	if err := s.checkShadowing(ctx, d); err != nil {
		return link.Link{}, false, err
	}
	stored, created, err = s.Links.CreateNamed(ctx, d.Link)
	if err == nil && !d.matches(stored) {
		return link.Link{}, false, d.taken(stored)
	}
	return stored, created, err
}

// checkShadowing keeps a user's exact code from taking one spelling of another owner's alias.
func (s *service) checkShadowing(ctx context.Context, d draft) error {
	if d.AnyCase || d.byAdmin {
		return nil
	}
	reached, err := s.Links.Find(ctx, d.Code)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err == nil && reached.Owner != d.Owner:
		return d.taken(reached)
	}
	return err
}

func (s *service) storeHash(ctx context.Context, d draft) (link.Link, bool, error) {
	outcome, err := s.Links.StoreHashLink(ctx, d.Link, d.spare)
	if errors.Is(err, link.ErrTaken) {
		return link.Link{}, false, conflict("The code %q is taken.", d.Code)
	}
	if err == nil && outcome.Link.Code != d.Code {
		s.publishOverride(ctx, d.Code, link.Command{Code: d.Code, URL: d.URL}.CollisionEvent(outcome.Link.Code))
	}
	return outcome.Link, outcome.New, err
}

func (s *service) storeRandom(ctx context.Context, d draft) (link.Link, bool, error) {
	for range randomCodeTries {
		d.Code = s.randomCode()
		if stored, _, err := s.Links.CreateNamed(ctx, d.Link); err != nil || stored == d.Link {
			return stored, true, err
		}
	}
	return link.Link{}, false, errors.New("every random code was taken")
}

// randomCode avoids the lengths of hash codes, so that no pending command can have it.
func (s *service) randomCode() string {
	var random [link.MaxCodeLength]byte
	rand.Read(random[:])
	letters := strings.NewReplacer("-", "", "_", "").Replace(base64.RawURLEncoding.EncodeToString(random[:]))
	length := randomCodeLength
	for s.Overrides.IsHashCode(letters[:length]) {
		length++
	}
	return letters[:length]
}

// rehearse returns what create would, and stores nothing.
func (s *service) rehearse(ctx context.Context, d draft) (int, linkJSON, error) {
	if d.Code == "" {
		d.Code = s.randomCode()
	}
	if d.Named() {
		if err := s.checkShadowing(ctx, d); err != nil {
			return 0, linkJSON{}, err
		}
	}
	read := s.Links.Get
	if d.AnyCase {
		read = s.Links.Find
	}
	stored, err := read(ctx, d.Code)
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && d.spare != "" && !d.matches(stored):
		shown := s.linkJSON(d.Link)
		if d.spare != "" {
			// Whoever knew a URL's code before it is stored could take it for a link of their own.
			shown.Code, shown.ShortURL = "", ""
		}
		return fasthttp.StatusCreated, shown, nil
	case err != nil:
		return 0, linkJSON{}, err
	case !d.matches(stored):
		return 0, linkJSON{}, d.taken(stored)
	}
	return fasthttp.StatusOK, s.linkJSON(stored), nil
}
