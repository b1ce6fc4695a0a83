// Package destination decides which URLs a link may lead to.
package destination

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shortline-dev/shortline/pkg/canonical"
)

// Policy is a deployment's rules for destinations.
type Policy struct {
	// BaseURL is the shortener's own canonical origin, with no slash at the end.
	BaseURL   string
	Blocklist *Blocklist
}

// Check returns the canonical form of input. The text of an error is a sentence for whoever gave the input.
func (p Policy) Check(input string) (string, error) {
	url, err := canonical.URL(input)
	switch {
	case err != nil:
		return "", err
	case p.IsOwn(url):
		return "", errors.New("The URL is on this shortener's own host, so it is short already.") //nolint:staticcheck,revive // a sentence
	case p.Blocklist.Blocks(url):
		host, _ := hostAndPort(url)
		return "", fmt.Errorf("Links to %s are blocked on this shortener.", host) //nolint:staticcheck,revive // a sentence
	}
	return url, nil
}

// IsOwn reports whether a canonical URL has the shortener's host and port. The default ports of http and https
// count as one, since the first nearly always redirects to the second.
func (p Policy) IsOwn(url string) bool {
	host, port := hostAndPort(url)
	ownHost, ownPort := hostAndPort(p.BaseURL)
	return host == ownHost && port == ownPort
}

// hostAndPort splits a canonical URL's authority. It drops the dot of an absolute domain name.
func hostAndPort(url string) (host, port string) {
	_, host, _ = strings.Cut(url, "://")
	host, _, _ = strings.Cut(host, "/")
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, port = host[:colon], host[colon+1:]
	}
	return strings.TrimRight(host, "."), port
}
