package manage

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/apikey"
	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/link"
)

const maxTitleBytes = 2048

// newLink is the request for a link.
type newLink struct {
	URL       string `json:"url"`
	Alias     string `json:"alias"`
	Title     string `json:"title"`
	ExpiresAt string `json:"expires_at"`

	// These are for links that move in from elsewhere. Code is an alias that matches in its exact case only.
	Kind      string `json:"kind"`
	Code      string `json:"code"`
	CreatedAt string `json:"created_at"`
	Clicks    uint64 `json:"clicks"`
	Owner     string `json:"owner"`
	TakenDown bool   `json:"taken_down"`
	Deleted   bool   `json:"deleted"`
}

// draft is a checked request. A named link with no code gets a random one.
type draft struct {
	link.Link
	// spare is set for a hash link whose code this deployment has derived.
	spare   string
	byAdmin bool
}

func (s *service) draft(n newLink, caller apikey.Caller) (draft, error) {
	url, urlErr := s.checkURL(n.URL)
	created, createdErr := parseTime("created_at", n.CreatedAt)
	expires, expiresErr := parseTime("expires_at", n.ExpiresAt)
	if err := cmp.Or(urlErr, n.checkCode(), checkTitle(n.Title), createdErr, expiresErr, n.checkHistory(created), n.checkRights(caller)); err != nil {
		return draft{}, err
	}
	d := draft{byAdmin: caller.Admin, Link: link.Link{
		Code: cmp.Or(n.Alias, n.Code), URL: url, Created: cmp.Or(created, link.Now()), Version: 1,
		TakenDown: n.TakenDown, ImportedClicks: n.Clicks,
	}}
	if n.TakenDown {
		d.TakedownVersion = 1
	}
	switch n.Kind {
	case "", kindNamed:
		d.Owner, d.Title, d.Expires, d.Deleted, d.AnyCase = cmp.Or(n.Owner, caller.Name), strings.TrimSpace(n.Title), expires, n.Deleted, n.Alias != ""
	case kindHash:
		if n.Alias != "" || n.Title != "" || n.Owner != "" || !expires.IsZero() || n.Deleted {
			return draft{}, badRequest("A hash link is shared, so it has no alias, title, owner or expiry, and can't be deleted.")
		}
		if n.Code == "" {
			command := link.NewCommand(url, s.Codes.Full(url), s.Codes.Length(), d.Created)
			d.Code, d.spare = command.Code, command.Spare
		}
	default:
		return draft{}, badRequest("The kind must be named or hash.")
	}
	return d, nil
}

func (n newLink) checkCode() error {
	code, word := n.Code, "code"
	if n.Alias != "" {
		code, word = strings.ToLower(n.Alias), "alias"
	}
	switch {
	case n.Alias != "" && n.Code != "":
		return badRequest("Give an alias or a code, not both.")
	case code != "" && !link.IsCode(cmp.Or(n.Alias, n.Code)):
		return badRequest("The %s must be 1 to %d of these: the letters A to Z in either case, digits, - and _.", word, link.MaxCodeLength)
	case link.IsRouteName(code):
		return badRequest("The %s %q is reserved: it is the name of a route.", word, code)
	}
	return nil
}

func (n newLink) checkHistory(created time.Time) error {
	// A date with no zone may be up to 14 hours ahead.
	const slack = 24 * time.Hour
	switch {
	case time.Until(created) > slack:
		return badRequest("The field created_at is in the future.")
	case n.Clicks > math.MaxInt64>>10:
		return badRequest("The field clicks is too large.")
	case n.Owner != "" && !apikey.IsName(n.Owner):
		return badRequest("The owner must be a key's name: %s.", apikey.NameRule)
	}
	return nil
}

func (n newLink) checkRights(caller apikey.Caller) error {
	// A hash link is everyone's, so a user may make one only as /shorten would.
	ownHistory := n.Kind == kindHash && (n.Code != "" || n.CreatedAt != "" || n.Clicks != 0)
	if !caller.Admin && (ownHistory || n.TakenDown || n.Owner != "" && n.Owner != caller.Name) {
		return httpd.NewProblem(fasthttp.StatusForbidden,
			"Only an admin's key may bring in another owner's link, a takedown, or a hash link with a code, a date or clicks.")
	}
	return nil
}

// matches reports whether stored is what an earlier request just like this one would have left.
func (d draft) matches(stored link.Link) bool {
	return stored.URL == d.URL && stored.Owner == d.Owner && stored.Title == d.Title &&
		stored.Expires.Equal(d.Expires) && stored.Deleted == d.Deleted
}

func (d draft) taken(by link.Link) error {
	switch {
	case by.Owner == d.Owner && by.Deleted:
		return conflict("The link %q was deleted, and a code is never used again.", by.Code)
	case by.Owner == d.Owner && by.Named():
		return conflict("The code %q is taken by a link of the same owner, with another URL, title or expiry.", by.Code)
	}
	return conflict("The code %q is taken.", d.Code)
}

func checkTitle(title string) error {
	if len(title) > maxTitleBytes {
		return badRequest("The title is too long: the limit is %d bytes.", maxTitleBytes)
	}
	return nil
}

func (s *service) checkURL(input string) (string, error) {
	url, err := s.Policy.Check(input)
	if err != nil {
		return "", badRequest("%s", err)
	}
	return url, nil
}
