package destination

import (
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
)

// Blocks are the patterns in force, laid out so that a redirect checks them without allocating. They are safe for
// concurrent use. The zero value and nil cover nothing.
type Blocks struct {
	// The counts spare a redirect the lock while there is no block of that kind.
	hostCount, ownerCount atomic.Int64

	mu sync.RWMutex
	// prefixes are sorted, by host. The empty one stands for the whole host.
	prefixes map[string][]string
	owners   map[string]bool
}

// Set puts a pattern from ParsePattern in force, or lifts it.
func (b *Blocks) Set(pattern string, inForce bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.prefixes == nil {
		b.prefixes, b.owners = map[string][]string{}, map[string]bool{}
	}
	if owner, isOwner := strings.CutPrefix(pattern, OwnerPrefix); isOwner {
		if b.owners[owner] = true; !inForce {
			delete(b.owners, owner)
		}
		b.ownerCount.Store(int64(len(b.owners)))
		return
	}
	host, prefix := splitPattern(pattern)
	switch at, found := slices.BinarySearch(b.prefixes[host], prefix); {
	case inForce && !found:
		b.prefixes[host] = slices.Insert(b.prefixes[host], at, prefix)
	case !inForce && found:
		if b.prefixes[host] = slices.Delete(b.prefixes[host], at, at+1); len(b.prefixes[host]) == 0 {
			delete(b.prefixes, host)
		}
	}
	b.hostCount.Store(int64(len(b.prefixes)))
}

// CoverOwner reports whether an owner is blocked.
func (b *Blocks) CoverOwner(owner string) bool {
	if b == nil || owner == "" || b.ownerCount.Load() == 0 {
		return false
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.owners[owner]
}

// Cover reports whether a pattern matches a stored destination, by its host or one that it is under.
func (b *Blocks) Cover(url string) bool {
	if b == nil || b.hostCount.Load() == 0 {
		return false
	}
	host, _, resource := split(url)
	b.mu.RLock()
	defer b.mu.RUnlock()
	for more := true; more; _, host, more = strings.Cut(host, ".") {
		if prefixes := b.prefixes[host]; prefixes != nil && startsWithAny(resource, prefixes) {
			return true
		}
	}
	return false
}

// startsWithAny searches sorted prefixes. If the last one that sorts before the text is not its start, any other that
// is must be within what those two share, so the search goes on with that.
func startsWithAny(resource string, prefixes []string) bool {
	var room [MaxPatternBytes + len("%00")]byte
	text := appendPlain(room[:0], resource, MaxPatternBytes)
	for {
		after := sort.Search(len(prefixes), func(i int) bool { return prefixes[i] > string(text) })
		if after == 0 {
			return false
		}
		nearest, shared := prefixes[after-1], 0
		for shared < min(len(nearest), len(text)) && nearest[shared] == text[shared] {
			shared++
		}
		if shared == len(nearest) {
			return true
		}
		text, prefixes = text[:shared], prefixes[:after-1]
	}
}
