package follow

import (
	"errors"
	"hash/maphash"
	"math"
	"sync"
	"time"

	"github.com/allegro/bigcache/v3"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/tool/bytecache"
)

// cache has two halves, each of which drops its oldest entries for room. A link comes into the first, from the log or
// from a lookup. It is copied to the second when a request finds it there, so neither a flood of new links nor a crawler
// that asks once for each old one can evict those that are in use. Entries are named by link.ID.String.
//
// A named link's entry must never go back to an older version, so entries change only under their stripe's lock.
type cache struct {
	newcomers, regulars *bigcache.BigCache
	seed                maphash.Seed
	stripes             [256]stripe
}

type stripe struct {
	mu sync.Mutex
	// overtakenBy has, for each lookup in flight, the highest version that the log has announced since it began.
	overtakenBy map[string]uint64
	seen        versions
}

func newCache(megabytes int) (*cache, error) {
	newcomers, newcomersErr := bytecache.New(megabytes / 2)
	regulars, regularsErr := bytecache.New(megabytes / 2)
	c := &cache{newcomers: newcomers, regulars: regulars, seed: maphash.MakeSeed()}
	for i := range c.stripes {
		c.stripes[i].overtakenBy = map[string]uint64{}
	}
	return c, errors.Join(newcomersErr, regularsErr)
}

// get returns a fresh entry if there is one, or else any, or else the zero entry.
func (c *cache) get(name string, now time.Time) entry {
	e := getFrom(c.regulars, name)
	if e.fresh(now) {
		return e
	}
	other := getFrom(c.newcomers, name)
	if other.fresh(now) {
		c.promote(name, now)
		return other
	}
	if e.kind == noEntry {
		return other
	}
	return e
}

// promote reads the entry again under the lock, since a later version may have dropped it meanwhile.
func (c *cache) promote(name string, now time.Time) {
	s, _ := c.lock(name)
	defer s.mu.Unlock()
	if e := getFrom(c.newcomers, name); e.fresh(now) {
		set(c.regulars, name, e)
	}
}

func (c *cache) lock(name string) (s *stripe, hash uint64) {
	hash = maphash.String(c.seed, name)
	s = &c.stripes[hash%uint64(len(c.stripes))]
	s.mu.Lock()
	return s, hash >> 8
}

// watch must be called before a lookup reads the table, by one lookup of a name at a time. The lookup then calls
// settle with what it found, or the zero entry. Simply caching that would not do:
//
//  1. The lookup reads version 1 from the table.
//  2. An edit stores version 2. Its record arrives, and finds no entry to replace.
//  3. The lookup caches version 1, and the edge shows it for 15 minutes.
func (c *cache) watch(name string) (settle func(found entry) (overtaken bool)) {
	s, _ := c.lock(name)
	defer s.mu.Unlock()
	s.overtakenBy[name] = 0
	return func(found entry) (overtaken bool) {
		s, hash := c.lock(name)
		defer s.mu.Unlock()
		s.seen.note(hash, found.version())
		newcomer, regular := c.dropOlder(name, found.version()) // they must not outlive the showing of this one
		if overtaken = found.version() < s.overtakenBy[name]; found.kind != noEntry && !overtaken {
			half := c.newcomers
			if newcomer.kind != noEntry || regular.kind != noEntry {
				half = c.regulars
			}
			set(half, name, found)
		}
		delete(s.overtakenBy, name)
		return overtaken
	}
}

// announce takes in a record of the topic links. A record may be late:
//
//  1. The record of version 1 waits in some outbox, while version 2 is stored and this edge shows it.
//  2. The entry of version 2 leaves the cache for lack of room.
//  3. The record of version 1 arrives. If it were cached, an outage of the table would bring it back.
//
// So the stripe remembers versions for longer than the cache keeps entries.
func (c *cache) announce(l *link.Link, encoded []byte, now time.Time) {
	name, e := l.ID().String(), entry{kind: hashLink, freshUntil: now.Add(freshFor).UnixMicro(), body: encoded}
	if l.Named() {
		e.kind, e.freshUntil = announcedLink, 0
	}
	s, hash := c.lock(name)
	defer s.mu.Unlock()
	s.overtake(name, l.Version)
	held, _ := c.dropOlder(name, l.Version)
	holdsBetter := held.version() > l.Version || held.version() == l.Version && held.kind == namedLink && held.fresh(now)
	if !holdsBetter && (!l.Named() || l.Version >= s.seen.highest(hash)) {
		set(c.newcomers, name, e)
	}
	s.seen.note(hash, l.Version)
}

// hasSeenNewer reports whether a named link is known to have a later version than this one.
func (c *cache) hasSeenNewer(name string, version uint64) bool {
	s, hash := c.lock(name)
	defer s.mu.Unlock()
	return s.seen.highest(hash) > version
}

// evict is for a record that can't be read, and so may be of any version. It forgets name, and what a lookup in flight
// finds for it. Only the table's word on it counts from then on.
func (c *cache) evict(name string) {
	s, hash := c.lock(name)
	defer s.mu.Unlock()
	s.overtake(name, math.MaxUint64)
	s.seen.note(hash, math.MaxUint64)
	c.dropOlder(name, math.MaxUint64)
}

func (s *stripe) overtake(name string, version uint64) {
	if highest, inFlight := s.overtakenBy[name]; inFlight {
		s.overtakenBy[name] = max(highest, version)
	}
}

// dropOlder drops the entries below a version, of which another spelling has 0. It returns what the halves had before.
func (c *cache) dropOlder(name string, version uint64) (newcomer, regular entry) {
	drop := func(half *bigcache.BigCache) entry {
		e := getFrom(half, name)
		if e.kind != noEntry && e.version() < version {
			_ = half.Delete(name) // the only error is absence
		}
		return e
	}
	return drop(c.newcomers), drop(c.regulars)
}

func getFrom(half *bigcache.BigCache, name string) entry {
	if value, err := half.Get(name); err == nil {
		return decodeEntry(value)
	}
	return entry{}
}

func set(half *bigcache.BigCache, name string, e entry) {
	_ = half.Set(name, e.encode()) // fails only for an entry larger than a shard, and no link is
}
