package follow

import (
	"bytes"
	"net/url"
	"strings"
	"unicode"
	"unsafe"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

// parseCode returns the code at the start of a raw target, or nil if it can't be one. It ignores a query, and
// what a link picks up at the end of a sentence. A plus sign asks for a preview.
func parseCode(target []byte) (code []byte, preview bool) {
	end := link.CodePrefix(target)
	if end == 0 || end > link.MaxCodeLength {
		return nil, false
	}
	if end == len(target) || target[end] == '?' {
		return target[:end], false
	}
	path, _, _ := bytes.Cut(httpd.Path(target[end:]), []byte("#"))
	tail, err := url.PathUnescape(string(path))
	tail, preview = strings.CutPrefix(tail, "+")
	if err != nil || strings.TrimLeftFunc(tail, trailsLinks) != "" {
		return nil, false
	}
	return target[:end], preview
}

// trailsLinks leaves out "-" and "_", which an escape may hide and a code may have.
func trailsLinks(r rune) bool {
	return r != '-' && r != '_' && (unicode.In(r, unicode.P, unicode.White_Space, unicode.Cf) || strings.ContainsRune(">`~|", r))
}

// splitShortURL takes a code, or a whole short URL that may be percent-encoded or lack its scheme.
func splitShortURL(target []byte) (host string, path []byte) {
	if code, _ := parseCode(target); code != nil {
		return "", target
	}
	text, err := url.PathUnescape(string(httpd.Path(target)))
	if err != nil {
		return "", nil
	}
	if scheme, rest, _ := strings.Cut(text, ":/"); strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") {
		text = rest
	}
	host, rest, _ := strings.Cut(strings.TrimLeft(text, "/"), "/")
	return strings.ToLower(host), []byte(rest)
}

// view spares the hot path a copy. The string lasts only as long as b stays unchanged.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
