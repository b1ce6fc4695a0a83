package manage

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/blocks"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

const blocksPage = 1000

type blockJSON struct {
	Pattern   string    `json:"pattern"`
	Key       string    `json:"key,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Warning   string    `json:"warning,omitempty"`
}

func blockJSONOf(b *event.Block) blockJSON {
	return blockJSON{Pattern: b.Pattern, Key: b.Key, CreatedAt: link.Time(b.CreatedMicros)}
}

// pattern returns the parameter's normal form.
func (r request) pattern() (string, error) {
	// A URL that is pasted as it is ends at its first "&", and would block more than was meant.
	if query := r.queryArgs(); !query.Has("pattern") || query.Len() > 1 && !r.http.IsGet() {
		return "", badRequest("Send the parameter pattern and no other, with any & in it as %%26.")
	}
	pattern, err := destination.ParsePattern(r.query("pattern"))
	if err != nil {
		return "", badRequest("%s", err)
	}
	if owner, isOwner := strings.CutPrefix(pattern, destination.OwnerPrefix); isOwner && !link.IsOwner(owner) {
		return "", badRequest("The owner in the pattern must be %s.", link.OwnerRule)
	}
	return pattern, nil
}

func (s *service) listBlocks(ctx context.Context, r request) (_ int, _ any, err error) {
	only := ""
	if r.query("pattern") != "" {
		if only, err = r.pattern(); err != nil {
			return 0, nil, err
		}
	}
	if err := s.unlessLogKnows(s.blocks.Refresh(ctx)); err != nil {
		return 0, nil, err
	}
	all := slices.DeleteFunc(s.overrides.Blocks(), func(b overrides.Block) bool { return b.Lifted || only != "" && b.Pattern != only })
	slices.SortFunc(all, func(a, b overrides.Block) int { return strings.Compare(a.Pattern, b.Pattern) })
	page, next, err := pageAfter(r, blocksPage, all, overrides.Block.GetPattern)
	shown := make([]blockJSON, len(page))
	for i, b := range page {
		shown[i] = blockJSONOf(b.Block)
	}
	return fasthttp.StatusOK, pageOf("blocks", shown, next), err
}

func (s *service) block(ctx context.Context, r request) (int, any, error) {
	pattern, err := r.pattern()
	if err != nil {
		return 0, nil, err
	}
	b, isNew, err := s.blocks.Block(ctx, pattern, r.caller.Name, s.now())
	if err != nil {
		return 0, nil, err
	}
	switch shown := s.publishBlock(ctx, r, "block.added", b); {
	case shown.Warning != "":
		return fasthttp.StatusAccepted, shown, nil
	case isNew:
		return fasthttp.StatusCreated, shown, nil
	default:
		return fasthttp.StatusOK, shown, nil
	}
}

func (s *service) liftBlock(ctx context.Context, r request) (int, any, error) {
	pattern, err := r.pattern()
	if err != nil {
		return 0, nil, err
	}
	b, _, err := s.blocks.Lift(ctx, pattern)
	if errors.Is(err, table.ErrNotFound) {
		err = httpd.NewProblem(fasthttp.StatusNotFound, "No block has the pattern %q. A host in the file of --blocklist is lifted there.", pattern)
	}
	if err != nil {
		return 0, nil, err
	}
	if shown := s.publishBlock(ctx, r, "block.lifted", b); shown.Warning != "" {
		return fasthttp.StatusAccepted, shown, nil
	}
	return fasthttp.StatusNoContent, nil, nil
}

// publishBlock publishes each version once, since the topic overrides is kept for ever.
func (s *service) publishBlock(ctx context.Context, r request, action string, b *event.Block) blockJSON {
	shown := blockJSONOf(b)
	if b.Version > s.overrides.Block(b.Pattern).Published && !s.outbox.Try(ctx, blocks.Message(s.log, b)) {
		shown.Warning = unpublishedDomain // a block spreads as a domain does
	}
	s.audit(r, action, b.Pattern)
	return shown
}
