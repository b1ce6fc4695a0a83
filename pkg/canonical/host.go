package canonical

import (
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// maxDomainLength is the longest name that DNS can carry.
const maxDomainLength = 253

var (
	// domainProfile has the options of the standard's "domain to ASCII".
	domainProfile = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.Transitional(false),
		idna.StrictDomainName(false), idna.CheckHyphens(false))
	// The parser checks what is inside the brackets, but allows any number of them.
	bracketedPattern  = regexp.MustCompile(`^\[[0-9a-fA-F:.]*\]$`)
	dottedPattern     = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)+\.?$`)
	mixedLabelPattern = regexp.MustCompile(`(^|\.)xn--[^.]*[^[:ascii:]]`)
)

// asciiHost returns a host in lower-case ASCII, and whether it may be valid. IP
// addresses are left for the parser to check.
func asciiHost(typed string) (host string, ok bool) {
	if bracketedPattern.MatchString(typed) {
		return typed, true
	}
	domain, err := url.PathUnescape(typed)
	if err != nil || !utf8.ValidString(domain) {
		return "", false
	}
	// Unicode 15.1 changed this mapping, and the tables follow the Go version.
	domain = strings.ReplaceAll(domain, "ẞ", "ss")
	host, err = domainProfile.ToASCII(domain)
	if err != nil || host == "" || hasMixedLabel(domain) || strings.ContainsFunc(host, isForbiddenInDomain) {
		return "", false
	}
	// A few letters turn right-to-left only once mapped, so only a second pass
	// shows that their domain breaks the rules for such text.
	if host != domain && len(host) <= maxDomainLength+len(".") {
		_, err = domainProfile.ToASCII(host)
	}
	return host, err == nil
}

// hasMixedLabel finds a Punycode label that is not ASCII, such as "xn--ü-". The
// standard refuses it, but package idna reads it as another name.
func hasMixedLabel(domain string) bool {
	var mapped strings.Builder
	for _, r := range domain {
		// Out of context a character may be invalid, but it is mapped all the same.
		text, _ := domainProfile.ToUnicode(string(r))
		mapped.WriteString(text)
	}
	return mixedLabelPattern.MatchString(mapped.String())
}

func isForbiddenInDomain(r rune) bool {
	return r <= ' ' || strings.ContainsRune("#%/:<>?@[\\]^|\x7f", r)
}

// isPlainlyHost reports whether a host is one even with no scheme before it,
// unlike "hello.", "(example.com)" or words joined by an ideographic full stop.
func isPlainlyHost(typed, ascii string) bool {
	return strings.HasPrefix(ascii, "[") || strings.Contains(typed, ".") && dottedPattern.MatchString(ascii)
}
