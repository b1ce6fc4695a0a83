package shlink

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/manage/compat"
)

// Shlink tells a path that is no code from a code that has no link. Here both lead to the not_found_url.
type redirects struct {
	Root     *string `json:"baseUrlRedirect"`
	NoCode   *string `json:"regular404Redirect"`
	NotFound *string `json:"invalidShortUrlRedirect"`
}

func redirectsOf(d client.Domain) redirects {
	return redirects{orNull(d.RootURL), orNull(d.NotFoundURL), orNull(d.NotFoundURL)}
}

type domain struct {
	Domain    string    `json:"domain"`
	IsDefault bool      `json:"isDefault"`
	Redirects redirects `json:"redirects"`
}

// defaultHost is the base URL's host, with its port if it has one.
func (r request) defaultHost() string {
	_, rest, _ := strings.Cut(r.Policy.BaseURL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// domains has no default redirects, since one domain never falls back to another's settings.
func (r request) domains(ctx context.Context) (any, error) {
	if err := r.query.only(); err != nil {
		return nil, err
	}
	var ours struct{ Domains []client.Domain }
	_, err := r.api.Do(ctx, compat.Call{Method: fasthttp.MethodGet, Path: "/domains"}, &ours)
	shown := []domain{{Domain: r.defaultHost(), IsDefault: true}}
	for _, d := range ours.Domains {
		if d.Host == client.DefaultDomain {
			shown[0].Redirects = redirectsOf(d)
		} else {
			shown = append(shown, domain{Domain: d.Host, Redirects: redirectsOf(d)})
		}
	}
	return map[string]any{"domains": map[string]any{"data": shown, "defaultRedirects": redirects{}}}, err
}

type redirectsEdit struct {
	Domain   string                `json:"domain"`
	Root     link.Optional[string] `json:"baseUrlRedirect"`
	NoCode   link.Optional[string] `json:"regular404Redirect"`
	NotFound link.Optional[string] `json:"invalidShortUrlRedirect"`
}

func (e redirectsEdit) check() error {
	switch urls := e.Root.Value + e.NoCode.Value + e.NotFound.Value; {
	case strings.TrimSpace(e.Domain) == "":
		return invalid("domain", "is needed")
	case e.NoCode.Given && e.NotFound.Given && e.NoCode.Value != e.NotFound.Value:
		return invalid("regular404Redirect", "must be the same as invalidShortUrlRedirect, since Shortline has one setting for both")
	case strings.Contains(urls, "{DOMAIN}") || strings.Contains(urls, "{ORIGINAL_PATH}"):
		return compat.BadRequest("Shortline doesn't fill in {DOMAIN} or {ORIGINAL_PATH}.")
	}
	return nil
}

// setRedirects adds a domain that is new, as Shlink does, and keeps the settings that Shlink has no name for.
func (r request) setRedirects(ctx context.Context) (any, error) {
	var edit redirectsEdit
	if err := cmp.Or(r.query.only(), decode(r.body, &edit)); err != nil {
		return nil, err
	}
	if err := edit.check(); err != nil {
		return nil, err
	}
	host := strings.TrimSpace(edit.Domain)
	if strings.EqualFold(host, r.defaultHost()) {
		host = client.DefaultDomain
	}
	var d client.Domain
	call := compat.Call{Method: fasthttp.MethodGet, Path: "/domains/" + url.PathEscape(host)}
	if _, err := r.api.Do(ctx, call, &d); err != nil && !compat.IsAbsent(err) {
		return nil, err
	}
	if edit.Root.Given {
		d.RootURL = edit.Root.Value
	}
	if edit.NoCode.Given || edit.NotFound.Given {
		d.NotFoundURL = cmp.Or(edit.NotFound.Value, edit.NoCode.Value)
	}
	call.Method, call.Body = fasthttp.MethodPut, d.DomainSettings
	_, err := r.api.Do(ctx, call, &d)
	return redirectsOf(d), err
}
