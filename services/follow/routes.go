package follow

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
	"github.com/shortline-dev/shortline/services/internal/web/page"
	"github.com/shortline-dev/shortline/services/internal/web/qr"
)

var (
	headerLocation     = []byte(fasthttp.HeaderLocation)
	headerCacheControl = []byte(fasthttp.HeaderCacheControl)
	noStore            = []byte("no-store")
)

// serveCode serves /{code} and /{code}+.
func (e *Edge) serveCode(ctx *fasthttp.RequestCtx, rest []byte) {
	code, preview := parseCode(rest)
	if found, ok := e.find(ctx, code); ok && preview {
		e.preview(ctx, found)
	} else if ok {
		e.redirect(ctx, found)
	}
}

// serveFollow serves /follow/{code or short URL}.
func (e *Edge) serveFollow(ctx *fasthttp.RequestCtx, rest []byte) {
	host, path := splitShortURL(bytes.TrimPrefix(rest, []byte("/")))
	if host != "" && e.config.OnlyOwnHost && !e.config.Policy.IsOwn("https://"+host) {
		httpd.Refuse(ctx, fasthttp.StatusNotFound, "That is not a short URL of "+e.config.Policy.BaseURL+".")
		return
	}
	code, preview := parseCode(path)
	if found, ok := e.find(ctx, code); ok && (preview || httpd.Wanted(ctx) == httpd.JSON) {
		e.preview(ctx, found)
	} else if ok {
		ctx.Response.Header.Set(fasthttp.HeaderVary, fasthttp.HeaderAccept)
		e.redirect(ctx, found)
	}
}

// serveQR serves /qr/{code}.png and /qr/{code}.svg.
func (e *Edge) serveQR(ctx *fasthttp.RequestCtx, rest []byte) {
	name, extension, _ := bytes.Cut(bytes.TrimPrefix(httpd.Path(rest), []byte("/")), []byte("."))
	draw, contentType := qr.PNG, "image/png"
	if bytes.EqualFold(extension, []byte("svg")) {
		draw, contentType = qr.SVG, "image/svg+xml"
	} else if !bytes.EqualFold(extension, []byte("png")) {
		httpd.Refuse(ctx, fasthttp.StatusNotFound, "A QR code is at /qr/{code}.png or /qr/{code}.svg.")
		return
	}
	// Drawing one costs as much as many redirects.
	const tokens = 10
	code, _ := parseCode(name)
	found, ok := e.findAtCost(ctx, code, tokens)
	if !ok {
		return
	}
	picture, err := draw(e.shortURL(found))
	if err != nil {
		panic(err) // no short URL is too long for a QR code
	}
	httpd.Write(ctx, fasthttp.StatusOK, contentType, picture)
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "max-age=3600")
}

func (e *Edge) find(ctx *fasthttp.RequestCtx, code []byte) (target, bool) {
	return e.findAtCost(ctx, code, 1)
}

// findAtCost returns a link that may be followed, or else answers the request.
func (e *Edge) findAtCost(ctx *fasthttp.RequestCtx, code []byte, tokens int) (target, bool) {
	if !httpd.AllowReads(ctx) {
		return target{}, false
	}
	now, client := e.resolver.now(), e.config.Proxies.Client(ctx)
	if wait := e.limiter.Take(client, tokens, ctx.Time()); wait > 0 {
		httpd.TooMany(ctx, wait)
		return target{}, false
	}
	found, err := target{}, errNoLink
	if len(code) > 0 {
		found, err = e.resolver.resolve(link.ID{Code: view(code)}, client, now)
	}
	switch {
	case errors.Is(err, errNoLink):
		httpd.Refuse(ctx, fasthttp.StatusNotFound, "No link has this code. Check it for a typing error.")
	case errors.Is(err, errTakenDown):
		httpd.Refuse(ctx, fasthttp.StatusGone, "This link has been taken down.")
	case err != nil:
		httpd.Unavailable(ctx, "This link can't be looked up just now. Try again in a moment.")
	case found.ExpiresMicros != 0 && now.UnixMicro() >= found.ExpiresMicros && !found.Deleted:
		httpd.Refuse(ctx, fasthttp.StatusGone, "This link has expired.")
	case found.Deleted || len(found.URL) == 0:
		httpd.Refuse(ctx, fasthttp.StatusGone, "This link has been deleted by its owner.")
	case e.config.Policy.Blocklist.Blocks(view(found.URL)):
		httpd.Refuse(ctx, fasthttp.StatusGone, "This link leads to a site that is blocked.")
	default:
		return found, true
	}
	return target{}, false
}

// redirect sets Location itself, as fasthttp's Redirect would rewrite the URL.
func (e *Edge) redirect(ctx *fasthttp.RequestCtx, found target) {
	header := &ctx.Response.Header
	header.SetStatusCode(e.config.RedirectStatus)
	header.SetCanonical(headerLocation, found.URL)
	header.SetCanonical(headerCacheControl, e.cacheControl(found))
	if e.clicks == nil || ctx.IsHead() {
		return
	}
	var country []byte
	if e.config.CountryHeader != "" && e.config.Proxies.Sent(ctx) {
		country = ctx.Request.Header.Peek(e.config.CountryHeader)
	}
	e.clicks.Count(ctx.ConnID(), found.String(), ctx.UserAgent(), ctx.Referer(), country)
}

// cacheControl lets no client keep a link past its expiry, or keep one that the writer hasn't verified.
func (e *Edge) cacheControl(found target) []byte {
	maxAge := e.config.RedirectMaxAge
	if found.ExpiresMicros != 0 {
		maxAge = min(maxAge, time.UnixMicro(found.ExpiresMicros).Sub(e.resolver.now()))
	}
	if maxAge < time.Second || found.kind == pendingLink {
		return noStore
	}
	return strconv.AppendInt([]byte("max-age="), int64(maxAge/time.Second), 10)
}

// preview says where a link leads, and counts no click.
func (e *Edge) preview(ctx *fasthttp.RequestCtx, found target) {
	shown := page.Link{Code: found.Code, ShortURL: e.shortURL(found), URL: string(found.URL)}
	if httpd.Wanted(ctx) == httpd.JSON {
		httpd.WriteJSON(ctx, fasthttp.StatusOK, httpd.ShortLink{Code: shown.Code, ShortURL: shown.ShortURL, URL: shown.URL})
		return
	}
	httpd.WritePage(ctx, fasthttp.StatusOK, page.Preview{Link: shown})
}

func (e *Edge) shortURL(found target) string { return e.config.Policy.BaseURL + "/" + found.Code }
