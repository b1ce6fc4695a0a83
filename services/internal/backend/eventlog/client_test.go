package eventlog_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

// Where a code's records go is part of the stored format.
func TestPartitionsAgreeWithAnotherKafkaClient(t *testing.T) {
	b, other := eventlog.NewClient(nil, slog.New(slog.DiscardHandler), retry.NewMonitor(nil), prometheus.NewRegistry()), kgo.StickyKeyPartitioner(nil).ForTopic("")
	rapid.Check(t, func(t *rapid.T) {
		count, code := rapid.IntRange(1, 100).Draw(t, "count"), []byte(rapid.StringMatching(`\w{1,22}`).Draw(t, "code"))
		b.SetPartitions(count)
		require.Equal(t, other.Partition(&kgo.Record{Key: code}, count), b.PartitionOf(eventlog.Commands, code).Index)
		require.Zero(t, b.PartitionOf(eventlog.Overrides, code).Index)
	})
}

func TestAReaderPastTheEndStartsOver(t *testing.T) {
	b := dt.New(t)
	b.Send(b.CommandIn(0, "https://example.com/"))
	read := 0
	require.NoError(t, b.Log.ReadToEnd(t.Context(), eventlog.Partition{Topic: eventlog.Commands}, &eventlog.Position{Offset: 100},
		func(records []eventlog.Record) error { read += len(records); return nil }))
	assert.Equal(t, 1, read)
}

func TestAFullOutboxKeepsRoomForWhatMatters(t *testing.T) {
	p := dt.New(t).Join(dt.Append)
	m := eventlog.Message{To: eventlog.Partition{Topic: eventlog.Links}, Value: make([]byte, 256<<10-256)}
	m.OnlyWarms = true
	for range 100 {
		p.Outbox.Add(m)
	}
	m.OnlyWarms = false
	p.Outbox.Add(m)
	assert.Equal(t, 65.0, p.Metric("shortline_outbox_events", ""))
	assert.Equal(t, 36.0, p.Metric("shortline_outbox_dropped_total", ""))
	p.Mend(dt.Append)
	dt.Await(t, "the outbox to empty", func() bool { return p.Metric("shortline_outbox_events", "") == 0 })
}

func TestADeadPartitionHoldsUpNoOther(t *testing.T) {
	b := dt.New(t)
	p := b.Join()
	p.On(dt.Append, func(_ context.Context, topic string, do func() error) error {
		if topic == "links/0" {
			return dt.ErrDown
		}
		return do()
	})
	for p.Metric("shortline_outbox_dropped_total", "") == 0 {
		p.Outbox.Add(eventlog.Message{To: eventlog.Partition{Topic: eventlog.Links}, Value: make([]byte, 256<<10)})
	}
	before := len(b.Records(eventlog.Overrides))
	p.Outbox.Add(eventlog.Message{To: eventlog.Partition{Topic: eventlog.Overrides}, Value: make([]byte, 256<<10)})
	dt.Await(t, "the takedown", func() bool { return len(b.Records(eventlog.Overrides)) > before })
	assert.Positive(t, p.Metric("shortline_retrying_seconds", "publish an event"))
}
