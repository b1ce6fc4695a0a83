package destination

import (
	"fmt"
	"strings"
)

// Slip returns a sentence that says how a canonical URL was surely mistyped, or "" if nothing shows that it was. The
// URL standard takes all of these, but no site has such an address. Every create pays for it, so it allocates nothing
// for a sound URL.
func Slip(url string) string {
	if !IsWeb(url) {
		return ""
	}
	host, _, resource := split(url)
	// A second "https://" is read as the end of the host, an empty port and the start of the path.
	schemeInHost := strings.HasPrefix(resource, "//") && (endsInScheme(host) || !strings.ContainsAny(host, ".:") && host != "localhost")
	switch {
	case host == "http", host == "https", schemeInHost && !strings.Contains(strings.TrimPrefix(host, "www."), "."):
		return "The URL starts with two schemes, as in https://https://. Remove the first."
	case schemeInHost, isPastedTwice(url, resource):
		return "The URL is pasted twice, or runs into another. Give one address."
	}
	return hostSlip(host)
}

func endsInScheme(text string) bool {
	return strings.HasSuffix(text, "http") || strings.HasSuffix(text, "https")
}

func hostSlip(host string) string {
	if strings.HasPrefix(host, "[") {
		return "" // an IPv6 address, which the parser has checked
	}
	for i := range len(host) {
		switch c := host[i]; {
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '-', c == '_':
		case c == ',':
			return fmt.Sprintf("The URL's host, %.80q, has a comma. Was a dot meant?", host)
		case c != '.':
			return fmt.Sprintf("The URL's host, %.80q, has the character %c, which no domain name has.", host, c)
		case i == 0:
			return fmt.Sprintf("The URL's host, %.80q, has no name before its first dot.", host)
		case host[i-1] == '.':
			return fmt.Sprintf("The URL's host, %.80q, has two dots in a row.", host)
		}
	}
	return ""
}

// isPastedTwice leaves alone a URL that carries another on purpose, in its query or after a slash, as an archive's does.
func isPastedTwice(url, resource string) bool {
	_, address, _ := strings.Cut(url, "://")
	address = strings.TrimSuffix(address, "/")
	if half := address[:len(address)/2]; half == address[len(half):] && strings.Contains(half, ".") {
		return true // neither copy had a scheme
	}
	colon := strings.Index(resource, "://")
	if colon < 0 {
		return false
	}
	// The copy may be anywhere, since the first may itself carry a URL.
	origin := url[:len(url)-len(resource)]
	for _, gap := range [...]string{"", "%20"} {
		if size := (len(url) - len(gap)) / 2; size >= len(origin) && url[size:size+len(gap)] == gap && url[:size] == url[size+len(gap):] {
			return true
		}
	}
	before := resource[:colon]
	if !endsInScheme(before) || strings.ContainsAny(before, "?#") {
		return false
	}
	before = before[:strings.LastIndex(before, "http")]
	if len(before) >= len("%20") && before[len(before)-len("%20")] == '%' {
		return strings.HasSuffix(before, "%20")
	}
	last := before[len(before)-1] // the path's first slash, if nothing else
	return last|0x20 >= 'a' && last|0x20 <= 'z' || last >= '0' && last <= '9' || before == "/" && resource[1:] == origin
}
