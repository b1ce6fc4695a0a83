package link

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shortline-dev/shortline/pkg/shortcode"
)

// MaxCodeLength is the length of the longest code.
const MaxCodeLength = 64

// routeNames can't grow: a new name would hide a stored link. A new route goes under one of these, or has a
// dot in its name.
var routeNames = []string{"api", "follow", "healthz", "manage", "metrics", "qr", "readyz", "shorten"}

// IsRouteName reports whether a request for /code would reach something other than a link.
func IsRouteName(code string) bool { return slices.Contains(routeNames, code) }

// CodePrefix returns how many bytes at the start of text could be part of a code.
func CodePrefix[T string | []byte](text T) int {
	for i := range len(text) {
		c := text[i]
		if lower := c | 0x20; (lower < 'a' || lower > 'z') && (c < '0' || c > '9') && c != '-' && c != '_' {
			return i
		}
	}
	return len(text)
}

// OwnerRule says in words what IsOwner takes.
const OwnerRule = "1 to 64 lower-case letters, digits, dots, dashes or @, starting with a letter or a digit"

// IsOwner reports whether an API key, and so the owner of a link, can have this name.
var IsOwner = regexp.MustCompile(`^[a-z0-9][a-z0-9.@-]{0,63}$`).MatchString

// IsCode reports whether text is 1 to 64 letters, digits, dashes or underscores.
func IsCode(text string) bool {
	return text != "" && len(text) <= MaxCodeLength && CodePrefix(text) == len(text)
}

// HasHashShape reports whether a shorten edge, whatever its code length, could answer with this code.
func HasHashShape(code string) bool {
	return len(code) >= shortcode.MinLength && len(code) <= shortcode.MaxLength && !strings.ContainsAny(code, "-_")
}
