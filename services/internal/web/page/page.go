// Package page renders the web pages. Each carries its style and script inline, so any service can answer with
// one and load nothing from another.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/shortline-dev/shortline/services/internal/web/qr"
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string
	//go:embed copy.js
	script string
	// Favicon is an SVG image.
	//
	//go:embed favicon.svg
	Favicon []byte

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"qr": func(text string) (template.HTML, error) {
			svg, err := qr.SVG(text)
			return template.HTML(svg), err
		},
	}).ParseFS(files, "*.html"))
)

// Page is one of this package's page types.
type Page interface{ template() string }

// Render writes p, with every text in it escaped.
func Render(w io.Writer, p Page) error { return templates.ExecuteTemplate(w, p.template(), p) }

// Policy is the Content-Security-Policy of every page.
var Policy = sync.OnceValue(func() string {
	return fmt.Sprintf("default-src 'none'; style-src 'self' %s; script-src 'self' %s; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'", hashSource(style), hashSource(script))
})

func hashSource(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Home is the form that shortens a URL. After a refusal it holds the input and the reason.
type Home struct {
	BaseURL      string
	Input, Error string
}

func (Home) template() string { return "home.html" }

// Bookmarklet sends the whole address as a parameter, since a browser would keep the fragment of a path to itself.
func (h Home) Bookmarklet() template.URL {
	return template.URL("javascript:location.href='" + h.BaseURL + "/shorten?url='+encodeURIComponent(location.href)")
}

// Link is a short link and its destination.
type Link struct{ Code, ShortURL, URL string }

// Prefix is the short URL up to its code, where a narrow screen may break it.
func (l Link) Prefix() string { return strings.TrimSuffix(l.ShortURL, l.Code) }

// Host is the destination's host.
func (l Link) Host() string {
	_, rest, _ := strings.Cut(l.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// Shortened shows a link that was just made.
type Shortened struct {
	Link
	TakenDown bool
}

func (Shortened) template() string { return "shortened.html" }

// Preview shows where a link leads.
type Preview struct{ Link }

func (Preview) template() string { return "preview.html" }

// Own is a page whose template lives with its scripts, in another package.
type Own struct{ name string }

// NewOwn adds a template that may use the common "top" and "bottom". It must be called before any page is rendered.
func NewOwn(name, text string) Own {
	template.Must(templates.New(name).Parse(text))
	return Own{name}
}

func (o Own) template() string { return o.name }

// Problem is a refusal or a failure.
type Problem struct {
	Status int
	Detail string
}

func (Problem) template() string { return "problem.html" }

// Heading says in a few words what happened.
func (p Problem) Heading() string {
	switch p.Status {
	case http.StatusNotFound:
		return "Nothing here"
	case http.StatusGone:
		return "This link is gone"
	case http.StatusTooManyRequests:
		return "Too many requests"
	case http.StatusServiceUnavailable:
		return "Please try again"
	case http.StatusUnauthorized:
		return "A key is needed"
	}
	return "That didn't work"
}
