// Package deployment sets up a log and a table as one deployment, and joins a process to it.
package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/analytics"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/state/audit"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/outbox"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/state/sets"
	"github.com/shortline-dev/shortline/services/internal/tool/ambient"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// joinPatience is how long a starting process waits for one of the two backends.
	joinPatience = 10 * time.Second
	joinPause    = 500 * time.Millisecond
	// A service goes on without a table that is this slow. A command that needs both backends waits longer.
	tablePatience, commandPatience = 2 * time.Second, 30 * time.Second
	// setsPatience is for reading every set from a table that answers, which at their limits is some hundred pages.
	setsPatience = time.Minute
)

// Deployment is what the services of one process share. Only a service's constructor takes it, and hands each of its
// parts what that needs.
type Deployment struct {
	ambient.Env
	Log       *eventlog.Client
	Outbox    *outbox.Outbox
	Table     table.Table
	Links     *links.Catalog
	Overrides *overrides.Set
	Sets      sets.Store
	Audit     audit.Trail
	Poller    *Poller
	Alarm     table.Alarm
	// Analytics is nil if the process has no analytics store.
	Analytics *analytics.Store

	tail *overrides.Tail
	// joined is what Join found.
	joined copies
}

// New does no I/O. Call Setup or Join next.
func New(log eventlog.Log, t table.Table, logger *slog.Logger, retries *retry.Monitor, registry prometheus.Registerer, now func() time.Time) *Deployment {
	registry.MustRegister(retries)
	d := &Deployment{Table: t, Env: ambient.Env{Logger: logger, Retries: retries, Registry: registry, Now: now}}
	d.Log = eventlog.NewClient(log, logger, retries, registry)
	d.Alarm = damageAlarm(logger, registry)
	d.Overrides = overrides.NewSet()
	d.tail = overrides.NewTail(d.Overrides, d.Log, logger, retries)
	d.Audit = audit.Trail{Table: t, Alarm: d.Alarm, Now: now}
	d.Outbox = outbox.New(d.Audit, d.Log, logger)
	d.Sets = sets.Store{Table: t, Known: d.Overrides, Log: d.Log, Outbox: d.Outbox, Alarm: d.Alarm, CatchUp: d.catchUp}
	d.Links = links.New(t, d.Log, d.Outbox, d.Overrides, now)
	d.Links.Alarm = d.Alarm
	d.Poller = newPoller(d)
	return d
}

// Join learns the deployment's settings, for which either backend is enough. It fails if one answers that this
// process, or its other backend, is not of this deployment: waiting would mend neither.
func (d *Deployment) Join(ctx context.Context) error {
	for deadline := time.Now().Add(joinPatience); ; {
		found := d.load(ctx, tablePatience)
		err := errors.Join(found.logErr, found.tableErr)
		// Without the log, only the table can say which hosts are not the default domain, and what is blocked.
		var setsErr error
		if found.logErr != nil {
			setsErr = found.tableErr
			if setsErr == nil {
				setsErr = d.loadSets(ctx)
				err = errors.Join(err, setsErr)
			}
		} else if found.tableErr == nil {
			_ = d.Poller.Poll(ctx) // for a change that the log has yet to get; after a failure, the log's word stands
		}
		switch settings := d.Overrides.Settings(); {
		case errors.Is(err, eventlog.ErrRefused), errors.Is(err, table.ErrRefused):
			return err
		case settings != nil && setsErr == nil:
			if err != nil {
				d.Logger.Warn("starting with one backend only", "error", err)
			}
			d.Log.SetPartitions(int(settings.Partitions))
			d.joined = found
			return found.checkPair()
		case err == nil:
			return errors.New("this deployment has no settings: run `shortline setup`")
		case errors.Is(err, eventlog.ErrNotSetUp), errors.Is(err, table.ErrNotSetUp),
			time.Now().After(deadline), !retry.Sleep(ctx, joinPause):
			return fmt.Errorf("read the deployment's settings: %w", err)
		}
	}
}

// loadSets can do without an unreadable key, membership or webhook. Without any other member it would let visitors through.
func (d *Deployment) loadSets(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, setsPatience)
	defer cancel()
	if err := d.Sets.Load(ctx, overrides.Keys, overrides.Memberships, overrides.Webhooks); err != nil && !table.IsUnreadable(err) {
		return err
	}
	return d.Sets.Load(ctx, overrides.Workspaces, overrides.Domains, overrides.Blocks)
}

// catchUp asks the log, and only then the outbox. Neither costs more for a large set. Run must be running.
func (d *Deployment) catchUp(ctx context.Context) error {
	syncing, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if d.tail.Sync(syncing) == nil {
		return nil
	}
	return d.Poller.Poll(ctx)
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

// CheckTable keeps a table that isn't the log's from passing for one with no links, and one of an earlier layout from
// passing for one with no keys or blocks. Setup writes the table first, so no settings reach the log without it.
func (d *Deployment) CheckTable() error {
	if d.joined.inLog != nil && d.joined.tableErr == nil && d.joined.inTable == nil {
		return errors.New("the topics are set up, but the table is empty, so every stored link would give 404: check the region and " +
			"--dynamodb-endpoint or, if the table was lost, run `shortline replay --since all`")
	}
	if d.Overrides.Settings().GetRestoring() {
		return errRestoring
	}
	if cmp.Or(d.joined.inTable, d.Overrides.Settings()).GetLayout() < Layout {
		return errors.New("the table is as an earlier release left it: stop manage and the writer, and run `shortline setup`")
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
	return found
}

// Run keeps the overrides up to date, and resends what the log did not take, until ctx ends.
func (d *Deployment) Run(ctx context.Context) {
	var all sync.WaitGroup
	all.Go(func() { d.tail.Run(ctx) })
	all.Go(func() { d.Poller.run(ctx) })
	all.Go(func() { d.Outbox.Resend(ctx) })
	all.Wait()
}
