package manage

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
)

const maxBatch = 1000

type batchResult struct {
	Status int       `json:"status"`
	Link   *linkJSON `json:"link,omitempty"`
	Detail string    `json:"detail,omitempty"`
}

// createBatch gives each link the result that it would get alone, if they were sent in this order.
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
	c, members := s.newCreation(batch.DryRun), make([]*member, len(asked))
	for i, raw := range asked {
		members[i] = new(member)
		members[i].Draft, members[i].err = s.draft(raw, r.caller)
	}
	c.storePendingOf(ctx, members)
	c.createAll(ctx, members)
	results := make([]batchResult, len(members))
	for i, m := range members {
		if results[i] = (batchResult{Status: m.status, Link: &m.made}); m.err != nil {
			problem := s.problemOf(m.err)
			results[i] = batchResult{Status: problem.Status, Detail: problem.Detail}
		}
	}
	return fasthttp.StatusOK, map[string]any{"results": results}, nil
}

// member is one link of a batch. Once it has an error, no later step works on it.
type member struct {
	link.Draft
	status int
	made   linkJSON
	err    error
}

// storePendingOf reads each partition's backlog once.
func (c creation) storePendingOf(ctx context.Context, members []*member) {
	byPartition := groups(members, func(m *member) (any, bool) { return pending.PartitionOf(c.log, m.ID()), c.mayBePending(m.Draft) })
	inBulk(ctx, c.workers, byPartition, func(_ int, members []*member) {
		var ids []link.ID
		for _, m := range members {
			ids = append(ids, m.ID())
		}
		err := c.storePending(ctx, c.catalog, ids...)
		for _, m := range members {
			m.err = err
		}
	})
}

// createAll keeps the order of the members that may compete for a code.
func (c creation) createAll(ctx context.Context, members []*member) {
	rivals := groups(members, func(m *member) (any, bool) {
		if m.Code == "" {
			return m, true
		}
		return strings.ToLower(m.ID().String()), true
	})
	inBulk(ctx, c.workers, rivals, func(_ int, members []*member) {
		for _, m := range members {
			m.status, m.made, m.err = c.create(ctx, m.Draft)
		}
	})
}

// groups sorts the members that have no error, and that groupOf wants, by what it returns.
func groups(members []*member, groupOf func(*member) (group any, wanted bool)) [][]*member {
	byGroup := map[any][]*member{}
	for _, m := range members {
		if m.err != nil {
			continue
		}
		if group, wanted := groupOf(m); wanted {
			byGroup[group] = append(byGroup[group], m)
		}
	}
	return slices.Collect(maps.Values(byGroup))
}
