// Package bytecache configures bigcache as a store of a fixed size that drops its oldest entries for room.
package bytecache

import (
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"runtime"

	"github.com/allegro/bigcache/v3"
)

const (
	// The entries get this share of the budget. The rest is for the index, which bigcache doesn't count.
	entriesPercent = 70
	// A shard is far larger than the largest entry, because one that doesn't fit empties its shard.
	shardsPerMB = 2
	// More shards than the cores can contend for would only scatter hot entries over more pages.
	shardsPerCore = 8
	// bigcache indexes a shard with 32 bits.
	maxShardMB = 1024
	// bigcache makes room for this many entries in each shard at the least.
	minShardEntries = 10
)

// New returns a cache of about megabytes in all. Nothing expires: bigcache would serve an entry long past its
// time, so the callers keep one in the value.
func New(megabytes int) (*bigcache.BigCache, error) {
	entriesMB := max(megabytes*entriesPercent/100, 1)
	wanted := min(entriesMB*shardsPerMB, max(shardsPerCore*runtime.GOMAXPROCS(0), entriesMB/maxShardMB))
	shards := 1 << (bits.Len(uint(wanted)) - 1)
	cache, err := bigcache.New(context.Background(), bigcache.Config{
		Shards:           shards,
		LifeWindow:       math.MaxInt64,
		HardMaxCacheSize: entriesMB,
		// Each shard starts at its full size, as growing would copy it under its lock. Untouched pages cost no memory.
		MaxEntriesInWindow: shards * minShardEntries,
		MaxEntrySize:       entriesMB<<20/shards/minShardEntries + 1,
		Hasher:             seededHasher{maphash.MakeSeed()},
	})
	if err != nil {
		return nil, fmt.Errorf("make a cache of %d MB: %w", megabytes, err)
	}
	return cache, nil
}

// seededHasher keeps those who choose keys from choosing ones that evict another.
type seededHasher struct{ seed maphash.Seed }

func (h seededHasher) Sum64(key string) uint64 { return maphash.String(h.seed, key) }
