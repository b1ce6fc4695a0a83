package shorten

import (
	"encoding/binary"
	"time"

	"github.com/allegro/bigcache/v3"

	"github.com/shortline-dev/shortline/services/internal/bytecache"
)

const (
	ackLifetime = 15 * time.Minute
	// ackCacheMB holds some 140,000 acks.
	ackCacheMB = 16
)

// ackCache remembers which URLs are durable, by their whole hash, so that a popular one is published once.
type ackCache struct{ until *bigcache.BigCache }

func newAckCache() (*ackCache, error) {
	until, err := bytecache.New(ackCacheMB)
	return &ackCache{until}, err
}

func (c *ackCache) has(hash string, now time.Time) bool {
	until, err := c.until.Get(hash)
	return err == nil && now.Unix() < int64(binary.LittleEndian.Uint64(until))
}

func (c *ackCache) add(hash string, now time.Time) {
	// Set fails only for an entry larger than a shard, and a forgotten ack only costs a publish.
	_ = c.until.Set(hash, binary.LittleEndian.AppendUint64(nil, uint64(now.Add(ackLifetime).Unix())))
}
