package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// transport is kafka-go's connection pool, made to get past connections that died while idle.
type transport struct {
	pool *kafkago.Transport
	stop context.CancelFunc
}

// dialedKey holds an *atomic.Bool that is set when a request gets a new connection.
type dialedKey struct{}

func newTransport(pool *kafkago.Transport) *transport {
	t := &transport{pool: pool}
	pool.Context, t.stop = context.WithCancel(context.Background())
	pool.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if dialed, ok := ctx.Value(dialedKey{}).(*atomic.Bool); ok {
			dialed.Store(true)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return t
}

func (t *transport) close() {
	t.stop()
	t.pool.CloseIdleConnections()
}

// maxDeadConnections is above what a pool holds for one broker, about one for each concurrent call.
const maxDeadConnections = 1024

// RoundTrip sends the request again at once if a pooled connection proves dead. A restarted broker leaves
// the pool full of those, and each try drops one.
func (t *transport) RoundTrip(ctx context.Context, addr net.Addr, request kafkago.Request) (kafkago.Response, error) {
	if t.pool.Context.Err() != nil {
		return nil, errClosed
	}
	var dialed atomic.Bool
	ctx = context.WithValue(ctx, dialedKey{}, &dialed)
	for dead := 0; ; dead++ {
		response, err := t.pool.RoundTrip(ctx, addr, request)
		if deadline, ok := ctx.Deadline(); err != nil && ok && !time.Now().Before(deadline) {
			<-ctx.Done() // the socket has the same deadline, and may have been first
			return nil, ctx.Err()
		}
		if !hungUp(err) {
			return response, err
		}
		if dialed.Load() || dead == maxDeadConnections {
			return nil, fmt.Errorf("the broker hung up (it is restarting, or has other TLS or SASL settings): %w", err)
		}
	}
}

func hungUp(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "read" || op.Op == "write") && !op.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
