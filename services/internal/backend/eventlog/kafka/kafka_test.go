package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafka"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafkatest"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/logtest"
)

func open(t testing.TB, brokers []string) *kafka.Log {
	log, err := kafka.Open(kafka.Config{Brokers: brokers, Namespace: "test"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, log.Close()) })
	return log
}

func TestContract(t *testing.T) {
	logtest.Run(t, func(t testing.TB) (eventlog.Log, int) {
		log := open(t, kafkatest.Start(t).ListenAddrs())
		count, err := log.Setup(t.Context(), 2)
		require.NoError(t, err)
		return log, count
	})
}
