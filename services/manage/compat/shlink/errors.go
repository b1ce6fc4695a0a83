package shlink

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/manage/compat"
)

// refusal is an error as Shlink gives it. Clients go by its type.
type refusal struct {
	*httpd.Problem
	InvalidElements []string `json:"invalidElements,omitempty"`
	ShortCode       string   `json:"shortCode,omitempty"`
	CustomSlug      string   `json:"customSlug,omitempty"`
	Domain          string   `json:"domain,omitempty"`
}

func newRefusal(status int, kind, format string, args ...any) *refusal {
	problem := httpd.NewProblem(status, format, args...)
	problem.Type = "https://shlink.io/api/error/" + kind
	return &refusal{Problem: problem}
}

func notImplemented(kind, detail string) error {
	return newRefusal(fasthttp.StatusNotImplemented, kind, "%s", detail)
}

// invalid refuses a field or a parameter. The text is the end of a sentence that starts with its name.
func invalid(element, format string, args ...any) error {
	r := newRefusal(fasthttp.StatusBadRequest, "invalid-data", "%.40q %s.", element, fmt.Sprintf(format, args...))
	r.InvalidElements = []string{element}
	return r
}

func aboutKey(err error, key string) error {
	switch problem := compat.ProblemOf(err); {
	case problem.Status != fasthttp.StatusUnauthorized:
		return err
	case key == "":
		return newRefusal(problem.Status, "missing-authentication", "An API key is needed. Send it as the header X-Api-Key.")
	default:
		return newRefusal(problem.Status, "invalid-api-key", "%s", problem.Detail)
	}
}

func aboutLink(err error, id link.ID) error {
	if !compat.IsAbsent(err) {
		return err
	}
	r := newRefusal(fasthttp.StatusNotFound, "short-url-not-found", "%s", compat.ProblemOf(err).Detail)
	r.ShortCode, r.Domain = id.Code, id.Domain
	return r
}

// aboutURL names the field longUrl if that is what a refusal is about. Our own refusal of a URL names no field.
func (r request) aboutURL(err error, longURL string) error {
	if _, urlErr := r.Policy.CheckNamed(longURL); urlErr == nil || compat.ProblemOf(err).Detail != urlErr.Error() {
		return err
	}
	refused := refusalOf(err)
	refused.InvalidElements = []string{"longUrl"}
	return refused
}

// theirNames has Shlink's name for each field and parameter that our own refusals can name.
var theirNames = map[string]string{
	"code": "customSlug", "title": "title", "tags": "tags", "domain": "domain", "starts_at": "validSince",
	"expires_at": "validUntil", "max_visits": "maxVisits", "q": "searchTerm", "since": "startDate", "until": "endDate",
	"root_url": "baseUrlRedirect", "not_found_url": "invalidShortUrlRedirect",
}

var (
	namedFirst = regexp.MustCompile(`^(?:The|Each entry of the) (?:field |parameter )?(\w+)`)
	ourNames   = regexp.MustCompile(`\b(?:starts_at|expires_at|max_visits|root_url|not_found_url)\b`)
)

func refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	problem := compat.ProblemOf(err)
	if problem.Status != fasthttp.StatusBadRequest {
		kind := strings.ReplaceAll(strings.ToLower(problem.Title), " ", "-")
		return newRefusal(problem.Status, kind, "%s", problem.Detail)
	}
	detail := ourNames.ReplaceAllStringFunc(problem.Detail, func(name string) string { return theirNames[name] })
	r := newRefusal(problem.Status, "invalid-data", "%s", detail)
	if found := namedFirst.FindStringSubmatch(problem.Detail); found != nil && theirNames[found[1]] != "" {
		r.InvalidElements = []string{theirNames[found[1]]}
	}
	return r
}

func refuse(http *fasthttp.RequestCtx, err error) {
	r := refusalOf(err)
	if r.Status == fasthttp.StatusServiceUnavailable {
		http.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
	}
	httpd.WriteJSON(http, r.Status, r)
	http.SetContentType("application/problem+json")
}
