package manage

import (
	"context"
	"maps"
	"slices"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/link"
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
	// The field codes is older than domains, so it has only the default domain's.
	codes, shown, takedowns := []string{}, []takedownJSON{}, s.overrides.Takedowns()
	for _, name := range slices.Sorted(maps.Keys(takedowns)) {
		id := link.ParseID(name)
		if !takedowns[name].TakenDown {
			continue
		}
		if shown = append(shown, takedownJSON{id.Domain, id.Code, s.site.ShortURL(id)}); id.Domain == "" {
			codes = append(codes, id.Code)
		}
	}
	return fasthttp.StatusOK, map[string]any{"codes": codes, "takedowns": shown}, nil
}

type takedownJSON struct {
	Domain   string `json:"domain"`
	Code     string `json:"code"`
	ShortURL string `json:"short_url"`
}
