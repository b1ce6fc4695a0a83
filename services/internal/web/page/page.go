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
	"time"

	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/web/qr"
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string
	//go:embed page.js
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
type Page interface {
	template() string
	// Heading says in a few words what the page is.
	Heading() string
}

// Frame is what all pages of one domain share.
type Frame struct {
	// Root is the path under which the routes are, with no slash at its end.
	Root string
	// Branded is set on an added domain. Its visitors are a brand's customers, to whom the shortener offers nothing.
	Branded bool
}

// Render writes p, with every text in it escaped. Its template finds it as .Page, beside the fields of the Frame.
func Render(w io.Writer, frame Frame, p Page) error {
	return templates.ExecuteTemplate(w, p.template(), struct {
		Frame
		Page Page
	}{frame, p})
}

var commonPolicy = fmt.Sprintf("default-src 'none'; style-src 'self' %s; script-src 'self' %s; img-src 'self'; connect-src 'self'; "+
	"base-uri 'none'; frame-ancestors 'none'", hashSource(style), hashSource(script))

// Policy is a page's Content-Security-Policy.
func Policy(p Page) string {
	// Browsers hold the redirect that answers a form against form-action too, and a guard's leads to another site.
	if _, isGuard := p.(Guard); isGuard {
		return commonPolicy
	}
	return commonPolicy + "; form-action 'self'"
}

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

// Heading implements Page.
func (Home) Heading() string { return "Shorten a link" }

// Bookmarklet sends the whole address as a parameter, since a browser would keep the fragment of a path to itself.
func (h Home) Bookmarklet() template.URL {
	return template.URL("javascript:location.href='" + h.BaseURL + "/shorten?url='+encodeURIComponent(location.href)")
}

// Link is a short link and its destination.
type Link struct{ Code, ShortURL, URL string }

// Prefix is the short URL up to its code, where a narrow screen may break it.
func (l Link) Prefix() string { return strings.TrimSuffix(l.ShortURL, l.Code) }

// Host is the destination's host, or else its scheme.
func (l Link) Host() string {
	scheme, _, _ := strings.Cut(l.URL, ":")
	if !destination.IsWeb(l.URL) {
		return scheme + ":"
	}
	_, rest, _ := strings.Cut(l.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// Href is the attribute that leads to exactly the destination. The template would percent-encode some of its
// characters, and would refuse an app's scheme. No stored destination has one that runs a script.
func (l Link) Href() template.HTMLAttr {
	return template.HTMLAttr(`href="` + template.HTMLEscapeString(l.URL) + `"`)
}

// Shortened shows a link that was just made.
type Shortened struct {
	Link
	TakenDown bool
	Warning   string
}

func (Shortened) template() string { return "shortened.html" }

// Heading implements Page.
func (Shortened) Heading() string { return "Your short link" }

// Preview shows where a link leads.
type Preview struct {
	Link
	// Others are the destinations of its rules.
	Others []string
	// ReportTo is where the form that reports the link goes, or "" for no form.
	ReportTo string
}

func (Preview) template() string { return "preview.html" }

// Heading implements Page.
func (Preview) Heading() string { return "Link preview" }

// Guard stands before a destination that it must not show. Its form asks for a password, or else only for a click.
type Guard struct {
	// Action is where the form goes, or "" for the page's own address.
	Action        string
	NeedsPassword bool
	Error         string
	// ReportTo is as in Preview.
	ReportTo string
}

func (Guard) template() string { return "guard.html" }

// Heading implements Page.
func (g Guard) Heading() string {
	if g.NeedsPassword {
		return "This link needs a password"
	}
	return "This link has limited visits"
}

// NotYet says when a link starts.
type NotYet struct {
	Start time.Time
	// ReportTo is as in Preview.
	ReportTo string
}

func (NotYet) template() string { return "notyet.html" }

// Heading implements Page.
func (NotYet) Heading() string { return "This link isn't open yet" }

// Reported thanks a visitor for a report.
type Reported struct{ ShortURL string }

func (Reported) template() string { return "reported.html" }

// Heading implements Page.
func (Reported) Heading() string { return "Thank you" }

// Own is a page whose template lives with its scripts, in another package.
type Own struct{ name, heading string }

// NewOwn adds a template that may use the common "top" and "bottom". It must be called before any page is rendered.
func NewOwn(name, heading, text string) Own {
	template.Must(templates.New(name).Parse(text))
	return Own{name, heading}
}

func (o Own) template() string { return o.name }

// Heading implements Page.
func (o Own) Heading() string { return o.heading }

// Problem is a refusal or a failure.
type Problem struct {
	Status int
	Detail string
}

func (Problem) template() string { return "problem.html" }

// Heading implements Page.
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
