package manage

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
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
	links := slices.DeleteFunc(batch.Links[:], func(raw json.RawMessage) bool { return raw == nil })
	if len(links) == 0 || len(links) > maxBatch {
		return 0, nil, badRequest("The field links must have 1 to %d links.", maxBatch)
	}
	drafts, errs := make([]draft, len(links)), make([]error, len(links))
	for i, raw := range links {
		var n newLink
		if errs[i] = decode(raw, &n); errs[i] == nil {
			drafts[i], errs[i] = s.draft(n, r.caller)
		}
	}
	create := s.rehearse
	if !batch.DryRun {
		create = s.create
		s.storePendingOf(ctx, drafts, errs)
	}
	results := make([]batchResult, len(drafts))
	inBulk(ctx, s.workers, byFoldedCode(drafts), func(_ int, rivals []int) {
		for _, i := range rivals {
			results[i] = s.resultOf(ctx, create, drafts[i], errs[i])
		}
	})
	return fasthttp.StatusOK, map[string]any{"results": results}, nil
}

func (s *service) resultOf(ctx context.Context, create func(context.Context, draft) (int, linkJSON, error), d draft, err error) batchResult {
	if err == nil {
		status, made, createErr := create(ctx, d)
		if err = createErr; err == nil {
			return batchResult{Status: status, Link: &made}
		}
	}
	problem := s.problemOf(err)
	return batchResult{Status: problem.Status, Detail: problem.Detail}
}

// storePendingOf reads each partition's backlog once, and sets errs for the drafts of one that it can't.
func (s *service) storePendingOf(ctx context.Context, drafts []draft, errs []error) {
	byPartition := map[eventlog.Partition][]int{}
	for i, d := range drafts {
		if s.mayBePending(d) {
			p := s.Bus.PartitionOf(eventlog.Commands, []byte(d.Code))
			byPartition[p] = append(byPartition[p], i)
		}
	}
	inBulk(ctx, s.workers, slices.Collect(maps.Values(byPartition)), func(_ int, places []int) {
		codes := make([]string, len(places))
		for n, i := range places {
			codes[n] = drafts[i].Code
		}
		err := s.storePending(ctx, codes...)
		for _, i := range places {
			errs[i] = err
		}
	})
}

// byFoldedCode groups the places of the drafts that may compete for a code.
func byFoldedCode(drafts []draft) [][]int {
	groups := make(map[string][]int, len(drafts))
	for i, d := range drafts {
		key := strings.ToLower(d.Code)
		if key == "" {
			key = "#" + strconv.Itoa(i)
		}
		groups[key] = append(groups[key], i)
	}
	return slices.Collect(maps.Values(groups))
}
