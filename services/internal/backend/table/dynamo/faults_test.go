package dynamo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/dynamotest"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

func operation(r *http.Request) string {
	_, name, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return name
}

// fail answers with one of DynamoDB's exceptions. The fields are more JSON, each after a comma.
func fail(w http.ResponseWriter, exception, fields string) {
	w.WriteHeader(http.StatusBadRequest)
	_, _ = fmt.Fprintf(w, `{"__type":"com.amazonaws.dynamodb.v20120810#%s"%s}`, exception, fields)
}

// behind returns a store, set up, whose calls of one operation go to fault, which may pass them on.
func behind(t *testing.T, name string, fault func(w http.ResponseWriter, r *http.Request, table http.Handler)) *Table {
	t.Helper()
	table := dynamotest.Handler()
	s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if operation(r) == name {
			fault(w, r, table)
		} else {
			table.ServeHTTP(w, r)
		}
	})))
	require.NoError(t, s.Setup(t.Context()))
	return s
}

func TestBrokenConnectionsNameTheEndpoint(t *testing.T) {
	endpoint := dynamotest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	s := open(t, endpoint)
	errs := tabletest.CallEach(t.Context(), s)
	errs["Setup"] = s.Setup(t.Context())
	for name, err := range errs {
		require.ErrorContains(t, err, `table "links" at `+endpoint, name)
		require.NotErrorIs(t, err, table.ErrNotFound, name)
		require.NotErrorIs(t, err, table.ErrNotSetUp, name)
	}
}

func TestRefusedConnectionNamesTheEndpoint(t *testing.T) {
	dynamotest.Isolate(t)
	srv := httptest.NewServer(nil)
	s := open(t, srv.URL)
	srv.Close()
	_, err := s.Get(t.Context(), table.CodeAddress("abc"))
	require.ErrorContains(t, err, "at "+srv.URL)
}

func TestSilentServerIsLeftAtTheDeadline(t *testing.T) {
	endpoint := dynamotest.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	s := open(t, endpoint)
	s.timeout = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, callersErr := s.Get(ctx, table.CodeAddress("abc"))

	s.timeout = 20 * time.Millisecond
	errs := tabletest.CallEach(t.Context(), s)
	errs["the caller's deadline"] = callersErr
	for name, err := range errs {
		require.ErrorIs(t, err, context.DeadlineExceeded, name)
		require.ErrorContains(t, err, endpoint, name)
	}
}

func TestThrottlingIsRetriedAFewTimes(t *testing.T) {
	for _, exception := range []string{"ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded"} {
		var refusals atomic.Int32
		s := behind(t, "PutItem", func(w http.ResponseWriter, r *http.Request, table http.Handler) {
			if refusals.Add(-1) >= 0 {
				fail(w, exception, "")
			} else {
				table.ServeHTTP(w, r)
			}
		})
		// More retries than the SDK's own quota allows.
		const puts = 64
		refusals.Store(puts*maxAttempts + maxAttempts - 1)
		var wg sync.WaitGroup
		for range puts {
			wg.Go(func() { assert.ErrorContains(t, s.Put(t.Context(), tabletest.Link("abc"), 0), exception) })
		}
		wg.Wait()
		require.EqualValues(t, maxAttempts-1, refusals.Load())
		require.NoError(t, s.Put(t.Context(), tabletest.Link("abc"), 0))
	}
}

func TestLostAnswerIsAConflictWithTheSameItem(t *testing.T) {
	var lost atomic.Bool
	s := behind(t, "PutItem", func(w http.ResponseWriter, r *http.Request, table http.Handler) {
		if lost.CompareAndSwap(false, true) {
			table.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		table.ServeHTTP(w, r)
	})
	item := tabletest.Link("abc")
	assert.Equal(t, &table.ConflictError{Existing: item}, s.Put(t.Context(), item, 0))
}

func TestOldItemOfAFailedPutIsUsed(t *testing.T) {
	s := behind(t, "PutItem", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		body, _ := io.ReadAll(r.Body)
		assert.Contains(t, string(body), `"ReturnValuesOnConditionCheckFailure":"ALL_OLD"`)
		fail(w, "ConditionalCheckFailedException", `,"Item":{"pk":{"S":"abc"},"sk":{"S":"code"},"version":{"N":"7"}}`)
	})
	assert.Equal(t, &table.ConflictError{Existing: table.Item{Address: table.CodeAddress("abc"), Version: 7}},
		s.Put(t.Context(), tabletest.Link("abc"), 0))
}

func TestFailedPutWithNoOldItemReadsItConsistently(t *testing.T) {
	var down atomic.Bool
	s := behind(t, "GetItem", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		var in struct{ ConsistentRead bool }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&in))
		assert.True(t, in.ConsistentRead)
		if down.Load() {
			fail(w, "AccessDeniedException", "")
			return
		}
		_, _ = io.WriteString(w, `{"Item":{"version":{"N":"7"}}}`)
	})
	item := tabletest.Link("abc")
	require.NoError(t, s.Put(t.Context(), item, 0))
	assert.Equal(t, &table.ConflictError{Existing: table.Item{Version: 7}}, s.Put(t.Context(), item, 0))

	down.Store(true)
	require.ErrorContains(t, s.Put(t.Context(), item, 0), "AccessDeniedException")
}

func TestRefusedCredentialsAreToldFromAnOutage(t *testing.T) {
	for exception, refused := range map[string]bool{
		"UnrecognizedClientException": true, "AccessDeniedException": true, "InvalidSignatureException": true,
		"IncompleteSignatureException": true, "MissingAuthenticationTokenException": true, "ExpiredTokenException": true,
		"InvalidClientTokenId": true, "SignatureDoesNotMatch": true,
		"ThrottlingException": false, "ValidationException": false, "InternalServerError": false,
	} {
		s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fail(w, exception, "") })))
		errs := tabletest.CallEach(t.Context(), s)
		errs["Setup"] = s.Setup(t.Context())
		for name, err := range errs {
			require.ErrorContains(t, err, exception, name)
			assert.Equal(t, refused, errors.Is(err, table.ErrRefused), "%s: %v", name, err)
		}
	}
}

func TestAStatusThatDeniesAccessIsARefusal(t *testing.T) {
	for status, refused := range map[int]bool{401: true, 403: true, 404: false, 503: false} {
		s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "No.", status) })))
		_, err := s.Get(t.Context(), table.CodeAddress("abc"))
		assert.Equal(t, refused, errors.Is(err, table.ErrRefused), "%d: %v", status, err)
	}
}
