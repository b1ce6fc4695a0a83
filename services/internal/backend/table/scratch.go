package table

import (
	"context"
	"errors"
	"sync"
)

// Scratch is a table that keeps its puts to itself, on top of one that it only reads. Get sees them, and the lists don't.
// It is as large as one request's work.
type Scratch struct {
	Table
	mu    sync.Mutex
	items map[Address]Item
}

// NewScratch returns a Scratch with no puts of its own.
func NewScratch(under Table) *Scratch { return &Scratch{Table: under, items: map[Address]Item{}} }

// Has reports whether the item exists only here, or in another version.
func (s *Scratch) Has(address Address) (Item, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	item, ok := s.items[address]
	return item, ok
}

// Get implements Table.
func (s *Scratch) Get(ctx context.Context, address Address) (Item, error) {
	if item, ok := s.Has(address); ok {
		return item, nil
	}
	return s.Table.Get(ctx, address)
}

// Put implements Table.
func (s *Scratch) Put(ctx context.Context, item Item, replaces uint64) error {
	existing, err := GetOrZero(ctx, s, item.Address)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if own, ok := s.items[item.Address]; ok {
		existing = own
	}
	if existing.Version != replaces {
		return &ConflictError{Existing: existing}
	}
	s.items[item.Address] = item
	return nil
}

// Delete implements Table. No create deletes anything, and it must not reach the table below.
func (*Scratch) Delete(context.Context, Address, uint64) error { return errors.ErrUnsupported }
