package manage

import (
	"context"
	"time"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/bus"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

const publishTimeout = time.Second

// What an answer says when the table has a change and the log does not.
const (
	unpublishedCreate = "The link is saved and works, but the event log did not take it yet."
	unpublishedChange = "The change is saved, but the event log did not take it yet. The edges show it within 15 minutes."
)

// publish tells the edges of a link's state, and reports whether the log has it. If not, it keeps trying.
func (s *service) publish(ctx context.Context, l link.Link) bool {
	published := true
	if l.TakedownVersion == l.Version {
		published = s.publishOverride(ctx, l.Code, l.TakedownEvent())
	}
	later := s.Outbox.Add
	if l.Version == 1 {
		later = s.Outbox.Offer
	}
	return s.send(ctx, eventlog.Links, l.Code, l.Event(), later) && published
}

// publishOverride applies e here at once, and then publishes it like a link.
func (s *service) publishOverride(ctx context.Context, key string, e *event.Event) bool {
	s.Overrides.Apply(e)
	return s.send(ctx, eventlog.Overrides, key, e, s.Outbox.Add)
}

func (s *service) send(ctx context.Context, topic eventlog.Topic, key string, e *event.Event, later func(bus.Message)) bool {
	m, err := s.Bus.Message(topic, key, e)
	if err != nil {
		s.Logger.Error("cannot publish a change", "error", err)
		return false
	}
	err = s.publishing[topic][m.To.Index].Do(func() error {
		ctx, cancel := context.WithTimeout(ctx, publishTimeout)
		defer cancel()
		return s.Bus.Send(ctx, m)
	})
	if err != nil {
		later(m)
	}
	return err == nil
}
