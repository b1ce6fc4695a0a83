package dynamo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/schemas"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/dynamotest"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

func TestMissingTableIsNotSetUp(t *testing.T) {
	for name, err := range tabletest.CallEach(t.Context(), open(t, dynamotest.Start(t))) {
		require.ErrorIs(t, err, table.ErrNotSetUp, name)
	}
}

func TestSetupMayRaceAndRepeat(t *testing.T) {
	s := open(t, dynamotest.Start(t))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { assert.NoError(t, s.Setup(t.Context())) })
	}
	wg.Wait()
	item := tabletest.Link("abc")
	require.NoError(t, s.Put(t.Context(), item, 0))
	require.NoError(t, s.Setup(t.Context()))
	got, err := s.Get(t.Context(), item.Address)
	require.NoError(t, err)
	assert.Equal(t, item, got)
}

// described returns the answer of DescribeTable for our table, with one change.
func described(t *testing.T, from, to string) string {
	t.Helper()
	require.Contains(t, string(schemas.Table), from)
	answer := fmt.Sprintf(`{"Table":%s}`, strings.Replace(string(schemas.Table), from, to, 1))
	require.True(t, json.Valid([]byte(answer)))
	return answer
}

func TestSetupRefusesAnotherTable(t *testing.T) {
	for cause, answer := range map[string]string{
		"it has the keys id (HASH)":   described(t, `"pk", "KeyType"`, `"id", "KeyType"`),
		"key pk that is not a string": described(t, `"S"`, `"B"`),
		"lacks the index by-owner":    described(t, "by-owner", "other"),
		"index by-code has the keys":  described(t, `"code", "KeyType"`, `"url", "KeyType"`),
		"by-code projects too few":    described(t, `"taken_down", `, ""),
		"by-owner projects too few":   described(t, `"ALL"`, `"KEYS_ONLY"`),
	} {
		s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, answer)
		})))
		require.ErrorContains(t, s.Setup(t.Context()), cause)
	}
}

func TestSetupWaitsForTheTableAndItsIndexes(t *testing.T) {
	answers := []string{
		"", // missing
		"{}",
		"", // created, but not visible yet
		described(t, `"TableName"`, `"TableStatus": "CREATING", "TableName"`),
		described(t, `"IndexName"`, `"IndexStatus": "CREATING", "IndexName"`),
		described(t, `"TableName"`, `"TableStatus": "ACTIVE", "TableName"`),
	}
	var calls atomic.Int32
	s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if answer := answers[calls.Add(1)-1]; answer == "" {
			fail(w, "ResourceNotFoundException", "")
		} else {
			_, _ = fmt.Fprint(w, answer)
		}
	})))
	require.NoError(t, s.Setup(t.Context()))
	assert.EqualValues(t, len(answers), calls.Load())
}

func TestSetupEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	answer := described(t, `"TableName"`, `"TableStatus": "CREATING", "TableName"`)
	var calls atomic.Int32
	s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 3 {
			cancel()
		}
		_, _ = fmt.Fprint(w, answer)
	})))
	require.ErrorIs(t, s.Setup(ctx), context.Canceled)
}
