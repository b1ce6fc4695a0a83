package manage

import (
	"context"
	"slices"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/web/httpd"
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
	outcome, err := s.links.SetTakenDown(ctx, l.ID(), down)
	if outcome.Link != nil {
		s.logger.Info("takedown", "code", l.ID(), "taken_down", down, "by", r.caller.Name)
	}
	return s.answerChange(ctx, fasthttp.StatusNoContent, outcome, err)
}

func (s *service) listTakedowns(context.Context, request) (int, any, error) {
	if !s.overrides.Complete() {
		return 0, nil, httpd.NewProblem(fasthttp.StatusServiceUnavailable, "The takedowns have not been read from the event log yet.")
	}
	codes := []string{}
	for code, takedown := range s.overrides.Takedowns() {
		if takedown.TakenDown {
			codes = append(codes, code)
		}
	}
	slices.Sort(codes)
	return fasthttp.StatusOK, map[string]any{"codes": codes}, nil
}
