package manage

import (
	"context"
	"errors"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

// creation is where a request's links go. A dry run is the same work on a scratch table, which nobody is told of.
type creation struct {
	*service
	catalog *links.Catalog
	scratch *table.Scratch // nil but in a dry run
}

func (s *service) newCreation(dryRun bool) creation {
	if !dryRun {
		return creation{service: s, catalog: s.links}
	}
	scratch := table.NewScratch(s.table)
	return creation{s, s.links.In(scratch), scratch}
}

func (s *service) createOne(ctx context.Context, r request) (int, any, error) {
	d, err := s.draft(r.http.PostBody(), r.caller)
	if err == nil && s.mayBePending(d) {
		err = s.storePending(ctx, s.links, d.ID())
	}
	if err != nil {
		return 0, nil, err
	}
	status, made, err := s.newCreation(false).create(ctx, d)
	if status == fasthttp.StatusCreated {
		r.http.Response.Header.Set(fasthttp.HeaderLocation, "/api/v1/links/"+made.Code)
	}
	return status, made, err
}

func (s *service) draft(body []byte, caller link.Caller) (link.Draft, error) {
	var asked link.Request
	if err := decode(body, &asked); err != nil {
		return link.Draft{}, err
	}
	return s.rules.Draft(asked, caller, s.now())
}

// create returns 201 for a new link, and 200 for one that an earlier request just like this one made.
func (c creation) create(ctx context.Context, d link.Draft) (int, linkJSON, error) {
	outcome, err := c.catalog.Create(ctx, d)
	if err != nil {
		return 0, linkJSON{}, err
	}
	made := c.linkJSON(outcome.Link)
	if c.scratch == nil {
		if !c.announce(ctx, outcome) {
			made.Warning = unpublishedCreate
		}
	} else if _, unreal := c.scratch.Has(links.Address(outcome.Link.ID())); unreal && d.Spare != "" {
		// Whoever knew a URL's code before it is stored could take it for a link of their own.
		made.Code, made.ShortURL = "", ""
	}
	if outcome.New {
		return fasthttp.StatusCreated, made, nil
	}
	return fasthttp.StatusOK, made, nil
}

// announce tells the edges of a change, and reports whether the log has it. If not, the outbox keeps trying.
func (s *service) announce(ctx context.Context, outcome links.Outcome) bool {
	return s.outbox.Try(ctx, s.links.Announce(outcome)...)
}

// mayBePending reports whether an edge may have answered for another link with the draft's code.
func (s *service) mayBePending(d link.Draft) bool {
	return d.Spare == "" && s.overrides.IsHashCode(d.Code)
}

// storePending stores the links of these IDs, which share a partition, ahead of the writer. Afterwards the catalog has
// every link that was answered with one of them, even if the writer is down. The writer still announces them.
func (s *service) storePending(ctx context.Context, catalog *links.Catalog, ids ...link.ID) error {
	drafts, err := pending.Read(ctx, s.log, ids...)
	if err != nil {
		s.warn.Do(func() { s.logger.Warn("cannot read the pending commands", "error", err) })
		return httpd.NewProblem(fasthttp.StatusServiceUnavailable,
			"This code has the shape of a hash code, and the log can't tell just now whether a new link has it.")
	}
	for _, d := range drafts {
		if _, err := catalog.Create(ctx, d); err != nil && !errors.Is(err, link.ErrConflict) {
			return err
		}
	}
	return nil
}
