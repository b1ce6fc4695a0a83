package httpd

import (
	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/schemas"
	"github.com/shortline-dev/shortline/services/internal/web/page"
)

// robots lets crawlers follow links, as link previews need, and keeps them from making any.
const robots = "User-agent: *\nDisallow: /shorten/\nDisallow: /shorten?\nDisallow: /api/\nDisallow: /manage/\n"

func (m *Mux) handleCommon(ready func() error) {
	m.Handle("healthz", probe(func() error { return nil }))
	m.Handle("readyz", probe(ready))
	m.Handle("robots.txt", file(TypeText, []byte(robots)))
	m.Handle("openapi.yaml", file("application/yaml", schemas.OpenAPI))
	m.Handle("favicon.svg", file("image/svg+xml", page.Favicon))
	m.Handle("favicon.ico", file("image/svg+xml", page.Favicon))
}

func probe(check func() error) Handler {
	return func(ctx *fasthttp.RequestCtx, _ []byte) {
		if err := check(); err != nil {
			Unavailable(ctx, "Not ready: "+err.Error()+".")
			return
		}
		Write(ctx, fasthttp.StatusOK, TypeText, []byte("ok\n"))
	}
}

func file(contentType string, content []byte) Handler {
	return func(ctx *fasthttp.RequestCtx, _ []byte) {
		if AllowReads(ctx) {
			Write(ctx, fasthttp.StatusOK, contentType, content)
			ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "max-age=3600")
		}
	}
}
