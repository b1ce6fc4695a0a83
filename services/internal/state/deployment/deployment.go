// Package deployment sets up a log and a table as one deployment, and joins a process to it.
package deployment

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/state/audit"
	"github.com/shortline-dev/shortline/services/internal/state/blocks"
	"github.com/shortline-dev/shortline/services/internal/state/domains"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/state/tags"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// joinPatience is how long a starting process waits for one of the two backends.
	joinPatience = 10 * time.Second
	joinPause    = 500 * time.Millisecond
	// A service goes on without a table that is this slow. A command that needs both backends waits longer.
	tablePatience, commandPatience = 2 * time.Second, 30 * time.Second
)

// Deployment is what the services of one process share. Each takes from it the parts that it needs.
type Deployment struct {
	Log       *eventlog.Client
	Outbox    *eventlog.Outbox
	Table     table.Table
	Links     *links.Catalog
	Overrides *overrides.Set
	Domains   domains.Register
	Blocks    blocks.Register
	Audit     *audit.Trail
	Tags      *tags.Roll
	Alarm     table.Alarm
	Logger    *slog.Logger
	Retries   *retry.Monitor
	Registry  prometheus.Registerer
	// Now is the clock for all that is stored, expires or goes stale. Time limits use the real one.
	Now func() time.Time

	tail *overrides.Tail
	// tableWasEmpty is set if Join found settings in the log, and a table without them.
	tableWasEmpty bool
}

// New does no I/O. Call Setup or Join next.
func New(log eventlog.Log, t table.Table, logger *slog.Logger, retries *retry.Monitor, registry prometheus.Registerer, now func() time.Time) *Deployment {
	registry.MustRegister(retries)
	client, set := eventlog.NewClient(log, logger, retries, registry), overrides.NewSet(now)
	catalog, alarm := links.New(t, client, set, now), damageAlarm(logger, registry)
	catalog.Tags, catalog.Alarm = tags.NewRoll(t, alarm, retries, now), alarm
	return &Deployment{
		Log: client, Outbox: client.NewOutbox(registry), Table: t, Links: catalog, Tags: catalog.Tags, Overrides: set,
		Domains: domains.Register{Table: t, Known: set, Alarm: alarm}, Blocks: blocks.New(t, set, alarm), Audit: audit.New(t, alarm, logger, retries, now),
		Alarm: alarm, Logger: logger, Retries: retries, Registry: registry, Now: now, tail: overrides.NewTail(set, client, logger, retries),
	}
}

// Join learns the deployment's settings, for which either backend is enough. It fails if one answers that this
// process, or its other backend, is not of this deployment: waiting would mend neither.
func (d *Deployment) Join(ctx context.Context) error {
	for deadline := time.Now().Add(joinPatience); ; {
		found := d.load(ctx, tablePatience)
		err := errors.Join(found.logErr, found.tableErr)
		// Without the log, only the table can say which hosts are not the default domain, and what is blocked.
		var rulesErr error
		if found.logErr != nil {
			rulesErr = d.loadDomainsAndBlocks(ctx)
			err = errors.Join(err, rulesErr)
		} else if found.tableErr == nil {
			_ = d.loadDomainsAndBlocks(ctx) // for one whose event was lost; after a failure, the log's word stands
		}
		switch settings := d.Overrides.Settings(); {
		case errors.Is(err, eventlog.ErrRefused), errors.Is(err, table.ErrRefused):
			return err
		case settings != nil && rulesErr == nil:
			if err != nil {
				d.Logger.Warn("starting with one backend only", "error", err)
			}
			d.Log.SetPartitions(int(settings.Partitions))
			d.tableWasEmpty = found.tableErr == nil && found.inTable == nil
			return found.checkPair()
		case err == nil:
			return errors.New("this deployment has no settings: run `shortline setup`")
		case errors.Is(err, eventlog.ErrNotSetUp), errors.Is(err, table.ErrNotSetUp),
			time.Now().After(deadline), !retry.Sleep(ctx, joinPause):
			return fmt.Errorf("read the deployment's settings: %w", err)
		}
	}
}

func (d *Deployment) loadDomainsAndBlocks(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tablePatience)
	defer cancel()
	return errors.Join(d.Domains.Refresh(ctx), d.Blocks.Refresh(ctx))
}

// NeedBoth fails unless both backends answer. It must not be called while Run runs.
func (d *Deployment) NeedBoth(ctx context.Context) error {
	found := d.load(ctx, commandPatience)
	return errors.Join(found.logErr, found.tableErr)
}

// Recorded says what the backends hold of an earlier setup.
type Recorded struct {
	// Partitions is the recorded count, or 0 if neither backend has one.
	Partitions     int
	InLog, InTable bool
}

// Recorded needs an answer from both backends, but neither has to be set up.
func (d *Deployment) Recorded(ctx context.Context) (Recorded, error) {
	found := d.load(ctx, commandPatience)
	for _, err := range []error{found.logErr, found.tableErr} {
		if err != nil && !errors.Is(err, eventlog.ErrNotSetUp) && !errors.Is(err, table.ErrNotSetUp) {
			return Recorded{}, err
		}
	}
	return Recorded{Partitions: int(d.Overrides.Settings().GetPartitions()), InLog: found.inLog != nil, InTable: found.inTable != nil}, nil
}

// copies are the settings as each backend has them: nil where it has none, or gave an error.
type copies struct {
	inLog, inTable   *event.Settings
	logErr, tableErr error
}

func (c copies) checkPair() error {
	if c.inTable.GetVersion() == c.inLog.GetVersion() && !proto.Equal(c.inTable, c.inLog) {
		return errors.New("the table and the topics are of two deployments: check --kafka-brokers, the region and --dynamodb-endpoint")
	}
	return nil
}

// CheckTable keeps a table that isn't the log's from passing for one with no links. Setup writes the table first,
// so no settings reach the log without it.
func (d *Deployment) CheckTable() error {
	if d.tableWasEmpty {
		return errors.New("the topics are set up, but the table is empty, so every stored link would give 404: check the region and " +
			"--dynamodb-endpoint or, if the table was lost, run `shortline replay --since all`")
	}
	return nil
}

func (d *Deployment) load(ctx context.Context, tableTimeout time.Duration) (found copies) {
	var both sync.WaitGroup
	both.Go(func() { found.logErr = d.tail.CatchUp(ctx) })
	both.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, tableTimeout)
		defer cancel()
		found.inTable, found.tableErr = d.storedSettings(ctx)
	})
	both.Wait()
	found.inLog = d.tail.Settings()
	d.Overrides.Apply(settingsEvent(found.inTable))
	return found
}

// Run keeps the overrides up to date, and sends the outbox and the audit entries and tags that wait, until ctx ends.
func (d *Deployment) Run(ctx context.Context) {
	var all sync.WaitGroup
	all.Go(func() { d.tail.Run(ctx) })
	all.Go(func() { d.Outbox.Run(ctx) })
	all.Go(func() { d.Audit.Run(ctx) })
	all.Go(func() { d.Tags.Run(ctx) })
	all.Wait()
}
