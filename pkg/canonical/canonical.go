// Package canonical turns a URL as a person gives it into the one form that
// Shortline hashes, stores and redirects to: its serialisation under the WHATWG
// URL standard. Short codes derive from that form, so an input that is accepted
// keeps its result in every release.
package canonical

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLength is the most bytes that a canonical URL may have.
const MaxLength = 32768

// maxInputLength leaves room for what does not reach the canonical URL, such
// as white space and dot segments.
const maxInputLength = 2 * MaxLength

// ErrRefused matches every error of URL, by errors.Is.
var ErrRefused = errors.New("URL refused")

// URL returns the canonical form of input, an http or https URL. It trims outer
// white space, and assumes https if input starts with a domain name or an IP
// address. It does no I/O, and returns a canonical URL unchanged.
//
// The text of an error is a sentence for the person who gave the input. It may
// quote a few characters of that input, so escape it for HTML.
func URL(input string) (string, error) {
	if isCanonical(input) {
		return input, nil
	}
	return canonicalize(input)
}

func canonicalize(input string) (string, error) {
	if len(input) > maxInputLength {
		return "", refuseTooLong()
	}
	// The parser would put U+FFFD for a stray byte, which makes another URL.
	if !utf8.ValidString(input) {
		return "", refuse("The URL is not valid UTF-8. Send it as UTF-8, or percent-encode its bytes.")
	}
	input = strings.TrimRightFunc(strings.TrimLeftFunc(input, isLeadingPadding), isPadding)
	if input == "" {
		return "", refuse("The URL is empty.")
	}
	typed, err := split(input)
	if err != nil {
		return "", err
	}
	origin, err := serializeOrigin(typed)
	if err != nil {
		return "", err
	}
	resource, err := serializeResource(typed.resource)
	if err != nil {
		return "", err
	}
	canonical := origin + resource
	if len(canonical) > MaxLength {
		return "", refuseTooLong()
	}
	return canonical, nil
}

// isPadding reports whether r is white space, a control character that the
// standard trims, or one of the invisible marks that copying and pasting adds.
func isPadding(r rune) bool {
	const zeroWidthSpace, wordJoiner, byteOrderMark = '\u200b', '\u2060', '\ufeff'
	return r <= ' ' || unicode.IsSpace(r) || r == zeroWidthSpace || r == wordJoiner || r == byteOrderMark
}

// isLeadingPadding adds marks of text direction and other format characters. At
// the end they may belong to the path, but no URL starts with one.
func isLeadingPadding(r rune) bool {
	return isPadding(r) || unicode.Is(unicode.Cf, r)
}

// refusal is an error whose text is a whole sentence, with no prefix.
type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return ErrRefused }

func refuse(format string, args ...any) error {
	return refusal(fmt.Sprintf(format, args...))
}

func refuseTooLong() error {
	return refuse("The URL is too long: the limit is %d bytes, once percent-encoded.", MaxLength)
}

// quote returns the start of a piece of input, fit to put in a sentence.
func quote(piece string) string {
	const maxRunes = 40
	if utf8.RuneCountInString(piece) > maxRunes {
		return fmt.Sprintf("%.*q...", maxRunes, piece)
	}
	return fmt.Sprintf("%q", piece)
}
