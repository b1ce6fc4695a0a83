package kafka_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafkatest"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/logtest"
)

// moved returns where a read from a position of an earlier term goes on.
func moved(t *testing.T, log eventlog.Log, from eventlog.Position) int64 {
	present := logtest.Start(t, log, commands).Term
	require.NotEqual(t, from.Term, present)
	records, next, err := log.Read(t.Context(), commands, from)
	require.NoError(t, err)
	assert.Empty(t, records)
	assert.Equal(t, present, next.Term)
	return next.Offset
}

func TestAnEndNeedsMoreThanTheLeadersWord(t *testing.T) {
	t.Parallel()
	cluster, log := setUp(t, kfake.NumBrokers(3), kfake.SleepOutOfOrder())
	old := cluster.LeaderFor("test.commands", 0)
	var othersAnswer atomic.Bool
	cluster.ControlKey(kmsg.Metadata.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		isOurs := r.(*kmsg.MetadataRequest).Topics != nil
		return nil, errors.New("out of reach"), isOurs && cluster.CurrentNode() != old && !othersAnswer.Load()
	})
	kafkatest.CutOff(t, cluster, "test.commands")
	_, err := log.End(t.Context(), commands)
	assert.ErrorContains(t, err, "too few replicas confirm")

	othersAnswer.Store(true)
	logtest.Append(t, open(t, []string{cluster.ListenAddrs()[(old+1)%3]}), commands, "new")
	assert.Equal(t, []string{"new"}, logtest.Values(logtest.ReadFrom(t, log, commands, 0)))
}

func TestAReaderKeepsItsPlaceThroughAnElectionUnlessRecordsWereLost(t *testing.T) {
	cluster, log := setUp(t, kfake.NumBrokers(3))
	logtest.Append(t, log, commands, "0", "1")
	before := logtest.Start(t, log, commands)
	require.NoError(t, cluster.MoveTopicPartition("test.commands", 0, (cluster.LeaderFor("test.commands", 0)+1)%3))
	logtest.Append(t, log, commands, "2", "3", "4", "5")
	assert.EqualValues(t, 1, moved(t, log, before.At(1)))
	assert.EqualValues(t, 2, moved(t, log, before.At(2)))
	assert.EqualValues(t, 2, moved(t, log, before.At(4)), "the old leader's last two records are not the new one's")
	assert.EqualValues(t, 4, moved(t, log, eventlog.Position{Offset: 4}), "an offset that version 1 committed")
}

func TestACommitOfAnEarlierTopicSkipsNothingOfTheNewOne(t *testing.T) {
	cluster, log := setUp(t)
	logtest.Append(t, log, commands, "old")
	done := logtest.Start(t, log, commands).At(1)
	claim := logtest.Consume(t, log, "group", eventlog.Commands, nil).Await(t, 1)[0]
	require.NoError(t, cluster.DeleteTopic("test.commands"))
	_, err := log.Setup(t.Context(), 1)
	require.NoError(t, err)
	logtest.Append(t, log, commands, "new", "new")
	require.NoError(t, claim.Commit(done))
	committed, err := log.Committed(t.Context(), "group", eventlog.Commands, 1)
	require.NoError(t, err)
	assert.Zero(t, moved(t, log, committed[0]))
}

func TestOneOfTwoReplicasIsEnoughOnlyWhileItIsAloneInSync(t *testing.T) {
	t.Parallel()
	cluster, log := setUp(t, kfake.NumBrokers(2))
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	require.NoError(t, err)
	defer client.Close()
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client)
	require.NoError(t, err)
	leader := cluster.LeaderFor("test.commands", 0)
	var inSync atomic.Int64
	cluster.ControlKey(kmsg.Metadata.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if cluster.CurrentNode() != leader {
			return nil, errors.New("out of reach"), true
		}
		answer := *metadata
		answer.Version, answer.Topics = r.GetVersion(), slices.Clone(answer.Topics)
		for i := range answer.Topics {
			only := answer.Topics[i].Partitions[0]
			only.ISR = []int32{leader, 1 - leader}[:max(inSync.Load(), 1)]
			answer.Topics[i].Partitions = []kmsg.MetadataResponseTopicPartition{only}
		}
		return &answer, nil, true
	})
	_, err = log.End(t.Context(), commands)
	require.NoError(t, err)

	inSync.Store(2) // so the other may have been elected
	_, err = log.End(t.Context(), commands)
	assert.ErrorContains(t, err, "too few replicas confirm")
}

func TestARebalanceWhileTheTopicIsGoneLeavesNoPartitionIdle(t *testing.T) {
	t.Parallel()
	cluster, log := setUp(t)
	var syncs atomic.Int64
	cluster.ControlKey(kmsg.SyncGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		syncs.Add(1)
		return nil, nil, false
	})
	awaitSyncs := func(count int64) {
		require.Eventually(t, func() bool { return syncs.Load() >= count }, time.Minute, 5*time.Millisecond)
	}
	staying := logtest.Consume(t, log, "group", eventlog.Commands, nil)
	staying.Await(t, 1)
	leaving := logtest.Consume(t, open(t, cluster.ListenAddrs()), "group", eventlog.Commands, nil)
	awaitSyncs(3)
	require.Eventually(t, func() bool { return len(staying.Held())+len(leaving.Held()) == 1 }, time.Minute, 5*time.Millisecond)

	require.NoError(t, cluster.DeleteTopic("test.commands"))
	leaving.Stop()
	awaitSyncs(4)
	_, err := log.Setup(t.Context(), 1)
	require.NoError(t, err)
	staying.Await(t, 1)
}
