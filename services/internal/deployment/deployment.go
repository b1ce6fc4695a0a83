// Package deployment sets up a log and a store as one deployment, and joins a process to it.
package deployment

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/bus"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/overrides"
	"github.com/shortline-dev/shortline/services/internal/retry"
	"github.com/shortline-dev/shortline/services/internal/store"
)

// WriterGroup is the writers' consumer group. Its committed offsets tell which commands are stored.
const WriterGroup = "writer"

const (
	// joinPatience is how long a starting process waits for one of the two backends.
	joinPatience = 10 * time.Second
	joinPause    = 500 * time.Millisecond
	tableTimeout = 2 * time.Second
)

// Deployment is what the services of one process share.
type Deployment struct {
	Bus       *bus.Bus
	Outbox    *bus.Outbox
	Store     store.Store
	Links     *link.Table
	Overrides *overrides.Set
	Logger    *slog.Logger
	Registry  prometheus.Registerer

	tail *overrides.Tail
}

// New does no I/O. Call Setup or Join next.
func New(log eventlog.Log, s store.Store, logger *slog.Logger, registry prometheus.Registerer) *Deployment {
	b, set := bus.New(log, logger, registry), overrides.NewSet()
	return &Deployment{
		Bus: b, Outbox: b.NewOutbox(registry), Store: s, Links: link.NewTable(s), Overrides: set,
		Logger: logger, Registry: registry, tail: overrides.NewTail(set, b, logger),
	}
}

// Join learns the deployment's settings, for which either backend is enough.
func (d *Deployment) Join(ctx context.Context) error {
	for deadline := time.Now().Add(joinPatience); ; {
		logErr, tableErr := d.load(ctx)
		if settings := d.Overrides.Settings(); settings != nil {
			if err := errors.Join(logErr, tableErr); err != nil {
				d.Logger.Warn("starting with one backend only", "error", err)
			}
			d.Bus.SetPartitions(int(settings.Partitions))
			return nil
		}
		err := errors.Join(logErr, tableErr)
		switch {
		case err == nil:
			return errors.New("this deployment has no settings: run `shortline setup`")
		case errors.Is(err, eventlog.ErrNotSetUp), errors.Is(err, store.ErrNotSetUp),
			time.Now().After(deadline), !retry.Sleep(ctx, joinPause):
			return fmt.Errorf("read the deployment's settings: %w", err)
		}
	}
}

// NeedBoth fails unless both backends answer. It must not be called while Run runs.
func (d *Deployment) NeedBoth(ctx context.Context) error { return errors.Join(d.load(ctx)) }

func (d *Deployment) load(ctx context.Context) (logErr, tableErr error) {
	var both sync.WaitGroup
	both.Go(func() { logErr = d.tail.CatchUp(ctx) })
	both.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, tableTimeout)
		defer cancel()
		var stored *event.Event
		if stored, tableErr = d.storedSettings(ctx); stored != nil {
			d.Overrides.Apply(stored)
		}
	})
	both.Wait()
	return logErr, tableErr
}

// Run keeps the overrides up to date and sends the outbox, until ctx ends.
func (d *Deployment) Run(ctx context.Context) {
	var both sync.WaitGroup
	both.Go(func() { d.tail.Run(ctx) })
	both.Go(func() { d.Outbox.Run(ctx) })
	both.Wait()
}
