package eventlog

import (
	"context"
	"strings"

	"github.com/shortline-dev/shortline/pkg/event"
)

const (
	rejectedKeyBytes   = 1 << 10
	rejectedValueBytes = 256 << 10
)

// Reject parks a record that can never be dealt with in the topic rejects, for the operator. It fails only once
// ctx has ended.
func (c *Client) Reject(ctx context.Context, from Partition, record Record, cause error) error {
	err := c.Deliver(ctx, c.Message(Rejects, from.String(), &event.Event{Body: &event.Event_Reject{Reject: &event.Reject{
		Topic: string(from.Topic), Partition: uint32(from.Index), Offset: record.Offset,
		Reason: strings.ToValidUTF8(cause.Error(), "?"),
		Key:    record.Key[:min(len(record.Key), rejectedKeyBytes)],
		Value:  record.Value[:min(len(record.Value), rejectedValueBytes)],
	}}}))
	if err == nil {
		c.rejects.Inc()
		c.logger.Error("parked a record in rejects", "partition", from.String(), "offset", record.Offset, "error", cause)
	}
	return err
}
