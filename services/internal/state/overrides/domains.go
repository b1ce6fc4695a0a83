package overrides

import (
	"maps"

	"github.com/shortline-dev/shortline/pkg/event"
)

// Domains are by host, with the removed ones among them. The default domain's settings are under "".
type Domains map[string]*event.Domain

// Domains returns them as they are now. Neither the map nor its entries may be changed.
func (s *Set) Domains() Domains {
	if domains := s.domains.Load(); domains != nil {
		return *domains
	}
	return nil
}

// IsDomain reports whether host has been added, and not removed.
func (s *Set) IsDomain(host string) bool {
	d := s.Domains()[host]
	return host != "" && d != nil && !d.Removed
}

// PublishedDomain returns the highest version of a domain that the topic is known to have.
func (s *Set) PublishedDomain(host string) uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.publishedDomains[host]
}

func (s *Set) applyDomain(d *event.Domain, published bool) {
	if published {
		s.publishedDomains[d.GetHost()] = max(s.publishedDomains[d.GetHost()], d.GetVersion())
	}
	if known := s.Domains(); d.GetVersion() > known[d.GetHost()].GetVersion() {
		next := make(Domains, len(known)+1)
		maps.Copy(next, known)
		next[d.Host] = d
		s.domains.Store(&next)
	}
}
