package manage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/model/domain"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/domains"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

const unpublishedDomain = "The change is saved, but the event log did not take it yet. Other services learn of it from the table within 10 seconds."

var errNoDomain = httpd.NewProblem(fasthttp.StatusNotFound, "This shortener has no such domain.")

type domainJSON struct {
	Host        string            `json:"host"`
	RootURL     string            `json:"root_url"`
	NotFoundURL string            `json:"not_found_url"`
	GoneURL     string            `json:"gone_url"`
	WellKnown   map[string]string `json:"well_known"`
	CreatedAt   time.Time         `json:"created_at,omitzero"`
	Warning     string            `json:"warning,omitempty"`
}

// domainJSONOf takes nil for the default domain while that has no settings.
func domainJSONOf(d *event.Domain) domainJSON {
	shown := domainJSON{
		Host: cmp.Or(d.GetHost(), domain.Default), RootURL: d.GetRootUrl(), NotFoundURL: d.GetNotFoundUrl(), GoneURL: d.GetGoneUrl(),
		WellKnown: map[string]string{}, CreatedAt: link.Time(d.GetCreatedMicros()),
	}
	maps.Copy(shown.WellKnown, d.GetWellKnown())
	return shown
}

// namedDomain is Site.Named, but asks the table about a domain that isn't in use. Another instance may have added it
// a moment ago. If the table doesn't answer, what the log has said stands.
func (s *service) namedDomain(ctx context.Context, typed string) (name string, known bool) {
	const patience = time.Second
	if name, known = s.site.Named(typed); name == "" || s.overrides.IsDomain(name) || !s.domainLookups.Allow() {
		return name, known
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = s.domains.Refresh(ctx)
	return s.site.Named(typed)
}

// listDomains is for every key, since a user needs to know where links can be made.
func (s *service) listDomains(ctx context.Context, r request) (int, any, error) {
	err := s.unlessLogKnows(s.domains.Refresh(ctx))
	known, shown := s.overrides.Domains(), []domainJSON{}
	for _, host := range slices.Sorted(maps.Keys(known)) {
		if !known[host].Removed && r.caller.MayUse(host) {
			shown = append(shown, domainJSONOf(known[host]))
		}
	}
	return fasthttp.StatusOK, map[string]any{"domains": shown}, err
}

func (s *service) getDomain(ctx context.Context, r request) (int, any, error) {
	if err := s.unlessLogKnows(s.domains.Refresh(ctx)); err != nil {
		return 0, nil, err
	}
	name, known := s.site.Named(r.name)
	if !known || r.name == "" || !r.caller.MayUse(name) || name != "" && !s.overrides.IsDomain(name) {
		return 0, nil, errNoDomain
	}
	return fasthttp.StatusOK, domainJSONOf(s.site.Settings(name)), nil
}

func (s *service) putDomain(ctx context.Context, r request) (int, any, error) {
	host, known := s.site.Named(r.name)
	if _, isName := domain.ParseHost(r.name); r.name == "" || !known && !isName {
		return 0, nil, badRequest("The host must be a domain name such as go.example.com, or %q.", domain.Default)
	}
	if host == "" && !strings.EqualFold(r.name, domain.Default) {
		return 0, nil, conflict("That host is the default domain. Its settings are at /api/v1/domains/%s.", domain.Default)
	}
	var asked domain.Request
	if body := r.http.PostBody(); len(body) > 0 {
		if err := decode(body, &asked); err != nil {
			return 0, nil, err
		}
	}
	next, err := asked.Check(host, s.Policy)
	if err != nil {
		return 0, nil, err
	}
	status := fasthttp.StatusOK
	next, err = s.domains.Change(ctx, host, func(old *event.Domain) (*event.Domain, error) {
		if next.CreatedMicros = cmp.Or(old.GetCreatedMicros(), s.now().UnixMicro()); host != "" && (old == nil || old.Removed) {
			status = fasthttp.StatusCreated
		}
		return proto.CloneOf(next), nil
	})
	if err != nil {
		return 0, nil, err
	}
	shown := s.publishDomain(ctx, r, next)
	s.audit(r, "domain.set", shown.Host)
	if shown.Warning != "" && status == fasthttp.StatusOK {
		status = fasthttp.StatusAccepted
	}
	return status, shown, nil
}

// removeDomain keeps the domain's links, which come back if it is added again. The default domain loses only its settings.
func (s *service) removeDomain(ctx context.Context, r request) (int, any, error) {
	host, known := s.namedDomain(ctx, r.name)
	if r.name == "" || host == "" && !known {
		return 0, nil, errNoDomain
	}
	next, err := s.domains.Change(ctx, host, func(old *event.Domain) (*event.Domain, error) {
		if old == nil && host != "" {
			return nil, errNoDomain
		}
		return &event.Domain{Host: host, Removed: true, CreatedMicros: old.GetCreatedMicros()}, nil
	})
	if err != nil {
		return 0, nil, err
	}
	shown := s.publishDomain(ctx, r, next)
	if s.audit(r, "domain.removed", shown.Host); shown.Warning != "" {
		return fasthttp.StatusAccepted, shown, nil
	}
	return fasthttp.StatusNoContent, nil, nil
}

// publishDomain publishes each version once, since the topic overrides is kept for ever.
func (s *service) publishDomain(ctx context.Context, r request, d *event.Domain) domainJSON {
	shown := domainJSONOf(d)
	if d.Version <= s.overrides.PublishedDomain(d.Host) {
		return shown
	}
	s.logger.Info("domain", "host", shown.Host, "removed", d.Removed, "by", r.caller.Name)
	if !s.outbox.Try(ctx, domains.Message(s.log, d)) {
		shown.Warning = unpublishedDomain
	}
	return shown
}
