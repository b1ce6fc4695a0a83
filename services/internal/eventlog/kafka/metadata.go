package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

var errNoPartition = errors.New("no such partition")

type topic struct {
	name   string
	routes atomic.Pointer[routes]
}

// cachedLeaders returns the leader of each of t's partitions, or -1, from the transport's last refresh.
func (l *Log) cachedLeaders(ctx context.Context, t *topic) ([]int32, error) {
	// Straight to the pool: a cached error says nothing about a connection.
	if l.transport.pool.Context.Err() != nil {
		return nil, errClosed
	}
	response, err := l.transport.pool.RoundTrip(ctx, l.client.Addr, &metadata.Request{})
	if err != nil {
		return nil, err
	}
	return leadersOf(response.(*metadata.Response), t)
}

// freshMetadata asks a broker about all our topics. It creates none.
func (l *Log) freshMetadata(ctx context.Context) (*metadata.Response, error) {
	request := &uncachedRequest{Request: &metadata.Request{TopicNames: l.transport.pool.MetadataTopics}}
	response, err := l.transport.RoundTrip(ctx, l.client.Addr, request)
	if err != nil {
		return nil, err
	}
	return response.(uncachedResponse).Response, nil
}

func leadersOf(cluster *metadata.Response, t *topic) ([]int32, error) {
	i := slices.IndexFunc(cluster.Topics, func(r metadata.ResponseTopic) bool { return r.Name == t.name })
	if i < 0 {
		return nil, errCatchingUp
	}
	found := cluster.Topics[i]
	switch code := kafkago.Error(found.ErrorCode); {
	case code == kafkago.UnknownTopicOrPartition:
		return nil, fmt.Errorf("no topic %s: %w", t.name, eventlog.ErrNotSetUp)
	case code != 0:
		return nil, fmt.Errorf("topic %s: %w", t.name, code)
	}
	leaders := slices.Repeat([]int32{-1}, len(found.Partitions))
	for _, p := range found.Partitions {
		if int(p.PartitionIndex) >= len(leaders) {
			return nil, errCatchingUp
		}
		leaders[p.PartitionIndex] = p.LeaderID
	}
	return leaders, nil
}

// locate returns nil if the transport can route a request for p. The cache may be old, so only a broker's
// answer shows that a topic is missing.
func (l *Log) locate(ctx context.Context, p eventlog.Partition) error {
	t := l.topics[p.Topic]
	leaders, err := l.cachedLeaders(ctx, t)
	if err == nil {
		return checkLeader(leaders, p.Index)
	}
	cluster, err := l.freshMetadata(ctx)
	if err != nil {
		return err
	}
	if _, err := leadersOf(cluster, t); err != nil {
		return err
	}
	return errCatchingUp
}

func checkLeader(leaders []int32, index int) error {
	if index < 0 || index >= len(leaders) {
		return fmt.Errorf("%w: the topic has %d", errNoPartition, len(leaders))
	}
	if leaders[index] < 0 {
		return kafkago.LeaderNotAvailable
	}
	return nil
}

// The transport answers a metadata.Request from its cache. In these wrappers one reaches a broker.
type (
	uncachedRequest struct {
		*metadata.Request
		rawExchange
	}
	uncachedResponse struct{ *metadata.Response }
)

func (r *uncachedRequest) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	response, err := protocol.RoundTrip(conn, r.version, 0, clientID, r.Request)
	if err != nil {
		return nil, err
	}
	return uncachedResponse{response.(*metadata.Response)}, nil
}

// rawExchange makes the transport hand a connection to the request's RawExchange method. A connection
// carries one request at a time and is dropped on any error, so correlation IDs can stay 0.
type rawExchange struct{ version int16 }

func (r *rawExchange) Prepare(version int16) { r.version = version }

func (*rawExchange) Required(map[protocol.ApiKey]int16) bool { return true }
