package canonical

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxParsedSegments bounds the work of the parser, which joins a path's
// segments in quadratic time.
const maxParsedSegments = 128

// serializeResource returns the standard's form of all that follows the port.
func serializeResource(resource string) (string, error) {
	path, suffix := cutBefore(resource, "?#")
	path = strings.ReplaceAll(path, `\`, "/")
	if encodedLength(path) > maxInputLength {
		return "", refuseTooLong()
	}
	if strings.Count(path, "/") <= maxParsedSegments {
		return parseResource(resource)
	}
	// Without dot segments, all that the parser would do is encode the path.
	if hasDotSegment(path) {
		return "", refuse(`The URL's path has over %d segments, and "." or ".." among them. Remove those.`, maxParsedSegments)
	}
	rest, err := parseResource(suffix)
	return parser.PercentEncodeString(path, whatwg.PathPercentEncodeSet) + strings.TrimPrefix(rest, "/"), err
}

// encodedLength counts three bytes for each that is never left as it is.
func encodedLength(path string) int {
	length := len(path)
	for i := range len(path) {
		if path[i] <= ' ' || path[i] > '~' {
			length += 2
		}
	}
	return length
}

func parseResource(resource string) (string, error) {
	const anyOrigin = "https://a"
	u, err := parser.Parse(anyOrigin + resource)
	if err != nil {
		return "", refuse("The URL is not valid after its host.")
	}
	return strings.TrimPrefix(u.Href(false), anyOrigin), nil
}

// hasDotSegment finds "." and "..", in any spelling.
func hasDotSegment(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		switch segment {
		case ".", "%2e", "%2E", "..", ".%2e", ".%2E", "%2e.", "%2E.", "%2e%2e", "%2e%2E", "%2E%2e", "%2E%2E":
			return true
		}
	}
	return false
}
