package canonical

import "strings"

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
	for segment := range strings.SplitSeq(path, "/") {
		if dots(segment) > 0 {
			return false
		}
	}
	return !strings.Contains(path, `\`) &&
		pathEncoding.keeps(path) && queryEncoding.keeps(query) && fragmentEncoding.keeps(fragment)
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
