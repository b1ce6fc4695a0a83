package follow

import (
	"errors"
	"hash/maphash"
	"sync"
	"time"

	"github.com/allegro/bigcache/v3"

	"github.com/shortline-dev/shortline/services/internal/bytecache"
	"github.com/shortline-dev/shortline/services/internal/link"
)

const (
	stripes = 256
	// replayedPerStripe lets the replay at start fill the cache with half a million named links.
	replayedPerStripe = 2048
)

// cache has one budget for links that were asked for and one for the feed, so that a flood of new links
// doesn't evict hot ones.
//
// A hash link never changes, so its entries need no order. A named link's must never go back to an older
// version, so they change only under its stripe's lock.
type cache struct {
	asked, fed *bigcache.BigCache
	seed       maphash.Seed
	stripes    [stripes]stripe
}

type stripe struct {
	mu sync.Mutex
	// changes counts the records that may have overtaken a lookup.
	changes uint64
	// versions has the highest version seen of each named link, by its code's hash, until the replay is over.
	// Entries can't tell, as they leave for lack of room.
	versions map[uint64]uint64
}

func newCache(megabytes int) (*cache, error) {
	asked, askedErr := bytecache.New(megabytes / 2)
	fed, fedErr := bytecache.New(megabytes / 2)
	c := &cache{asked: asked, fed: fed, seed: maphash.MakeSeed()}
	for i := range c.stripes {
		c.stripes[i].versions = map[uint64]uint64{}
	}
	return c, errors.Join(askedErr, fedErr)
}

// get returns a fresh entry if there is one, or else any.
func (c *cache) get(code string, now time.Time) (e entry, ok bool) {
	if value, err := c.asked.Get(code); err == nil {
		if e, ok = decodeEntry(value), true; e.fresh(now) {
			return e, true
		}
	}
	if value, err := c.fed.Get(code); err == nil {
		return decodeEntry(value), true
	}
	return e, ok
}

func (c *cache) lock(code string) (s *stripe, hash uint64) {
	hash = maphash.String(c.seed, code)
	s = &c.stripes[hash%stripes]
	s.mu.Lock()
	return s, hash
}

// mark is taken before a read of the table, for fill.
func (c *cache) mark(code string) uint64 {
	s, _ := c.lock(code)
	defer s.mu.Unlock()
	return s.changes
}

// fill caches what the table said, unless a record has come since mark that may be newer.
func (c *cache) fill(code string, e entry, mark uint64) {
	if e.flags&(named|otherSpelling) == 0 {
		set(c.asked, code, e)
		return
	}
	s, hash := c.lock(code)
	defer s.mu.Unlock()
	s.raise(hash, e.version)
	c.drop(code) // an older entry must not outlive the showing of this one
	if s.changes == mark {
		set(c.asked, code, e)
	}
}

// feed takes in a record of the topic links. For a named link, one from the replay at start is kept for an
// outage of the table, since a later record may be lost. Any other only evicts, since it may be late itself.
func (c *cache) feed(l link.Link, replayed bool, now time.Time) {
	if !l.Named() {
		set(c.fed, l.Code, entryOf(l, now.Add(freshFor)))
		return
	}
	s, hash := c.lock(l.Code)
	defer s.mu.Unlock()
	s.changes++
	if old, ok := c.get(l.Code, now); ok && old.version < l.Version {
		c.drop(l.Code)
	}
	if replayed && s.raise(hash, l.Version) {
		e := entryOf(l, time.Time{})
		e.flags |= fromReplay
		set(c.fed, l.Code, e)
	}
}

// evict forgets code, and what any lookup in flight finds for it.
func (c *cache) evict(code string) {
	s, _ := c.lock(code)
	defer s.mu.Unlock()
	s.changes++
	c.drop(code)
}

// replaying reports whether a newer version of the named link may still come in the replay.
func (c *cache) replaying(code string) bool {
	s, _ := c.lock(code)
	defer s.mu.Unlock()
	return s.versions != nil
}

func (c *cache) endReplay() {
	for i := range c.stripes {
		s := &c.stripes[i]
		s.mu.Lock()
		s.versions = nil
		s.mu.Unlock()
	}
}

// raise reports whether version is surely the highest that this edge has seen.
func (s *stripe) raise(hash, version uint64) bool {
	highest, known := s.versions[hash]
	if s.versions == nil || version <= highest || !known && len(s.versions) >= replayedPerStripe {
		return false
	}
	s.versions[hash] = version
	return true
}

func (c *cache) drop(code string) {
	_, _ = c.asked.Delete(code), c.fed.Delete(code) // the only error is absence
}

func set(in *bigcache.BigCache, code string, e entry) {
	_ = in.Set(code, e.encode()) // fails only for an entry larger than a shard, and no URL is
}
