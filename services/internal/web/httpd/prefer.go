package httpd

import (
	"regexp"
	"slices"

	"github.com/valyala/fasthttp"
)

var asksStrict = regexp.MustCompile(`(?i)(^|,)\s*handling\s*=\s*"?strict"?\s*($|[,;])`).Match

// Strict reports whether a request has RFC 7240's "Prefer: handling=strict". Its sender would rather be refused than
// be warned of a mistyped URL.
func Strict(ctx *fasthttp.RequestCtx) bool {
	return slices.ContainsFunc(ctx.Request.Header.PeekAll("Prefer"), asksStrict)
}
