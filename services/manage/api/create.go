package api

import (
	"context"
	"encoding/json"
	"iter"
	"net/url"
	"slices"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/model/problem"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/manage/service"
)

const maxBatch = 1000

// briefJSON has a link's names and URL, and none of its settings.
type briefJSON struct {
	Domain     string `json:"domain,omitempty"`
	Code       string `json:"code"`
	ShortURL   string `json:"short_url"`
	URL        string `json:"url"`
	ExternalID string `json:"external_id,omitempty"`
	problem.Warnings
}

// answerOf gives 201 for a new link, and 200 for an owned link or one that an earlier request made.
func answerOf(made service.Created, minimal bool) (status int, body any) {
	brief := briefJSON{made.Domain, made.Code, made.ShortURL, made.URL.Value, made.ExternalID, made.Warnings}
	switch {
	case made.Owned:
		return fasthttp.StatusOK, brief
	case made.New && minimal:
		return fasthttp.StatusCreated, brief
	case made.New:
		return fasthttp.StatusCreated, made.Link
	}
	return fasthttp.StatusOK, made.Link
}

func (r request) createLink(ctx context.Context) (int, any, error) {
	var asked link.Request
	if err := decode(r.http.PostBody(), &asked); err != nil {
		return failed(err)
	}
	made, err := r.service.CreateLink(ctx, r.caller, asked, httpd.Strict(r.http))
	if made.New {
		r.http.Response.Header.Set(fasthttp.HeaderLocation, httpd.FrameOf(r.http).Root+pathOf(made.Link))
	}
	status, body := answerOf(made, false)
	return status, body, err
}

// pathOf is where the API has a link.
func pathOf(l service.Link) string {
	path := "/api/v1/links/" + url.PathEscape(l.Code)
	if l.Domain != "" {
		path += "?domain=" + l.Domain
	}
	return path
}

// resultJSON has a link, or else the fields of a problem.
type resultJSON struct {
	Status int          `json:"status"`
	Link   any          `json:"link,omitempty"`
	Detail string       `json:"detail,omitempty"`
	Code   problem.Code `json:"code,omitempty"`
	Field  string       `json:"field,omitempty"`
}

func (r request) createLinks(ctx context.Context) (int, any, error) {
	var body struct {
		// An array drops what doesn't fit. A slice would grow to many times the size of a body of tiny elements.
		Links  [maxBatch + 1]json.RawMessage `json:"links"`
		DryRun bool                          `json:"dry_run"`
	}
	if err := decode(r.http.PostBody(), &body); err != nil {
		return failed(err)
	}
	encoded := slices.DeleteFunc(body.Links[:], func(raw json.RawMessage) bool { return raw == nil })
	if len(encoded) == 0 || len(encoded) > maxBatch {
		return failed(problem.Field("links", "must have 1 to %d links.", maxBatch))
	}
	batch := service.Batch{Links: decodeEach(encoded), Strict: httpd.Strict(r.http), DryRun: body.DryRun}
	results, err := r.service.CreateLinks(ctx, r.caller, batch)
	answers := make([]resultJSON, len(results))
	minimal := httpd.Minimal(r.http)
	for i, result := range results {
		if result.Err == nil {
			answers[i].Status, answers[i].Link = answerOf(result.Created, minimal)
			continue
		}
		cause := r.service.Explain(result.Err)
		answers[i] = resultJSON{Status: httpd.StatusOf(cause), Detail: cause.Detail, Code: cause.Code, Field: cause.Field}
	}
	return shown(map[string]any{"results": answers}, err)
}

func decodeEach(encoded []json.RawMessage) iter.Seq2[link.Request, error] {
	return func(yield func(link.Request, error) bool) {
		for _, raw := range encoded {
			var asked link.Request
			err := decode(raw, &asked)
			if !yield(asked, err) {
				return
			}
		}
	}
}
