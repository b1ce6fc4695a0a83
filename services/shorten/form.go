package shorten

import (
	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/internal/web/page"
)

// maxEchoedBytes is the longest body that is read from a browser over its rate, only to give its text back. It is as
// much as the head of any request may cost.
const maxEchoedBytes = 16 << 10

// isOwnForm reports whether a request is from the home page's form, or for it. Any other that asks for a page may be a
// program's, which counts on a 200.
func isOwnForm(ctx *fasthttp.RequestCtx, rest []byte) bool {
	return string(rest) == "?"+page.FormQuery && showsForm(ctx)
}

func showsForm(ctx *fasthttp.RequestCtx) bool {
	return httpd.Wanted(ctx) == httpd.HTML && httpd.FrameOf(ctx).OffersForm()
}

// redirectToResult gives the result an address. That holds only the code, and a follow edge looks the destination up,
// so nobody can make the page show a false pair.
func redirectToResult(ctx *fasthttp.RequestCtx, code string) {
	address := httpd.FrameOf(ctx).Root + "/" + code + "+?" + page.ResultQuery
	httpd.Redirect(ctx, fasthttp.StatusSeeOther, []byte(address), httpd.NoStore)
}

// refuse gives a browser its form back, with what was typed.
func (e *edge) refuse(ctx *fasthttp.RequestCtx, status int, input, detail string) {
	e.refuseWithForm(ctx, status, detail, page.Home{Input: input, Error: detail})
}

func (e *edge) refuseLarge(ctx *fasthttp.RequestCtx, detail string) {
	e.refuseWithForm(ctx, fasthttp.StatusRequestEntityTooLarge, detail, page.Home{Unread: true, Error: "The URL is too long. It may have 32,768 bytes."})
}

func (e *edge) refuseWithForm(ctx *fasthttp.RequestCtx, status int, detail string, form page.Home) {
	if !showsForm(ctx) {
		httpd.Refuse(ctx, status, detail)
		return
	}
	form.BaseURL = e.Policy.BaseURL
	httpd.RefuseWith(ctx, status, detail, form)
}

// turnAway refuses a request that the gate has not let in. It reads a short body first if a person would lose its text.
func (e *edge) turnAway(ctx *fasthttp.RequestCtx, problem *httpd.Problem) httpd.Admission {
	const chunked = -1
	switch length := ctx.Request.Header.ContentLength(); {
	case problem.Status == fasthttp.StatusUnauthorized && httpd.BearerToken(ctx) == "":
		httpd.RefuseWith(ctx, problem.Status, problem.Detail, page.Problem{Status: problem.Status, Detail: "Making a link here takes a key."})
	case problem.Status != fasthttp.StatusTooManyRequests || !showsForm(ctx):
		httpd.Refuse(ctx, problem.Status, problem.Detail)
	// A multipart body may be compressed, and so cost far more than its length.
	case length == chunked, length > maxEchoedBytes, len(ctx.Request.Header.MultipartFormBoundary()) > 0:
		e.refuseWithForm(ctx, problem.Status, problem.Detail, page.Home{Unread: true, Error: problem.Detail})
	default:
		return httpd.Admission{Serve: func(ctx *fasthttp.RequestCtx, rest []byte) {
			input, _ := readInput(ctx, rest, new(ignored)) // it is empty if the request has none
			e.refuse(ctx, problem.Status, input, problem.Detail)
		}}
	}
	return httpd.Admission{}
}
