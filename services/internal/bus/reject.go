package bus

import (
	"context"
	"strings"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	rejectedKeyBytes   = 1 << 10
	rejectedValueBytes = 256 << 10
)

// Reject parks a record that can never be dealt with in the topic rejects, for the operator.
func (b *Bus) Reject(ctx context.Context, from eventlog.Partition, record eventlog.Record, cause error) error {
	err := b.Publish(ctx, eventlog.Rejects, from.String(), &event.Event{Body: &event.Event_Reject{Reject: &event.Reject{
		Topic: string(from.Topic), Partition: uint32(from.Index), Offset: record.Offset,
		Reason: strings.ToValidUTF8(cause.Error(), "?"),
		Key:    record.Key[:min(len(record.Key), rejectedKeyBytes)],
		Value:  record.Value[:min(len(record.Value), rejectedValueBytes)],
	}}})
	if err == nil {
		b.rejects.Inc()
		b.logger.Error("parked a record in rejects", "partition", from.String(), "offset", record.Offset, "error", cause)
	}
	return err
}
