// Package kafkatest runs a Kafka stand-in for tests.
package kafkatest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

// Start runs an in-process cluster on loopback until the test ends. It has one broker, unless options say
// otherwise, and no topics. ListenAddrs gives its brokers.
func Start(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}
