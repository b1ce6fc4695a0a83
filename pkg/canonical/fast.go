package canonical

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var (
	keptInPath     = notIn(whatwg.PathPercentEncodeSet)
	keptInQuery    = notIn(whatwg.SpecialQueryPercentEncodeSet)
	keptInFragment = notIn(whatwg.FragmentPercentEncodeSet)
)

// isCanonical recognises most canonical URLs without allocating. It never
// accepts another input, and leaves ports, IP addresses and international
// domain names to the parser.
func isCanonical(input string) bool {
	rest, ok := strings.CutPrefix(input, "https://")
	if !ok {
		rest, ok = strings.CutPrefix(input, "http://")
	}
	if !ok || len(input) > MaxLength {
		return false
	}
	host, rest, ok := strings.Cut(rest, "/")
	if !ok || !isSimpleDomain(host) {
		return false
	}
	rest, fragment, _ := strings.Cut(rest, "#")
	path, query, _ := strings.Cut(rest, "?")
	return !hasDotSegment(path) && !strings.Contains(path, `\`) &&
		keptInPath.all(path) && keptInQuery.all(query) && keptInFragment.all(fragment)
}

func isSimpleDomain(host string) bool {
	if len(host) > maxDomainLength || strings.Contains(host, "xn--") {
		return false
	}
	for _, c := range []byte(host) {
		if !isLower(c) && (c < '0' || c > '9') && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	// A last label that starts with a letter is no number, so this is no address.
	last := host[strings.LastIndexByte(host, '.')+1:]
	return last != "" && isLower(last[0])
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

type byteSet [256]bool

func notIn(encoded *whatwg.PercentEncodeSet) *byteSet {
	var kept byteSet
	for c := range byte(0x80) {
		kept[c] = !encoded.ByteShouldBeEncoded(c)
	}
	return &kept
}

func (s *byteSet) all(text string) bool {
	for _, c := range []byte(text) {
		if !s[c] {
			return false
		}
	}
	return true
}
