package kafka_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafka"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafkatest"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/logtest"
)

var commands = eventlog.Partition{Topic: eventlog.Commands}

func setUp(t *testing.T, options ...kfake.Opt) (*kfake.Cluster, *kafka.Log) {
	cluster := kafkatest.Start(t, options...)
	log := open(t, cluster.ListenAddrs())
	_, err := log.Setup(t.Context(), 1)
	require.NoError(t, err)
	return cluster, log
}

func TestAnAppendAsksAllReplicasAndOutlastsARefusal(t *testing.T) {
	cluster, log := setUp(t)
	cluster.ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		request := r.(*kmsg.ProduceRequest)
		assert.EqualValues(t, -1, request.Acks)
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			Topic: request.Topics[0].Topic, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.NotEnoughReplicas.Code}},
		}}
		return response, nil, true
	})
	logtest.Append(t, log, commands, "kept")
	assert.Equal(t, []string{"kept"}, logtest.Values(logtest.ReadFrom(t, log, commands, 0)))
}

func TestCallsFollowAMovedLeader(t *testing.T) {
	cluster, log := setUp(t, kfake.NumBrokers(2))
	for i := range int32(3) {
		require.NoError(t, cluster.MoveTopicPartition("test.commands", 0, i%2))
		logtest.Append(t, log, commands, fmt.Sprint(i))
	}
	assert.Equal(t, []string{"0", "1", "2"}, logtest.Values(logtest.ReadFrom(t, log, commands, 0)))
}

func TestEndNeverSharesARequestInFlight(t *testing.T) {
	cluster, log := setUp(t)
	asked, appended := make(chan struct{}), make(chan struct{})
	var requests atomic.Int64
	cluster.ControlKey(kmsg.ListOffsets.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if requests.Add(1) > 1 {
			return nil, nil, false
		}
		close(asked)
		cluster.SleepControl(func() { <-appended })
		response := r.ResponseKind().(*kmsg.ListOffsetsResponse)
		response.Topics = []kmsg.ListOffsetsResponseTopic{{
			Topic: "test.commands", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Timestamp: -1, Offset: 0}},
		}}
		return response, nil, true
	})
	var calls, started sync.WaitGroup
	calls.Go(func() { _, _ = log.End(t.Context(), commands) })
	<-asked
	logtest.Append(t, open(t, cluster.ListenAddrs()), commands, "new")
	const callers = 200
	started.Add(callers)
	for range callers {
		calls.Go(func() {
			started.Done()
			end, err := log.End(t.Context(), commands)
			assert.NoError(t, err)
			assert.EqualValues(t, 1, end.Offset)
		})
	}
	started.Wait()
	close(appended)
	calls.Wait()
	assert.Less(t, int(requests.Load()), callers/4)
}

func TestErrorsNameTheBrokersOrTheMissingSetup(t *testing.T) {
	cluster := kafkatest.Start(t)
	brokers := cluster.ListenAddrs()
	_, err := open(t, brokers).End(t.Context(), commands)
	assert.ErrorIs(t, err, eventlog.ErrNotSetUp)
	cluster.Close()
	_, err = open(t, brokers).Setup(t.Context(), 0)
	assert.ErrorContains(t, err, brokers[0])
}

func TestThePartitionCountCannotChange(t *testing.T) {
	_, log := setUp(t)
	count, err := log.Setup(t.Context(), 0)
	require.NoError(t, err)
	assert.Equal(t, 1, count)
	_, err = log.Setup(t.Context(), 2)
	assert.ErrorContains(t, err, "can't change")
}
