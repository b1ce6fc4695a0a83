package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

// routesTTL is how long a copy of the transport's metadata is trusted while nothing fails.
const routesTTL = 100 * time.Millisecond

var errNoPartition = errors.New("no such partition")

type topic struct {
	name   string
	routes atomic.Pointer[routes]
}

// routes has the leader and the queue of each partition of a topic.
type routes struct {
	topic   *topic
	leaders []int32
	queues  []*queue
	made    time.Time
}

// locate returns the routes of p's topic if the transport can route a request for p.
func (l *Log) locate(ctx context.Context, p eventlog.Partition) (*routes, error) {
	r, err := l.routesOf(ctx, p)
	if err == nil && r.leaders[p.Index] < 0 {
		return nil, kafkago.LeaderNotAvailable
	}
	return r, err
}

// routesOf returns the routes of p's topic if p exists.
func (l *Log) routesOf(ctx context.Context, p eventlog.Partition) (*routes, error) {
	t := l.topics[p.Topic]
	if t == nil {
		return nil, errNoPartition
	}
	r := t.routes.Load()
	if r == nil || time.Since(r.made) >= routesTTL {
		leaders, err := l.cachedLeaders(ctx, t)
		if err != nil {
			// The cache may be old, so only a broker's answer shows that a topic is missing.
			return nil, cmp.Or(l.confirm(ctx, t), errCatchingUp)
		}
		r = &routes{topic: t, leaders: leaders, queues: l.queuesOf(leaders), made: time.Now()}
		t.routes.Store(r)
	}
	if p.Index < 0 || p.Index >= len(r.leaders) {
		return nil, fmt.Errorf("%w: the topic has %d", errNoPartition, len(r.leaders))
	}
	return r, nil
}

// confirm asks a broker whether t exists.
func (l *Log) confirm(ctx context.Context, t *topic) error {
	cluster, err := l.metadata.get(ctx)
	if err == nil {
		_, err = leadersOf(cluster, t)
	}
	return err
}

// cachedLeaders returns the leader of each of t's partitions, or -1, from the transport's last refresh.
func (l *Log) cachedLeaders(ctx context.Context, t *topic) ([]int32, error) {
	// Straight to the pool: a cached error says nothing about a connection.
	if l.transport.pool.Context.Err() != nil {
		return nil, errClosed
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout) // for the first refresh
	defer cancel()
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
