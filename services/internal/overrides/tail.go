package overrides

import (
	"context"
	"errors"
	"log/slog"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/bus"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/retry"
)

var partition = eventlog.Partition{Topic: eventlog.Overrides}

// Tail keeps a Set up to date.
type Tail struct {
	set    *Set
	bus    *bus.Bus
	reader *bus.Reader
	logger *slog.Logger
}

// NewTail starts at the topic's first record.
func NewTail(set *Set, b *bus.Bus, logger *slog.Logger) *Tail {
	return &Tail{set: set, bus: b, reader: b.NewReader("overrides", partition, 0), logger: logger}
}

// CatchUp reads to the topic's end, which makes the Set complete. It gives up at the first failure.
func (t *Tail) CatchUp(ctx context.Context) error {
	end, err := t.bus.End(ctx, partition)
	if err != nil {
		return err
	}
	for t.reader.Offset < end {
		records, err := t.reader.Try(ctx)
		if err != nil {
			return err
		}
		if err := t.apply(records); err != nil {
			return err
		}
	}
	t.set.markComplete()
	return nil
}

// Run reads until ctx ends.
func (t *Tail) Run(ctx context.Context) {
	var newer error
	err := retry.New(t.logger, "read the overrides").Do(ctx, func() error {
		err := t.CatchUp(ctx)
		if errors.Is(err, event.ErrNewer) {
			newer, err = err, nil
		}
		return err
	})
	for err == nil && newer == nil {
		var records []eventlog.Record
		records, err = t.reader.Next(ctx)
		newer = t.apply(records)
	}
	if newer != nil {
		t.set.complete.Store(false)
		t.reader.Stall(ctx, t.reader.Offset, newer)
	}
}

// apply stops at an event of a newer format, and leaves the reader there.
func (t *Tail) apply(records []eventlog.Record) error {
	for _, record := range records {
		e, err := event.Unmarshal(record.Value)
		switch {
		case errors.Is(err, event.ErrNewer):
			t.reader.Offset = record.Offset
			return err
		case err != nil:
			t.logger.Warn("skipped a corrupt override", "offset", record.Offset, "error", err)
		default:
			t.set.Apply(e)
		}
	}
	return nil
}
