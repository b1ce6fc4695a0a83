package overrides

import (
	"maps"
	"slices"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/model/destination"
)

// Block is what is known of a pattern. The zero value is one that was never blocked.
type Block struct {
	*event.Block
	// Published is the highest version that the topic is known to have.
	Published uint64
}

// InForce reports whether the pattern is blocked now.
func (b Block) InForce() bool { return b.Block != nil && !b.Lifted }

// Block returns what is known of a pattern in its normal form.
func (s *Set) Block(pattern string) Block {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.blocks[pattern]
}

// Blocks returns them all, with the lifted ones, in no particular order.
func (s *Set) Blocks() []Block {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.blocks))
}

// BlocksInForce returns their number.
func (s *Set) BlocksInForce() (count int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, b := range s.blocks {
		if b.InForce() {
			count++
		}
	}
	return count
}

// Blocking returns the blocks in force, which follow every later change.
func (s *Set) Blocking() *destination.Blocks { return &s.blocking }

func (s *Set) applyBlock(next *event.Block, published bool) {
	b := s.blocks[next.GetPattern()]
	if next.GetVersion() > b.GetVersion() {
		b.Block = next
		s.blocking.Set(next.Pattern, !next.Lifted)
	}
	if published {
		b.Published = max(b.Published, next.GetVersion())
	}
	if b.Block != nil {
		s.blocks[b.Pattern] = b
	}
}
