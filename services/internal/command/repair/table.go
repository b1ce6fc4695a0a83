package repair

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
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
	defer r.reportUnreadable()
	if err := r.publishKeys(ctx); err != nil {
		return err
	}
	// A link that is passed over gives 503, but a domain or a block that is passed over would let visitors through. So
	// that is an error, once all the rest is published.
	unread := []error{r.persist(ctx, d.Domains.Refresh), r.persist(ctx, d.Blocks.Refresh)}
	for _, err := range unread {
		if err != nil && !table.IsUnreadable(err) {
			return err
		}
	}
	if err := r.publishDomains(ctx); err != nil {
		return err
	}
	if err := r.publishBlocks(ctx); err != nil {
		return err
	}
	return cmp.Or(r.publishLinks(ctx), errors.Join(unread...))
}

func (r *run) publishLinks(ctx context.Context) error {
	for cursor := ""; ; {
		var page links.Page
		err := r.persist(ctx, func(ctx context.Context) (err error) {
			page, err = r.links.Scan(ctx, cursor, scanPage)
			return err
		})
		if err == nil {
			r.Read.Add(int64(len(page.Links)))
			err = each(ctx, r, slices.Values(page.Links), r.publishLink)
		}
		for _, id := range page.Unreadable {
			r.unreadable.Store(id.String(), errors.New("it is damaged, or of a newer format"))
		}
		r.progress.Advance(len(page.Links))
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
	keys, err := r.ring.List(ctx, r.overrides, func(err error) { r.unreadable.Store(err.Error(), err) })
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
	return each(ctx, r, maps.Values(r.overrides.Domains()), func(ctx context.Context, d *event.Domain) error {
		if d.Version <= r.overrides.PublishedDomain(d.Host) {
			return nil
		}
		return r.log.Send(ctx, domains.Message(r.log, d))
	})
}

func (r *run) publishBlocks(ctx context.Context) error {
	return each(ctx, r, slices.Values(r.overrides.Blocks()), func(ctx context.Context, b overrides.Block) error {
		if b.Version <= b.Published {
			return nil
		}
		return r.log.Send(ctx, blocks.Message(r.log, b.Block))
	})
}
