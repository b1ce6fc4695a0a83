package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"
)

// produceTimeout is short, so that a paused broker holds its queue only briefly once it has been replaced.
const produceTimeout = 2 * time.Second

var errUnanswered = errors.New("the broker's answer leaves out the partition")

// refusals is the result of a request that failed for these partitions. Any others succeeded.
type refusals map[destination]error

func (r refusals) Error() string { return fmt.Sprintf("%d partitions refused their records", len(r)) }

// produce sends entries, whose partitions have one leader, in one request.
func (l *Log) produce(entries []entry) error {
	ctx, cancel := context.WithTimeout(context.Background(), produceTimeout)
	defer cancel()
	readers := byDestination(entries)
	response, err := l.transport.RoundTrip(ctx, l.client.Addr, produceRequest(readers))
	var refused refusals
	for to := range readers {
		failure := err
		if err == nil {
			failure = outcome(response.(*produce.Response), to)
		}
		if failure != nil {
			to.topic.routes.Store(nil) // the leader may have changed
			if refused == nil {
				refused = refusals{}
			}
			refused[to] = failure
		}
	}
	if refused != nil {
		return refused
	}
	return nil
}

func byDestination(entries []entry) map[destination]*entryReader {
	readers := map[destination]*entryReader{}
	for i := range entries {
		e := &entries[i]
		r := readers[e.to]
		if r == nil {
			r = &entryReader{entries: make([]*entry, 0, min(len(entries), 8))}
			readers[e.to] = r
		}
		r.entries = append(r.entries, e)
	}
	return readers
}

func produceRequest(readers map[destination]*entryReader) *produce.Request {
	request := &produce.Request{Acks: int16(kafkago.RequireAll), Timeout: int32(produceTimeout.Milliseconds())}
	for to, reader := range readers {
		i := slices.IndexFunc(request.Topics, func(t produce.RequestTopic) bool { return t.Topic == to.topic.name })
		if i < 0 {
			i = len(request.Topics)
			request.Topics = append(request.Topics, produce.RequestTopic{
				Topic:      to.topic.name,
				Partitions: make([]produce.RequestPartition, 0, len(readers)),
			})
		}
		request.Topics[i].Partitions = append(request.Topics[i].Partitions, produce.RequestPartition{
			Partition: to.index,
			RecordSet: protocol.RecordSet{Records: reader},
		})
	}
	return request
}

func outcome(response *produce.Response, to destination) error {
	for _, t := range response.Topics {
		if t.Topic != to.topic.name {
			continue
		}
		for i := range t.Partitions {
			if p := &t.Partitions[i]; p.Partition == to.index {
				return brokerError(p.ErrorCode)
			}
		}
	}
	return errUnanswered
}

func brokerError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

// entryReader feeds one partition's entries to kafka-go with no allocation for each. At the end it rewinds,
// as the transport may send the request again.
type entryReader struct {
	entries    []*entry
	next       int
	record     protocol.Record
	key, value field
}

func (r *entryReader) ReadRecord() (*protocol.Record, error) {
	if r.next == len(r.entries) {
		r.next = 0
		return nil, io.EOF
	}
	e := r.entries[r.next]
	r.next++
	r.record.Key, r.record.Value = r.key.holding(e.key), r.value.holding(e.value)
	return &r.record, nil
}

type field struct{ bytes.Reader }

func (f *field) holding(b []byte) protocol.Bytes {
	if b == nil {
		return nil
	}
	f.Reset(b)
	return f
}

func (*field) Close() error { return nil }
