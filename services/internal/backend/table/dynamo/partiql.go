package dynamo

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// probeInterval is how soon a new policy or server gets batches, after one that would not take them.
const probeInterval = 5 * time.Minute

// partiQL is what we know of whether the server takes our batches.
type partiQL struct {
	works atomic.Bool
	// nextProbe is nil until the server has turned one down.
	nextProbe atomic.Pointer[time.Time]
	// probing is held by the one batch that finds out.
	probing chan struct{}
}

func (p *partiQL) worthTrying() bool {
	next := p.nextProbe.Load()
	return next == nil || time.Now().After(*next)
}

func (p *partiQL) giveUp() {
	p.nextProbe.Store(new(time.Now().Add(probeInterval)))
	p.works.Store(false)
}

// awaitTurn lets batches go one at a time until one has worked. The caller calls done after its own.
func (p *partiQL) awaitTurn(ctx context.Context) (send bool, done func()) {
	if !p.works.Load() {
		select {
		case p.probing <- struct{}{}:
		case <-ctx.Done():
			return false, func() {}
		}
		if !p.works.Load() {
			return p.worthTrying(), func() { <-p.probing }
		}
		<-p.probing
	}
	return true, func() {}
}

// insert stores an item that must be absent: in a batch if other callers are doing the same, and on its own if not,
// or if the batch leaves it unsettled. So every error but a conflict is that of a PutItem.
func (s *Table) insert(ctx context.Context, item table.Item) error {
	alone := s.inserts.callers.Add(1) == 1
	defer s.inserts.callers.Add(-1)
	if !alone && ctx.Err() == nil && s.partiQL.worthTrying() {
		if statement := encodeInsert(s.table, item); len(statement) <= maxStatementBytes {
			if settled, err := s.inserts.join(ctx, insert{address: item.Address, statement: statement}); settled {
				return err
			}
		}
	}
	return s.putItem(ctx, item, 0)
}

// sendBatch settles the inserts that are stored, and those whose rivals it can read.
func (s *Table) sendBatch(ctx context.Context, inserts []insert) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	duplicates := map[table.Address]*insert{}
	for i, response := range s.execute(ctx, inserts) {
		if response.Error == nil {
			inserts[i].settled = true
		} else if response.Error.Code == types.BatchStatementErrorCodeEnumDuplicateItem {
			duplicates[inserts[i].address] = &inserts[i]
		}
	}
	if len(duplicates) > 0 {
		s.readRivals(ctx, duplicates)
	}
}

// execute returns a response for each insert, or none at all.
func (s *Table) execute(ctx context.Context, inserts []insert) []types.BatchStatementResponse {
	send, done := s.partiQL.awaitTurn(ctx)
	defer done()
	if !send {
		return nil
	}
	out, err := call(ctx, s.timeout, s.executeEncoded, encodeBatch(inserts))
	if err != nil {
		// A server that has taken batches may find fault with one, and still take the next.
		oddBatch := s.partiQL.works.Load() && hasCode(err, "Validation")
		if hasCode(err, "AccessDenied") || isUnsupported(err) && !oddBatch {
			s.partiQL.giveUp()
		}
		return nil
	}
	if len(out.Responses) != len(inserts) || !slices.ContainsFunc(out.Responses, wasUnderstoodAndAllowed) {
		s.partiQL.giveUp()
		return nil
	}
	s.partiQL.works.Store(true)
	return out.Responses
}

func wasUnderstoodAndAllowed(response types.BatchStatementResponse) bool {
	return response.Error == nil || response.Error.Code != types.BatchStatementErrorCodeEnumAccessDenied &&
		response.Error.Code != types.BatchStatementErrorCodeEnumValidationError
}

// executeEncoded is BatchExecuteStatement with a body that we have encoded, which is several times cheaper. The SDK
// still signs, retries and reads the answer.
func (s *Table) executeEncoded(ctx context.Context, body []byte, _ ...func(*dynamodb.Options)) (*dynamodb.BatchExecuteStatementOutput, error) {
	setBody := middleware.SerializeMiddlewareFunc("EncodedBody", func(
		ctx context.Context, in middleware.SerializeInput, next middleware.SerializeHandler,
	) (out middleware.SerializeOutput, metadata middleware.Metadata, err error) {
		request, ok := in.Request.(*smithyhttp.Request)
		if !ok {
			return out, metadata, errors.New("the SDK's request is not HTTP")
		}
		if in.Request, err = request.SetStream(bytes.NewReader(body)); err != nil {
			return out, metadata, err
		}
		return next.HandleSerialize(ctx, in)
	})
	return s.client.BatchExecuteStatement(ctx, &dynamodb.BatchExecuteStatementInput{Statements: []types.BatchStatementRequest{}},
		dynamodb.WithAPIOptions(func(stack *middleware.Stack) error { return stack.Serialize.Add(setBody, middleware.After) }))
}

// readRivals settles duplicates as conflicts. PartiQL doesn't return the item that was in the way, and one read of them
// all costs far less than a second failed write for each.
func (s *Table) readRivals(ctx context.Context, duplicates map[table.Address]*insert) {
	wanted := types.KeysAndAttributes{ConsistentRead: new(true)}
	for address := range duplicates {
		wanted.Keys = append(wanted.Keys, encodeKey(address))
	}
	out, err := call(ctx, s.timeout, s.client.BatchGetItem, &dynamodb.BatchGetItemInput{
		RequestItems: map[string]types.KeysAndAttributes{s.table: wanted},
	})
	if err != nil {
		return
	}
	for _, stored := range out.Responses[s.table] {
		rival, err := decodeItem(stored)
		if in := duplicates[rival.Address]; err == nil && in != nil {
			in.settled, in.result = true, &table.ConflictError{Existing: rival}
		}
	}
}
