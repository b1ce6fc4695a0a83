// Package overrides holds, in memory, all of the topic overrides: the few facts that every service must know.
// It has no bound because it grows only by the act of an admin or a moderator, or a collision.
package overrides

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// Set is safe for concurrent use. It keeps the highest version of each fact, so their order doesn't matter.
type Set struct {
	now           func() time.Time
	complete      atomic.Bool
	completed     chan struct{}
	completedOnce sync.Once

	// domains is replaced whole under mu, so that a redirect reads it with no lock.
	domains atomic.Pointer[Domains]

	blocking destination.Blocks

	mu         sync.RWMutex
	blocks     map[string]Block
	collisions map[collision]string
	takedowns  map[string]Takedown
	keys       map[string]*event.APIKey
	settings   *event.Settings
	// publishedDomains has the highest version of each that the topic is known to have.
	publishedDomains map[string]uint64
}

type collision struct{ code, url string }

// Takedown is what is known of a code's takedown. The zero value is a code that never had one.
type Takedown struct {
	Version   uint64
	TakenDown bool
	// Published is the highest version that the topic is known to have.
	Published uint64
	// Confirmed is when the log or the table last said so.
	Confirmed time.Time
}

// NewSet returns an empty Set.
func NewSet(now func() time.Time) *Set {
	return &Set{
		now: now, completed: make(chan struct{}),
		collisions: map[collision]string{}, takedowns: map[string]Takedown{}, keys: map[string]*event.APIKey{},
		publishedDomains: map[string]uint64{}, blocks: map[string]Block{},
	}
}

// Complete reports whether the topic has been read to its end since this process started.
func (s *Set) Complete() bool { return s.complete.Load() }

// AwaitComplete waits until the topic has been read to its end, and reports whether ctx is still alive.
func (s *Set) AwaitComplete(ctx context.Context) bool {
	select {
	case <-s.completed:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Set) setComplete() {
	s.complete.Store(true)
	s.completedOnce.Do(func() { close(s.completed) })
}

// Apply takes in an event of the topic's kinds, which must not change afterwards.
func (s *Set) Apply(e *event.Event) { s.apply(e, false) }

func (s *Set) apply(e *event.Event, published bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch body := e.Body.(type) {
	case *event.Event_Collision:
		s.collisions[collision{body.Collision.Code, body.Collision.Url}] = body.Collision.LongerCode
	case *event.Event_Takedown:
		t := s.takedowns[body.Takedown.Code]
		if body.Takedown.Version > t.Version {
			t.Version, t.TakenDown = body.Takedown.Version, body.Takedown.TakenDown
		}
		if t.Confirmed = s.now(); published {
			t.Published = max(t.Published, body.Takedown.Version)
		}
		s.takedowns[body.Takedown.Code] = t
	case *event.Event_ApiKey:
		if body.ApiKey.Version > s.keys[body.ApiKey.Name].GetVersion() {
			s.keys[body.ApiKey.Name] = body.ApiKey
		}
	case *event.Event_Domain:
		s.applyDomain(body.Domain, published)
	case *event.Event_Block:
		s.applyBlock(body.Block, published)
	case *event.Event_Settings:
		if body.Settings.GetVersion() > s.settings.GetVersion() {
			s.settings = body.Settings
		}
	}
}

// Observe takes in the takedown of a link that came from elsewhere, in case its own event is late or lost.
func (s *Set) Observe(l *link.Link) {
	if l.TakedownVersion > 0 {
		s.Apply(l.TakedownEvent())
	}
}

// CodeOf returns the code that a derived draft's link has: the longer one, if it lost a collision.
func (s *Set) CodeOf(d link.Draft) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if longer, ok := s.collisions[collision{d.Code, d.Source()}]; ok {
		return longer
	}
	return d.Code
}

// Lengthened returns d with the code that CodeOf gives. The code that it lost may be free again, once the winner is
// purged, and a repeat that took it would make a second link.
func (s *Set) Lengthened(d link.Draft) link.Draft {
	if d.Spare == "" {
		return d
	}
	longer := s.CodeOf(d)
	if spare, fits := strings.CutPrefix(d.Code+d.Spare, longer); fits && longer != d.Code {
		d.Link, d.Spare = d.Clone(), spare
		d.Code = longer
	}
	return d
}

// Takedown returns what is known of a link.
func (s *Set) Takedown(id link.ID) Takedown {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.takedowns[id.String()]
}

// Takedowns returns a copy of them all, by link.ID.String.
func (s *Set) Takedowns() map[string]Takedown {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return maps.Clone(s.takedowns)
}

// Key returns the API key of this name, or nil.
func (s *Set) Key(name string) *event.APIKey {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.keys[name]
}

// Keys returns every API key.
func (s *Set) Keys() []*event.APIKey {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.keys))
}

// Settings returns the deployment's settings, or nil.
func (s *Set) Settings() *event.Settings {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.settings
}

// IsHashCode reports whether code has the shape and a length that this deployment's shorten edges ever gave.
func (s *Set) IsHashCode(code string) bool {
	return link.HasHashShape(code) && slices.Contains(s.Settings().GetCodeLengths(), uint32(len(code)))
}
