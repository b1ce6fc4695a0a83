package httpd

import (
	"regexp"
	"slices"

	"github.com/valyala/fasthttp"
)

var (
	// Strict reports whether a request's sender would rather be refused than be warned of a mistyped URL.
	Strict = prefers("handling", "strict")
	// Minimal reports whether a request's sender needs no copy of what it has sent.
	Minimal = prefers("return", "minimal")
)

// prefers returns the test for one preference in RFC 7240's Prefer header.
func prefers(name, value string) func(*fasthttp.RequestCtx) bool {
	pattern := regexp.MustCompile(`(?i)(^|,)\s*` + name + `\s*=\s*"?` + value + `"?\s*($|[,;])`)
	return func(ctx *fasthttp.RequestCtx) bool {
		return slices.ContainsFunc(ctx.Request.Header.PeekAll("Prefer"), pattern.Match)
	}
}
