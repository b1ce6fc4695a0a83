package dynamo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/store"
	"github.com/shortline-dev/shortline/services/internal/store/dynamotest"
	"github.com/shortline-dev/shortline/services/internal/store/storetest"
)

func open(tb testing.TB, endpoint string) *Store {
	tb.Helper()
	s, err := Open(tb.Context(), Config{Table: "links", Endpoint: endpoint})
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, s.Close()) })
	return s
}

func setUp(t *testing.T) *Store {
	t.Helper()
	s := open(t, dynamotest.Start(t))
	require.NoError(t, s.Setup(t.Context()))
	return s
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return setUp(t) })
}
