package follow

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/domain"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/internal/web/page"
)

// showPreview says where a link leads, and counts no click.
func (v *visit) showPreview() {
	shown := page.Preview{Link: page.Link{Code: v.found.Code, ShortURL: v.site.ShortURL(v.found.ID), URL: string(v.found.URL)}}
	if httpd.Wanted(v.ctx) == httpd.JSON {
		httpd.WriteJSON(v.ctx, fasthttp.StatusOK, httpd.ShortLink{Domain: v.domain, Code: shown.Code, ShortURL: shown.ShortURL, URL: shown.URL})
		return
	}
	if v.domain != v.site.DomainOf(v.ctx) {
		shown.OtherDomain = cmp.Or(v.domain, domain.Default)
	}
	// Only a hash link can be a result. A named one may have rules, and that page would hide their destinations.
	if name, _, _ := bytes.Cut(v.query, []byte("&")); string(name) == page.ResultQuery && !v.found.Named {
		httpd.WritePage(v.ctx, fasthttp.StatusOK, page.Shortened{Link: shown.Link})
		return
	}
	shown.ReportTo = v.reportAddress()
	for _, rule := range v.found.whole().Rules {
		if rule.Url != shown.URL && !slices.Contains(shown.Others, rule.Url) && !v.config.Policy.Blocked(rule.Url) {
			shown.Others = append(shown.Others, rule.Url)
		}
	}
	httpd.WritePage(v.ctx, fasthttp.StatusOK, shown)
}

// refuseStopped answers for a link that is taken down or blocked. Its page warns, where that of an ended link says to
// ask for a new one.
func (v *visit) refuseStopped(detail string) {
	httpd.RefuseWith(v.ctx, fasthttp.StatusGone, detail, page.Problem{Status: fasthttp.StatusGone, Detail: detail, Stopped: true})
}
