package canonical

import (
	"strings"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// The parser is lax about domain names because asciiHost has checked them: its
// own check refuses "my_team.bücher.example", which the standard allows.
var parser = whatwg.NewParser(whatwg.WithLaxHostParsing())

// serializeOrigin returns the standard's form of a URL's scheme, host and port.
func serializeOrigin(p parts) (string, error) {
	host, ok := asciiHost(p.host)
	switch {
	case p.schemeAssumed && (!ok || !isPlainlyHost(p.host, host)):
		return "", refuseSchemeless(p)
	case p.host == "":
		return "", refuse("The URL has no host after %s://.", p.scheme)
	case !ok:
		return "", refuseHost(p.host)
	case len(strings.TrimSuffix(host, ".")) > maxDomainLength:
		return "", refuse("The URL's host is too long: a domain name has at most %d characters.", maxDomainLength)
	}

	u, err := parser.Parse(p.scheme + "://" + host + p.port + "/")
	if kind := whatwgerrors.Type(err); kind == whatwgerrors.PortInvalid || kind == whatwgerrors.PortOutOfRange {
		return "", refuse("The URL's port must be a number from 0 to 65535.")
	}
	// The parser reads a sign as part of a number, so "1.2.3.-4" as an address.
	if err != nil || u.IsIPv4() && strings.ContainsAny(host, "+-") {
		return "", refuseHost(p.host)
	}
	// Or "3.14" would be the address 3.0.0.14.
	if p.schemeAssumed && u.IsIPv4() && u.Hostname() != host {
		return "", refuseSchemeless(p)
	}
	return p.scheme + "://" + u.Host(), nil
}

func refuseHost(host string) error {
	return refuse("The URL's host %s is not a valid domain name or IP address.", quote(host))
}

func refuseSchemeless(p parts) error {
	return refuse("A URL must start with http://, https:// or a domain name such as example.com, not with %s.",
		quote(p.host+p.port))
}
