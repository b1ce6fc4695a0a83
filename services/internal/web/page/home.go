package page

import (
	"fmt"
	"html/template"
)

// FormQuery marks a request of /shorten as one from the home page's form. A GET with it shows that form.
const FormQuery = "from=form"

// Home is the form that shortens a URL. After a refusal it holds the input and the reason.
type Home struct {
	BaseURL      string
	Input, Error string
	// Unread means that the request was refused before its body was read. The page's script then fills in the input.
	Unread bool
}

func (Home) template() string { return "home.html" }

// Heading implements Page.
func (Home) Heading() string { return "Shorten a link" }

// Bookmarklet sends the whole address as a parameter, since a browser would keep the fragment of a path to itself.
// An address that might not fit the head of a request goes in the form's fragment, and the page's script posts it.
func (h Home) Bookmarklet() template.URL {
	const mostInQuery = 4000
	return template.URL(fmt.Sprintf("javascript:(u=>{location.href='%s/shorten?'+(u.length>%d?'%s#':'')+'url='+u})(encodeURIComponent(location.href))",
		h.BaseURL, mostInQuery, FormQuery))
}
