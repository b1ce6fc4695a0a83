package canonical

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var (
	pathEncoding     = newEncoding(whatwg.PathPercentEncodeSet)
	queryEncoding    = newEncoding(whatwg.SpecialQueryPercentEncodeSet)
	fragmentEncoding = newEncoding(whatwg.FragmentPercentEncodeSet)
)

// serializeResource returns the standard's form of all that follows the port.
// It uses the library's encoder but not its parser, which joins a path's
// segments in quadratic time.
func serializeResource(resource string) string {
	rest, fragment := cutBefore(resource, "#")
	path, query := cutBefore(rest, "?")
	return pathEncoding.apply(resolvePath(path)) + queryEncoding.apply(query) + fragmentEncoding.apply(fragment)
}

// resolvePath removes dot segments, and reads a backslash as a slash.
func resolvePath(path string) string {
	if path == "" {
		return "/"
	}
	typed := strings.Split(strings.ReplaceAll(path[1:], `\`, "/"), "/")
	endsInDots := dots(typed[len(typed)-1]) > 0
	kept := typed[:0]
	for _, segment := range typed {
		switch dots(segment) {
		case 0:
			kept = append(kept, segment)
		case 2:
			kept = kept[:max(len(kept)-1, 0)]
		}
	}
	if endsInDots {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}

// dots returns 1 for any spelling of the segment ".", 2 for "..", and else 0.
func dots(segment string) int {
	switch segment {
	case ".", "%2e", "%2E":
		return 1
	case "..", ".%2e", ".%2E", "%2e.", "%2E.", "%2e%2e", "%2e%2E", "%2E%2e", "%2E%2E":
		return 2
	}
	return 0
}

// encoding is one of the standard's percent-encode sets, with a table to tell
// quickly that text needs none of it.
type encoding struct {
	set  *whatwg.PercentEncodeSet
	kept [256]bool
}

func newEncoding(set *whatwg.PercentEncodeSet) *encoding {
	e := &encoding{set: set}
	for c := range byte(0x80) {
		e.kept[c] = !set.ByteShouldBeEncoded(c)
	}
	return e
}

func (e *encoding) keeps(text string) bool {
	for _, c := range []byte(text) {
		if !e.kept[c] {
			return false
		}
	}
	return true
}

func (e *encoding) apply(text string) string {
	if e.keeps(text) {
		return text
	}
	return parser.PercentEncodeString(text, e.set)
}
