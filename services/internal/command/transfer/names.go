package transfer

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// name is what a link was reached by. The host is as the file has it, and may be empty.
type name struct{ host, code string }

// hasHostShape tells the start of "go.example/a" from that of the code "v1.2/notes".
var hasHostShape = regexp.MustCompile(`\.\pL[\pL\d-]+\.?$|:\d+$|^\d+(\.\d+){3}$`).MatchString

var isScript = regexp.MustCompile(`(?i)\.(php|aspx?|cgi|jsp)$`).MatchString

// hasScriptQuery finds a short link whose query says which link it is. Any other's query is only for tracking.
func hasScriptQuery(cell string) bool {
	path, query, _ := strings.Cut(cell, "?")
	return query != "" && isScript(path)
}

func dependsOnQuery(cell string) error {
	return fmt.Errorf("the code %.70q depends on the visitor's query, and a link can't", cell)
}

// nameOf takes a code, "/code/", or a short link with or without its scheme.
func nameOf(cell string) (n name) {
	path, _, _ := strings.Cut(unguard(cell), "?")
	_, rest, hasScheme := strings.Cut(path, "://")
	if hasScheme {
		path = rest
	}
	if host, rest, hasPath := strings.Cut(path, "/"); hasScheme || hasPath && hasHostShape(host) {
		n.host, path = host, rest
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	n.code = cmp.Or(strings.Trim(path, "/"), cell) // if there is no code, the server will say so
	return n
}

// names returns all that the row's link was reached by. A row that has no code has one name without one.
func (r *reading) names() ([]name, error) {
	first, err := r.firstName()
	if host := r.text(Domain); !isBlank(host) && !strings.EqualFold(host, "default") {
		first.host = host
	} else if id := r.text(domainID); first.host == "" && !isBlank(id) {
		first.host = numberedDomain + id
	}
	var names []name
	if first.code != "" {
		names = append(names, first)
	}
	for _, item := range listOf(r.text(ExtraCodes), separators) {
		for cell := range strings.FieldsFuncSeq(item, func(r rune) bool { return strings.ContainsRune(separators+" \n", r) }) {
			if err == nil && hasScriptQuery(cell) {
				err = dependsOnQuery(cell)
			}
			extra := r.domains.withoutBasePath(nameOf(cell))
			extra.host = cmp.Or(extra.host, first.host)
			same := func(n name) bool {
				return n.code == extra.code && r.domains.find(n.host).domain == r.domains.find(extra.host).domain
			}
			if !slices.ContainsFunc(names, same) {
				names = append(names, extra)
			}
		}
	}
	if names == nil {
		return []name{first}, err
	}
	return names, err
}

// firstName reads the columns of the code and of the short link, which must agree.
func (r *reading) firstName() (name, error) {
	cell, short := r.text(Code), nameOf(r.text(shortLink))
	// A code such as "setup.sh/x" looks like a short link itself.
	if literal := unguard(cell); cell != "" && (r.product == shortline || strings.HasSuffix("/"+short.code, "/"+literal)) {
		return name{short.host, literal}, nil
	}
	n := nameOf(cell)
	switch {
	case n.host == "" && strings.Contains(strings.TrimSuffix(cell, "?"), "?"), hasScriptQuery(cell):
		return n, dependsOnQuery(cell)
	case r.options.Columns[Code] != "":
	case cell == "" && hasScriptQuery(r.text(shortLink)):
		return short, dependsOnQuery(r.text(shortLink))
	case cell == "":
		return r.domains.withoutBasePath(short), nil
	case short.code != "" && !strings.HasSuffix("/"+short.code, "/"+n.code):
		// A spreadsheet turns the code 007 into 7, and leaves the short link alone.
		if _, err := strconv.ParseFloat(short.code, 64); err != nil && !strings.EqualFold(n.code, short.code) {
			return n, fmt.Errorf("the code is %.70q but the short link has %.70q: choose with --code-column", n.code, short.code)
		}
		n.code = short.code
	}
	n = r.domains.withoutBasePath(n)
	return name{cmp.Or(n.host, short.host), n.code}, nil
}
