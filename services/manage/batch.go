package manage

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	maxBatch = 1000
	// callsInFlight is how many of one request's links are worked on at once.
	callsInFlight = 250
)

type batchResult struct {
	Status int       `json:"status"`
	Link   *linkJSON `json:"link,omitempty"`
	Detail string    `json:"detail,omitempty"`
}

// createBatch gives each link the result that it would get alone, if they were sent in this order.
func (s *service) createBatch(ctx context.Context, r request) (int, any, error) {
	var batch struct {
		Links  []json.RawMessage `json:"links"`
		DryRun bool              `json:"dry_run"`
	}
	if err := decode(r.http.PostBody(), &batch); err != nil {
		return 0, nil, err
	}
	if len(batch.Links) == 0 || len(batch.Links) > maxBatch {
		return 0, nil, badRequest("The field links must have 1 to %d links, and has %d.", maxBatch, len(batch.Links))
	}
	drafts, errs := make([]draft, len(batch.Links)), make([]error, len(batch.Links))
	for i, raw := range batch.Links {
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
	var work errgroup.Group
	work.SetLimit(callsInFlight)
	for _, rivals := range byFoldedCode(drafts) {
		work.Go(func() error {
			for _, i := range rivals {
				results[i] = s.resultOf(ctx, create, drafts[i], errs[i])
			}
			return nil
		})
	}
	return fasthttp.StatusOK, map[string]any{"results": results}, work.Wait()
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
	var work sync.WaitGroup
	for _, places := range byPartition {
		work.Go(func() {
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
	work.Wait()
}

// byFoldedCode groups the places of the drafts that may compete for a code.
func byFoldedCode(drafts []draft) map[string][]int {
	groups := make(map[string][]int, len(drafts))
	for i, d := range drafts {
		key := strings.ToLower(d.Code)
		if key == "" {
			key = "#" + strconv.Itoa(i)
		}
		groups[key] = append(groups[key], i)
	}
	return groups
}
