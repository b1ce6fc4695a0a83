// Package shortcode derives a link's short code and its table keys from a
// canonical URL. Anyone who has the secret gets the same code for the same
// URL, with no coordination.
package shortcode

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha3"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strconv"
	"sync"
)

// The lengths that a code may have, in characters.
const (
	MinLength     = 6
	DefaultLength = 11
	MaxLength     = 22
)

const (
	// encodedSize is the length of an HMAC-SHA-256 in unpadded base64.
	encodedSize = 43
	// No canonical URL starts like this, so a fingerprint is no URL's hash.
	fingerprintPrefix = "shortline fingerprint v1 length="
	fingerprintBytes  = 8
)

// Generator makes the codes of one deployment. It is safe for concurrent use.
type Generator struct {
	length      int
	fingerprint string
	hashers     sync.Pool
}

// hasher holds all that passes through hash.Hash, which would otherwise escape
// to the heap on each call.
type hasher struct {
	mac   hash.Hash
	chunk [512]byte
	sum   [sha256.Size]byte
}

// New returns a Generator of codes of the given length, keyed by the bytes of
// secret exactly as given.
func New(secret string, length int) (*Generator, error) {
	if secret == "" {
		return nil, errors.New("the secret is empty")
	}
	if length < MinLength || length > MaxLength {
		return nil, fmt.Errorf("code length %d is not between %d and %d", length, MinLength, MaxLength)
	}
	g := &Generator{length: length}
	g.hashers.New = func() any { return &hasher{mac: hmac.New(sha256.New, []byte(secret))} }
	sum := g.sum(fingerprintPrefix + strconv.Itoa(length))
	g.fingerprint = hex.EncodeToString(sum[:fingerprintBytes])
	return g, nil
}

// Code returns the short code of a canonical URL: the first Length characters
// of Full.
func (g *Generator) Code(canonicalURL string) string {
	return encode(g.sum(canonicalURL), g.length)
}

// Full returns every character of the URL's hash: its HMAC-SHA-256 in unpadded
// base64url, without "-" and "_". That is at most 43 letters and digits. A URL
// whose code is taken by another uses a longer prefix of it.
func (g *Generator) Full(canonicalURL string) string {
	return encode(g.sum(canonicalURL), encodedSize)
}

// Length returns the number of characters in a code.
func (g *Generator) Length() int { return g.length }

// Fingerprint returns 16 hex digits that differ between Generators whose codes
// differ. It reveals no code, but it lets a guess at the secret be checked, as
// any known link does.
func (g *Generator) Fingerprint() string { return g.fingerprint }

// Keys returns the table keys of a canonical URL: the first 16 bytes of its
// SHA-256 and of its SHA3-256. They do not depend on the secret.
func Keys(canonicalURL string) (partition, sort [16]byte) {
	data := []byte(canonicalURL)
	sha2Sum, sha3Sum := sha256.Sum256(data), sha3.Sum256(data)
	return [16]byte(sha2Sum[:]), [16]byte(sha3Sum[:])
}

func (g *Generator) sum(message string) [sha256.Size]byte {
	h, _ := g.hashers.Get().(*hasher)
	defer g.hashers.Put(h)
	h.mac.Reset()
	for message != "" {
		n := copy(h.chunk[:], message)
		h.mac.Write(h.chunk[:n])
		message = message[n:]
	}
	h.mac.Sum(h.sum[:0])
	return h.sum
}

// encode returns up to limit characters of sum. It drops "-" and "_", which
// chat programs and Markdown cut off the end of a link.
func encode(sum [sha256.Size]byte, limit int) string {
	var text [encodedSize]byte
	base64.RawURLEncoding.Encode(text[:], sum[:])
	kept := 0
	for _, c := range text {
		if c != '-' && c != '_' {
			text[kept] = c
			kept++
		}
	}
	return string(text[:min(kept, limit)])
}
