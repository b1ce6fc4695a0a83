package pipeline_test

import (
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafka"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/logtest"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/backend/table/tabletest"
)

func TestLogContract(t *testing.T) {
	logtest.Run(t, func(t testing.TB) (eventlog.Log, int) {
		log, err := kafka.Open(kafka.Config{Brokers: broker.Addrs, Namespace: rand.Text()})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, log.Close()) })
		count, err := log.Setup(t.Context(), 2)
		require.NoError(t, err)
		return log, count
	})
}

func TestStoreContract(t *testing.T) {
	tabletest.Run(t, func(t *testing.T) table.Table {
		s, err := rig.OpenTable(dynamoDB.Endpoint(), rand.Text())
		require.NoError(t, err)
		require.NoError(t, s.Setup(t.Context()))
		return s
	})
}

func TestTLSAndSASL(t *testing.T) {
	for _, mechanism := range []string{"plain", "scram-sha-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			d := deploySecurely(t)
			all := start(t, d, "serve", append(login(mechanism, backends.SASLUser, backends.SASLPassword), "--publish-timeout=5s", "--lookup-timeout=5s")...)
			urls := someURLs(1)
			followAll(t, all, shortenAll(t, all, urls), urls)
			require.NoError(t, d.AwaitWriter())
			assert.Equal(t, 1.0, metric(t, all, `shortline_creates_total{by="log"}`))
			requireStatus(t, http.StatusNotFound, all.Follow("noSuchCode1"))
			require.NoError(t, all.Stop())
		})
	}
	t.Run("a wrong password is named and not shown", func(t *testing.T) {
		out, err := deploySecurely(t).Run("setup", login("plain", backends.SASLUser, "wrong-password")...)
		require.Error(t, err)
		assert.Contains(t, out, "Authentication")
		assert.NotContains(t, out, "wrong-password")
	})
}
