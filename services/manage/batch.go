package manage

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/valyala/fasthttp"
)

const maxBatch = 1000

type batchResult struct {
	Status int    `json:"status"`
	Link   any    `json:"link,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func (s *service) createBatch(ctx context.Context, r request) (int, any, error) {
	var batch struct {
		// An array drops what doesn't fit. A slice would grow to many times the size of a body of tiny elements.
		Links  [maxBatch + 1]json.RawMessage `json:"links"`
		DryRun bool                          `json:"dry_run"`
	}
	if err := decode(r.http.PostBody(), &batch); err != nil {
		return 0, nil, err
	}
	asked := slices.DeleteFunc(batch.Links[:], func(raw json.RawMessage) bool { return raw == nil })
	if len(asked) == 0 || len(asked) > maxBatch {
		return 0, nil, badRequest("The field links must have 1 to %d links.", maxBatch)
	}
	members, checker := make([]*member, len(asked)), s.checker(ctx)
	for i, raw := range asked {
		members[i] = new(member)
		members[i].Draft, members[i].err = s.draft(checker, raw, r.caller)
		members[i].checkTyping(r)
	}
	s.newCreation(batch.DryRun).run(ctx, members)
	results := make([]batchResult, len(members))
	for i, m := range members {
		if results[i] = (batchResult{Status: m.status, Link: warned(m.made, m.slip)}); m.err != nil {
			problem := s.problemOf(m.err)
			results[i] = batchResult{Status: problem.Status, Detail: problem.Detail}
		}
	}
	return fasthttp.StatusOK, map[string]any{"results": results}, nil
}
