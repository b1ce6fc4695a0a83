package embedded_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/embedded"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/logtest"
)

func open(t testing.TB) (eventlog.Log, int) {
	log, err := embedded.Open(filepath.Join(t.TempDir(), "log.db"), nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log, 1
}

func TestContract(t *testing.T) { logtest.Run(t, open) }

func BenchmarkLog(b *testing.B) { logtest.Benchmark(b, open) }
