package agent

import "bytes"

// maxPurposeBytes is several times the longest value that a browser sends.
const maxPurposeBytes = 128

var (
	purposeHeaders = []string{"Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"}
	earlyPurposes  = [][]byte{[]byte("prefetch"), []byte("prerender"), []byte("preview")}
)

// IsPrefetch reports whether a browser made the request by itself, to load or preview a page that nobody has asked for yet.
// peek returns the value of one of the request's headers, or nothing.
func IsPrefetch(peek func(name string) []byte) bool {
	for _, name := range purposeHeaders {
		if value := peek(name); len(value) > 0 && namesEarlyPurpose(value[:min(len(value), maxPurposeBytes)]) {
			return true
		}
	}
	return false
}

func namesEarlyPurpose(value []byte) bool {
	for len(value) > 0 {
		end := bytes.IndexAny(value, ",;")
		if end < 0 {
			end = len(value)
		}
		for _, purpose := range earlyPurposes {
			if bytes.EqualFold(bytes.TrimSpace(value[:end]), purpose) {
				return true
			}
		}
		value = value[min(end+1, len(value)):]
	}
	return false
}
