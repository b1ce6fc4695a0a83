// Package canonical turns a URL as a person gives it into the one form that
// Shortline hashes, stores and redirects to.
package canonical

import (
	"errors"
	"fmt"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// MaxLength is the most bytes that a canonical URL may have.
const MaxLength = 32768

// ErrRefused matches every error of URL.
var ErrRefused = errors.New("URL refused")

// URL returns the canonical form of input.
func URL(input string) (string, error) {
	input = strings.TrimSpace(input)
	u, err := whatwg.Parse(input)
	if err != nil || strings.Contains(u.Scheme(), ".") {
		u, err = whatwg.Parse("https://" + input)
		if err != nil || !strings.Contains(u.Hostname(), ".") {
			return "", fmt.Errorf("%w: it is not a web address", ErrRefused)
		}
	}
	if u.Scheme() != "http" && u.Scheme() != "https" || u.Username()+u.Password() != "" || len(u.Href(false)) > MaxLength {
		return "", fmt.Errorf("%w: only http and https, with no user name, within the size limit", ErrRefused)
	}
	return u.Href(false), nil
}
