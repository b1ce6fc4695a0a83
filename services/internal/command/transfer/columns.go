package transfer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Field is something that a column can hold.
type Field string

// The fields that a flag can map. A code may be a whole short link. Extra codes are more names of one link.
const (
	URL        Field = "url"
	Code       Field = "code"
	ExtraCodes Field = "extra-codes"
	Title      Field = "title"
	Created    Field = "created"
	Expires    Field = "expires"
	Clicks     Field = "clicks"
	ExternalID Field = "external-id"
)

const (
	shortLink Field = "short-link"
	status    Field = "status"
	purge     Field = "purge"
	// Only Shortline's own export has these.
	kind      Field = "kind"
	owner     Field = "owner"
	anyCase   Field = "anycase"
	takenDown Field = "takendown"
	deleted   Field = "deleted"
	erased    Field = "erased"
)

// Ignore, as a column's name, leaves a field unread.
const Ignore = "-"

// knownNames has each field's usual headers, folded, the likeliest first.
var knownNames = map[Field][]string{
	URL:        {"longurl", "destinationurl", "originalurl", "targeturl", "longlink", "destination", "target", "url", "urls"},
	Code:       {"shortcode", "code", "keyword", "slug", "alias", "backhalf"},
	shortLink:  {"shorturl", "shortlink", "bitlink", "link"},
	ExtraCodes: {"customlink", "customlinks", "custombitlinks"},
	Title:      {"title"},
	Created:    {"createdat", "datecreated", "created", "creationdate", "createdon", "timestamp", "date"},
	Expires:    {"expiresat", "expires", "expiry", "validuntil"},
	Clicks:     {"clicks", "visits", "hits", "engagements", "totalclicks", "visitcount", "visitscount"},
	ExternalID: {"externalid"},
	status:     {"status"},
	purge:      {"purgeat"},
}

// columns is the place of each field that a file has.
type columns map[Field]int

// fold makes "Created at", "created_at" and "createdAt" one name. A unit in brackets is left out.
func fold(name string) string {
	if before, _, _ := strings.Cut(name, "("); strings.TrimSpace(before) != "" {
		name = before
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// matchColumns reads a row as a header. What is given by name comes first.
func matchColumns(header []string, given map[Field]string) columns {
	folded := make([]string, len(header))
	for i, name := range header {
		folded[i] = fold(name)
	}
	c := columns{}
	claim := func(field Field, names ...string) {
		for _, name := range names {
			if i := slices.Index(folded, name); i >= 0 && name != "" && !c.has(field) {
				c[field], folded[i] = i, ""
			}
		}
	}
	for field, name := range given {
		claim(field, fold(name))
	}
	for field, names := range knownNames {
		if given[field] == "" && (field != shortLink || given[Code] == "") {
			claim(field, names...)
		}
	}
	if given[Code] == "" && !c.has(Code) && c.has(URL) && fold(header[c[URL]]) == "target" {
		claim(Code, "source") // elsewhere it is a campaign's source
	}
	if slices.Contains(folded, string(anyCase)) || slices.Contains(folded, string(takenDown)) {
		for _, field := range []Field{kind, owner, anyCase, takenDown, deleted, erased} {
			claim(field, string(field))
		}
	}
	if i, ok := c[shortLink]; ok && !c.has(URL) && given[URL] == "" && len(header) == 1 && fold(header[i]) == "link" {
		return columns{URL: i}
	}
	return c
}

func (c columns) has(field Field) bool {
	_, ok := c[field]
	return ok
}

// check refuses a header that lacks a column asked for, or that has one of its columns twice.
func (c columns) check(header []string, given map[Field]string) error {
	for field, name := range given {
		if name != "" && name != Ignore && !c.has(field) {
			return fmt.Errorf("--%s-column: the header has no column %q, only %.200q", field, name, header)
		}
	}
	for _, i := range c {
		if slices.ContainsFunc(header[i+1:], func(other string) bool { return strings.EqualFold(other, header[i]) }) {
			return fmt.Errorf("the header has the column %q twice: rename one", header[i])
		}
	}
	return nil
}
