package yourls

import (
	"context"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/internal/model/domain"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/manage/compat"
)

// shorten gives a URL that comes again its link again, as YOURLS does. That counts as a success here, since tools
// such as ShareX take YOURLS's refusal of a repeat for a failure.
func (r request) shorten(ctx context.Context) (answer, error) {
	asked := client.NewLink{URL: r.params["url"], Alias: strings.TrimSpace(r.params["keyword"]), Title: r.params["title"], Domain: r.domain}
	l, err := r.create(ctx, asked)
	if err != nil {
		return answer{}, r.withCode(err, asked)
	}
	made := object{{"keyword", l.Code}, {"url", l.URL}, {"title", l.Title}, {"date", l.CreatedAt.UTC().Format(time.DateTime)}, {"ip", ""}}
	result := success(l.ShortURL, field{"status", "success"}, field{"code", ""}, field{"url", made}, field{"title", l.Title}, field{"shorturl", l.ShortURL})
	if l.Warning != "" {
		result.fields = append(result.fields, field{"warning", l.Warning})
	}
	return result, nil
}

func (r request) create(ctx context.Context, asked client.NewLink) (compat.Link, error) {
	if asked.Alias == "" {
		return r.api.Reuse(ctx, asked)
	}
	l, _, err := r.api.Create(ctx, asked)
	return l, err
}

// withCode tells which of YOURLS's refusals of a new link an error is, if any.
func (r request) withCode(err error, asked client.NewLink) error {
	status := compat.ProblemOf(err).Status
	url, urlErr := canonical.URL(asked.URL)
	_, policyErr := r.Policy.CheckNamed(asked.URL)
	switch {
	case status == fasthttp.StatusConflict:
		return coded{codeTaken, err}
	case status != fasthttp.StatusBadRequest:
		return err
	case urlErr == nil && r.Policy.IsOwn(url):
		return coded{"error:noloop", err}
	case policyErr != nil:
		return coded{"error:nourl", err}
	case link.IsReserved(link.FoldCase(asked.Alias)):
		return coded{codeTaken, err}
	}
	return err
}

// find reads the parameter shorturl, which is a keyword or a whole short URL.
func (r request) find(ctx context.Context) (compat.Link, error) {
	id, isURL, err := domain.Locate(r.params["shorturl"], r.Policy)
	if err != nil {
		return compat.Link{}, httpd.NewProblem(fasthttp.StatusNotFound, "The parameter shorturl names no link. %s", err)
	}
	if !isURL {
		id.Domain = r.domain
	}
	return r.api.Get(ctx, id)
}

func (r request) expand(ctx context.Context) (answer, error) {
	l, err := r.find(ctx)
	return success(l.URL, field{"keyword", l.Code}, field{"shorturl", l.ShortURL}, field{"longurl", l.URL}, field{"title", l.Title}), err
}
