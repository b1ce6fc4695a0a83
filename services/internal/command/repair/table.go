package repair

import (
	"context"
	"maps"
	"slices"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/apikey"
	"github.com/shortline-dev/shortline/services/internal/state/blocks"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/domains"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
)

const scanPage = 1000

// FromTable publishes every link, which refills the caches of running edges, and every takedown, API key, domain and
// block that the overrides lack.
func FromTable(ctx context.Context, d *deployment.Deployment, progress Progress, summary *Summary) error {
	r := newRun(d, progress, summary)
	if err := r.publishKeys(ctx); err != nil {
		return err
	}
	if err := r.publishDomains(ctx); err != nil {
		return err
	}
	if err := r.publishBlocks(ctx, d.Blocks); err != nil {
		return err
	}
	for cursor := ""; ; {
		var page links.Page
		err := r.persist(ctx, func(ctx context.Context) (err error) {
			page, err = d.Links.Scan(ctx, cursor, scanPage)
			return err
		})
		if err == nil {
			r.Read.Add(int64(len(page.Links)))
			err = each(ctx, r, slices.Values(page.Links), r.publishLink)
		}
		progress.Advance(len(page.Links))
		if cursor = page.Next; err != nil || cursor == "" {
			return err
		}
	}
}

func (r *run) publishLink(ctx context.Context, l *link.Link) error {
	err := r.log.Send(ctx, r.links.Announce(links.Outcome{Link: l, AboutTakedown: true})...)
	if err == nil {
		r.Written.Add(1)
	}
	return err
}

func (r *run) publishKeys(ctx context.Context) error {
	keys, err := r.ring.List(ctx)
	if err != nil {
		return err
	}
	return each(ctx, r, slices.Values(keys), func(ctx context.Context, key *event.APIKey) error {
		if key.Version <= r.overrides.Key(key.Name).GetVersion() {
			return nil
		}
		return r.log.Send(ctx, r.log.Message(eventlog.Overrides, key.Name, apikey.Event(key)))
	})
}

func (r *run) publishDomains(ctx context.Context) error {
	if err := r.persist(ctx, r.domains.Refresh); err != nil {
		return err
	}
	return each(ctx, r, maps.Values(r.overrides.Domains()), func(ctx context.Context, d *event.Domain) error {
		if d.Version <= r.overrides.PublishedDomain(d.Host) {
			return nil
		}
		return r.log.Send(ctx, domains.Message(r.log, d))
	})
}

func (r *run) publishBlocks(ctx context.Context, stored blocks.Register) error {
	if err := r.persist(ctx, stored.Refresh); err != nil {
		return err
	}
	return each(ctx, r, slices.Values(r.overrides.Blocks()), func(ctx context.Context, b overrides.Block) error {
		if b.Version <= b.Published {
			return nil
		}
		return r.log.Send(ctx, blocks.Message(r.log, b.Block))
	})
}
