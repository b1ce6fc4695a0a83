package kafka_test

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/kafkatest"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog/logtest"
)

// countingListener counts the connections that are open.
type countingListener struct {
	net.Listener
	open *atomic.Int64
}

type countedConn struct {
	net.Conn
	leave func()
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.open.Add(1)
	return countedConn{conn, sync.OnceFunc(func() { l.open.Add(-1) })}, nil
}

func (c countedConn) Close() error {
	c.leave()
	return c.Conn.Close()
}

func TestReadersOfManyPartitionsShareAFewConnections(t *testing.T) {
	const partitions = 40
	var connections atomic.Int64
	cluster := kafkatest.Start(t, kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		return countingListener{listener, &connections}, err
	}))
	sender := open(t, cluster.ListenAddrs())
	_, err := sender.Setup(t.Context(), partitions)
	require.NoError(t, err)

	log := open(t, cluster.ListenAddrs())
	var placed, readers sync.WaitGroup
	// Two readers have each partition, and one of them is a record ahead.
	for i := range 2 * partitions {
		p, skip := eventlog.Partition{Topic: eventlog.Links, Index: i / 2}, i%2
		placed.Add(1)
		readers.Go(func() {
			at, err := log.PositionAt(t.Context(), p, time.Now().Add(-time.Hour))
			placed.Done()
			var values []string
			for err == nil && len(values) < 2 {
				var records []eventlog.Record
				if _, err = log.End(t.Context(), p); err == nil {
					records, at, err = log.Read(t.Context(), p, at)
				}
				values = append(values, logtest.Values(records)...)
			}
			assert.NoError(t, err)
			assert.Equal(t, []string{fmt.Sprint("first of ", p.Index), fmt.Sprint("second of ", p.Index)}, values)
			records, _, err := log.Read(t.Context(), p, at.At(int64(skip)))
			if assert.NoError(t, err) && len(records) > 0 {
				assert.Equal(t, values[skip:], logtest.Values(records))
			}
		})
	}
	placed.Wait()
	for _, which := range []string{"first of ", "second of "} {
		for index := range partitions {
			logtest.Append(t, sender, eventlog.Partition{Topic: eventlog.Links, Index: index}, fmt.Sprint(which, index))
		}
	}
	readers.Wait()
	require.NoError(t, sender.Close())
	// The log keeps each connection that it has needed, so those that are open now are the most that it had.
	assert.Eventually(t, func() bool { return connections.Load() <= 6 }, time.Minute, 5*time.Millisecond)
}

func TestAReaderThatHasMissedThePollDoesNotWaitForIt(t *testing.T) {
	cluster, log := setUp(t, kfake.SleepOutOfOrder())
	links := eventlog.Partition{Topic: eventlog.Links}
	idleAt, lateAt := logtest.Start(t, log, commands), logtest.Start(t, log, links)
	polling, release := make(chan struct{}), make(chan struct{})
	var fetches atomic.Int64
	cluster.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if fetches.Add(1) == 1 {
			close(polling)
			cluster.SleepControl(func() { <-release })
		}
		return nil, nil, false
	})
	var idle sync.WaitGroup
	defer idle.Wait()
	defer close(release)
	idle.Go(func() { _, _, _ = log.Read(t.Context(), commands, idleAt) })
	<-polling

	logtest.Append(t, log, links, "new")
	records, _, err := log.Read(t.Context(), links, lateAt)
	require.NoError(t, err)
	assert.Equal(t, []string{"new"}, logtest.Values(records))
}

func TestASlowSearchForATimeHoldsUpNoEnd(t *testing.T) {
	cluster, log := setUp(t, kfake.SleepOutOfOrder())
	searching, release := make(chan struct{}, 100), make(chan struct{})
	cluster.ControlKey(kmsg.ListOffsets.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if r.(*kmsg.ListOffsetsRequest).Topics[0].Partitions[0].Timestamp >= 0 {
			searching <- struct{}{}
			cluster.SleepControl(func() { <-release })
		}
		return nil, nil, false
	})
	searched := make(chan error, 1)
	go func() {
		_, err := log.PositionAt(t.Context(), commands, time.Now())
		searched <- err
	}()
	<-searching
	_, err := log.End(t.Context(), commands)
	assert.NoError(t, err)
	assert.Empty(t, searching, "the search was not given up on, and begun again")
	close(release)
	<-searched
}
