package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shortline-dev/shortline/services/follow"
	"github.com/shortline-dev/shortline/services/internal/state/feed"
	"github.com/shortline-dev/shortline/services/internal/state/ingest"
	"github.com/shortline-dev/shortline/services/internal/state/quota"
	"github.com/shortline-dev/shortline/services/internal/state/webhooks"
	"github.com/shortline-dev/shortline/services/internal/tool/geoip"
	"github.com/shortline-dev/shortline/services/internal/tool/ratelimit"
	"github.com/shortline-dev/shortline/services/manage"
	manageservice "github.com/shortline-dev/shortline/services/manage/service"
	"github.com/shortline-dev/shortline/services/shorten"
	"github.com/shortline-dev/shortline/services/writer"
)

type serveCommand struct {
	processFlags
	dataFlag
	Shorten shortenFlags  `embed:""`
	Follow  followFlags   `embed:""`
	Writer  writerFlags   `embed:""`
	Manage  manageFlags   `embed:""`
	Backups scheduleFlags `embed:""`
}

func (s *serveCommand) Run(ctx context.Context, c console) error {
	if err := s.needSecret(); err != nil {
		return err
	}
	return s.run(ctx, c, s.Data, s.Shorten, s.Follow, s.Writer, s.Manage, s.Backups)
}

type shortenCommand struct {
	processFlags
	Flags shortenFlags `embed:""`
}

func (s *shortenCommand) Run(ctx context.Context, c console) error {
	if err := s.needSecret(); err != nil {
		return err
	}
	return s.run(ctx, c, "", s.Flags)
}

type followCommand struct {
	processFlags
	Flags followFlags `embed:""`
}

func (s *followCommand) Run(ctx context.Context, c console) error { return s.run(ctx, c, "", s.Flags) }

type writerCommand struct {
	processFlags
	Flags writerFlags `embed:""`
}

func (s *writerCommand) Run(ctx context.Context, c console) error {
	return s.run(ctx, c, "", s.Flags, readyUnlessStuck{})
}

// readyUnlessStuck is the readiness of a writer that runs alone. It answers no requests, so only its work can tell.
type readyUnlessStuck struct{}

func (readyUnlessStuck) wire(p *process) error {
	const patience = 5 * time.Second // an election is over by then
	p.ready = func() error {
		for action, length := range p.deployment.Retries.Stuck() {
			if length > patience {
				return fmt.Errorf("it has failed to %s for %v", action, length.Round(time.Second))
			}
		}
		return nil
	}
	return nil
}

type manageCommand struct {
	processFlags
	Flags manageFlags `embed:""`
}

func (s *manageCommand) Run(ctx context.Context, c console) error {
	if err := s.needSecret(); err != nil {
		return err
	}
	return s.run(ctx, c, "", s.Flags)
}

type shortenFlags struct {
	ShortenRate    float64       `group:"Shorten" default:"10" help:"Creates a second for each client or key; 0 is no limit."`
	ShortenBurst   int           `group:"Shorten" default:"100" help:"Creates that a client or key may make at once."`
	PublishTimeout time.Duration `group:"Shorten" placeholder:"DURATION" help:"How long to wait for the log before writing to the table. By default 200ms, or 2s in a data folder. A create takes at most twice this, or up to 4 s more while the edge is short of CPU."`
}

func (f shortenFlags) Validate() error {
	return cmp.Or(atLeast("shorten-rate", f.ShortenRate, 0), atLeast("shorten-burst", f.ShortenBurst, 1),
		atLeast("publish-timeout", cmp.Or(f.PublishTimeout, time.Millisecond), time.Millisecond))
}

func (f shortenFlags) wire(p *process) error {
	return shorten.Register(p.mux, p.deployment, shorten.Config{
		Codes: p.codes, Policy: p.policy, Proxies: p.proxies, Keys: p.keys, RequireKey: p.requireKey,
		Rate: ratelimit.Rate{PerSecond: f.ShortenRate, Burst: f.ShortenBurst},
		// A data folder's table is in the file of its log, and so no way round a disk that is busy.
		PublishTimeout: cmp.Or(f.PublishTimeout, byBackend(p, 200*time.Millisecond, 2*time.Second)),
	})
}

type followFlags struct {
	FollowRate     float64       `group:"Follow" default:"200" help:"Redirects a second for each client; 0 is no limit."`
	FollowBurst    int           `group:"Follow" default:"1000" help:"Redirects that a client may ask for at once."`
	RedirectStatus int           `group:"Follow" default:"302" enum:"301,302,303,307,308" help:"The status of a redirect."`
	RedirectMaxAge time.Duration `group:"Follow" default:"0s" help:"How long clients may cache a redirect, and so miss a change and go uncounted."`
	CacheMB        int           `group:"Follow" name:"cache-mb" default:"256" help:"Memory for cached links, in MiB."`
	CacheTTL       time.Duration `group:"Follow" name:"cache-ttl" default:"15m" help:"How long a cached link is served before the table is asked again. Changes show at once whatever it is."`
	PendingMB      int           `group:"Follow" name:"pending-mb" default:"64" help:"Memory for links that the writer has not stored yet, in MiB."`
	Replay         lookback      `group:"Follow" default:"15m" help:"How far back to fill the cache from at start: a duration, or all."`
	LookupTimeout  time.Duration `group:"Follow" default:"225ms" help:"How long to look for a link that is not cached. The request takes at most a tenth longer. An edge far from the table waits for 15 round trips instead, and up to this long for its replica first."`
	LookupRate     int           `group:"Follow" placeholder:"N" help:"Reads of the table a second, for all misses together, and as many of a replica. By default 3000, or 50000 in a data folder."`
	Clicks         bool          `group:"Follow" default:"true" help:"Count clicks. Turn it off with --clicks=false."`
	replicaFlags
}

func (f followFlags) Validate() error {
	return cmp.Or(atLeast("follow-rate", f.FollowRate, 0), atLeast("follow-burst", f.FollowBurst, 1),
		atLeast("redirect-max-age", f.RedirectMaxAge, 0), atLeast("cache-mb", f.CacheMB, 1), atLeast("pending-mb", f.PendingMB, 1),
		atLeast("cache-ttl", f.CacheTTL, time.Second),
		atLeast("lookup-timeout", f.LookupTimeout, time.Millisecond), atLeast("lookup-rate", f.LookupRate, 0))
}

func (f followFlags) wire(p *process) (err error) {
	var countries *geoip.Database
	if p.countries.GeoIPDB != "" {
		if countries, err = geoip.Open(p.countries.GeoIPDB); err != nil {
			return fmt.Errorf("--geoip-db: %w", err)
		}
	}
	replica, err := f.openReplica(p)
	if err != nil {
		return err
	}
	edge, err := follow.New(p.deployment, follow.Config{
		Policy: p.policy, Proxies: p.proxies, OnlyOwnHost: !p.policy.BaseURLGuessed,
		Rate:           ratelimit.Rate{PerSecond: f.FollowRate, Burst: f.FollowBurst},
		RedirectStatus: f.RedirectStatus, RedirectMaxAge: f.RedirectMaxAge,
		CacheMB: f.CacheMB, CacheTTL: f.CacheTTL, PendingMB: f.PendingMB, WarmFrom: f.Replay.start(),
		LookupTimeout: f.LookupTimeout, ReadsPerSecond: cmp.Or(f.LookupRate, byBackend(p, 3000, 50_000)), Replica: replica,
		Clicks: f.Clicks, CountryHeader: p.countries.CountryHeader, Countries: countries,
	})
	if err != nil {
		return err
	}
	p.cacheMB = f.CacheMB
	edge.Register(p.mux)
	p.ready = edge.Ready
	if replica != nil {
		p.snapshot = edge.Snapshot
	}
	p.keepRunning(edge.Run)
	return nil
}

type writerFlags struct {
	WriterConcurrency int           `group:"Writer" placeholder:"N" help:"Commands to work on at once, at most. By default 512, or 4096 in a data folder. While the table is slow, the writer lowers it as far as 16."`
	ClickInterval     time.Duration `group:"Writer" default:"1s" help:"How often clicks are added to the analytics store."`
	KeepClicks        span          `group:"Writer" placeholder:"DURATION" help:"How long clicks and conversions are kept, such as 400d. By default for ever. Older ones leave every figure, up to a day late."`
}

func (f writerFlags) Validate() error {
	return cmp.Or(atLeast("writer-concurrency", f.WriterConcurrency, 0), atLeast("click-interval", f.ClickInterval, 0))
}

func (f writerFlags) wire(p *process) error {
	d := p.deployment
	dispatcher := webhooks.NewDispatcher(d.Env, d.Sets, feed.New(d.Log, d.Links, d.Logger, d.Now), webhooks.Config{
		Receivers: p.receivers, Interval: byBackend(p, time.Second, 250*time.Millisecond),
	})
	p.background = append(p.background,
		func(ctx context.Context) error {
			most := cmp.Or(f.WriterConcurrency, byBackend(p, 512, 4096))
			// A data folder gains from large commits, and its reads wait for none.
			return writer.Run(ctx, d, writer.Config{
				LeastAtOnce: byBackend(p, 16, most), MostAtOnce: most, SweepInterval: byBackend(p, 10*time.Second, time.Second),
				Alone: dispatcher.Run,
			})
		})
	return f.wireAnalytics(p)
}

func (f writerFlags) wireAnalytics(p *process) error {
	d := p.deployment
	if d.Analytics == nil {
		if d.Overrides.Settings().HasStatistics && strings.TrimSpace(p.flags.ClickHouseURL) == "" {
			return errors.New("this deployment has statistics, which a writer keeps only with --clickhouse-url: " +
				"give that to `shortline setup` and then here, or stop counting clicks with --clickhouse-url=off")
		}
		return nil
	}
	config := ingest.Config{
		ClickInterval: f.ClickInterval, LinkInterval: min(f.ClickInterval, byBackend(p, time.Second, 100*time.Millisecond)),
		SweepInterval: byBackend(p, 10*time.Minute, time.Second), KeepClicks: time.Duration(f.KeepClicks),
		SharesMachine: byBackend(p, false, true),
	}
	p.background = append(p.background, func(ctx context.Context) error {
		return ingest.Run(ctx, d.Env, ingest.Source{Log: d.Log, Table: d.Table, Links: d.Links}, d.Analytics, config)
	})
	return nil
}

type manageFlags struct {
	APIRate  float64 `group:"Manage" name:"api-rate" default:"500" help:"API requests a second for each key; 0 is no limit."`
	APIBurst int     `group:"Manage" name:"api-burst" default:"2000" help:"API requests that a key may make at once."`
	oidcFlags
}

func (f manageFlags) Validate() error {
	return cmp.Or(atLeast("api-rate", f.APIRate, 0), atLeast("api-burst", f.APIBurst, 1))
}

func (f manageFlags) wire(p *process) error {
	d := p.deployment
	config := manageservice.Config{
		Log: d.Log, Table: d.Table, Links: d.Links, Sets: d.Sets, Overrides: d.Overrides, Audit: d.Audit, Analytics: d.Analytics,
		Logger: d.Logger, Now: d.Now, Codes: p.codes, Policy: p.policy, Receivers: p.receivers,
		NoCountries: p.countries.GeoIPDB == "" && (p.countries.CountryHeader == "" || len(p.proxies) == 0),
		BulkWorkers: byBackend(p, 250, 4096), // a data folder gains from large commits
	}
	config.Quotas = &quota.Meter{Known: d.Overrides, Log: d.Log, Store: d.Analytics, Now: d.Now}
	if d.Analytics != nil {
		p.keepRunning(func(ctx context.Context) { config.Quotas.Run(ctx, d.Logger) })
	}
	if p.folder != nil {
		config.Backup = p.backUp
	}
	provider, admins, err := f.read()
	if err != nil {
		return err
	}
	manage.Register(p.mux, manage.Config{
		Provider: provider, Admins: admins,
		Service: config, Proxies: p.proxies, Keys: p.keys, Rate: ratelimit.Rate{PerSecond: f.APIRate, Burst: f.APIBurst},
	})
	return nil
}

func byBackend[T any](p *process, onServers, inFolder T) T {
	if p.folder != nil {
		return inFolder
	}
	return onServers
}

func atLeast[T cmp.Ordered](flag string, value, least T) error {
	if cmp.Less(value, least) {
		return fmt.Errorf("--%s must be at least %v", flag, least)
	}
	return nil
}
