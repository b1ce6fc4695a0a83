package manage

import (
	"context"
	"slices"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/link"
)

func (s *service) takeDown(ctx context.Context, r request) (int, any, error) {
	return s.takedown(ctx, r, true)
}

func (s *service) putBack(ctx context.Context, r request) (int, any, error) {
	return s.takedown(ctx, r, false)
}

func (s *service) takedown(ctx context.Context, r request, down bool) (int, any, error) {
	l, err := s.find(ctx, r)
	if err != nil {
		return 0, nil, err
	}
	// One that is half stored is published too, or the edges would go on serving the link from the index.
	if l, err = s.setTakenDown(ctx, l.Code, down); l.Version == 0 {
		return 0, nil, err
	}
	s.Logger.Info("takedown", "code", l.Code, "taken_down", down, "by", r.caller.Name)
	published := s.publish(ctx, l)
	if 0 < l.TakedownVersion && l.TakedownVersion < l.Version { // a repeat after an edit: the first may be unpublished
		published = s.publishOverride(ctx, l.Code, l.TakedownEvent()) && published
	}
	if err != nil {
		return 0, nil, err
	}
	return s.answerChange(l, fasthttp.StatusNoContent, published)
}

func (s *service) setTakenDown(ctx context.Context, code string, down bool) (link.Link, error) {
	// The edges may know a later takedown than a table that was restored from a backup.
	known := s.Overrides.Takedown(code).Version
	return s.Links.Update(ctx, code, func(l *link.Link) error {
		if l.TakenDown != down || l.TakedownVersion < known {
			l.Version = max(l.Version, known) + 1
			l.TakenDown, l.TakedownVersion = down, l.Version
		}
		return nil
	})
}

func (s *service) listTakedowns(context.Context, request) (int, any, error) {
	if !s.Overrides.Complete() {
		return 0, nil, httpd.NewProblem(fasthttp.StatusServiceUnavailable, "The takedowns have not been read from the event log yet.")
	}
	codes := []string{}
	for code, takedown := range s.Overrides.Takedowns() {
		if takedown.TakenDown {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return fasthttp.StatusOK, map[string]any{"codes": codes}, nil
}
