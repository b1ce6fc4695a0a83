package shorten

import (
	"encoding/binary"
	"hash/maphash"
	"time"

	"github.com/allegro/bigcache/v3"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/tool/bytecache"
)

const (
	ackLifetime = 15 * time.Minute
	// ackCacheMB holds some 140,000 acks.
	ackCacheMB = 16
)

// ackCache remembers which URLs are durable, by their whole hash, so that a popular one is published once.
// An ack lasts only for its term: the next may lack the command.
type ackCache struct {
	until *bigcache.BigCache
	seed  maphash.Seed
}

func newAckCache() (*ackCache, error) {
	until, err := bytecache.New(ackCacheMB)
	return &ackCache{until, maphash.MakeSeed()}, err
}

func (c *ackCache) has(hash string, term eventlog.Term, now time.Time) bool {
	ack, err := c.until.Get(hash)
	return err == nil && now.Unix() < int64(binary.LittleEndian.Uint32(ack)) && binary.LittleEndian.Uint64(ack[4:]) == maphash.Comparable(c.seed, term)
}

func (c *ackCache) add(hash string, term eventlog.Term, now time.Time) {
	ack := binary.LittleEndian.AppendUint32(make([]byte, 0, 12), uint32(now.Add(ackLifetime).Unix()))
	// Set fails only for an entry larger than a shard, and a forgotten ack only costs a publish.
	_ = c.until.Set(hash, binary.LittleEndian.AppendUint64(ack, maphash.Comparable(c.seed, term)))
}
