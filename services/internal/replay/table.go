package replay

import (
	"context"
	"slices"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/apikey"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

const scanPage = 1000

// FromTable publishes every link, which refills the caches of running edges, and every takedown and API key
// that the overrides lack.
func FromTable(ctx context.Context, d *deployment.Deployment, progress Progress, summary *Summary) error {
	r := newRun(d, progress, summary)
	if err := r.publishKeys(ctx); err != nil {
		return err
	}
	for cursor := ""; ; {
		var page link.Page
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

func (r *run) publishLink(ctx context.Context, l link.Link) error {
	if l.TakedownVersion > r.Overrides.Takedown(l.Code).Version {
		if err := r.Bus.Publish(ctx, eventlog.Overrides, l.Code, l.TakedownEvent()); err != nil {
			return err
		}
	}
	err := r.Bus.Publish(ctx, eventlog.Links, l.Code, l.Event())
	if err == nil {
		r.Written.Add(1)
	}
	return err
}

func (r *run) publishKeys(ctx context.Context) error {
	keys, err := apikey.Table{Store: r.Store}.List(ctx)
	if err != nil {
		return err
	}
	return each(ctx, r, slices.Values(keys), func(ctx context.Context, key *event.APIKey) error {
		if key.Version <= r.Overrides.Key(key.Name).GetVersion() {
			return nil
		}
		return r.Bus.Publish(ctx, eventlog.Overrides, key.Name, apikey.Event(key))
	})
}
