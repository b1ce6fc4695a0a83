package kafka

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// idleTimeout is under that of any broker or NAT gateway, so that a kept connection is rarely a dead one.
const idleTimeout = 30 * time.Second

// pool keeps connections for reuse, as many as there have lately been calls at once. It is the transport of
// kafka-go's Client. kafka-go's own picks the broker itself, by the word of whichever broker it happened to ask.
type pool struct {
	dialer
	lifetime context.Context // ends when the log is closed

	mu   sync.Mutex
	idle map[lane][]*conn // oldest first
}

// lane keeps appends apart from other requests. A broker throttles a producer by ignoring its connection for a while.
type lane struct {
	address string
	appends bool
}

// RoundTrip implements kafkago.RoundTripper, for the one broker at addr.
func (p *pool) RoundTrip(ctx context.Context, addr net.Addr, request kafkago.Request) (response kafkago.Response, err error) {
	err = p.use(ctx, lane{addr.String(), request.ApiKey() == protocol.Produce}, func(c *conn) (err error) {
		response, err = c.RoundTrip(request)
		return err
	})
	return response, err
}

// askAt is ask on a connection of the pool.
func askAt[Answer kmsg.Response](ctx context.Context, p *pool, address string, request kmsg.Request) (answer Answer, err error) {
	err = p.use(ctx, lane{address: address}, func(c *conn) (err error) {
		answer, err = ask[Answer](c, request)
		return err
	})
	return answer, err
}

// use lends talk a connection. If a kept one proves dead, as all do after a restart of the broker, it drops them
// all and calls talk again with a new one.
func (p *pool) use(ctx context.Context, to lane, talk func(*conn) error) error {
	if p.lifetime.Err() != nil {
		return errClosed
	}
	if c := p.take(to); c != nil {
		if err := p.lend(ctx, to, c, talk); !hungUp(err) {
			return err
		}
		p.dropIdle(func(in lane, _ *conn) bool { return in == to })
	}
	c, err := p.connect(ctx, to)
	if err == nil {
		err = p.lend(ctx, to, c, talk)
	}
	if hungUp(err) {
		return p.explainHangUp(ctx, to.address, err)
	}
	return err
}

func (p *pool) lend(ctx context.Context, to lane, c *conn, talk func(*conn) error) error {
	err := c.within(ctx, talk)
	if err == nil {
		p.keep(to, c)
	}
	return err
}

// connect lets the dial go on when ctx ends, and keeps the result for the next call. Otherwise callers with short
// deadlines would never get through a slow login.
func (p *pool) connect(ctx context.Context, to lane) (*conn, error) {
	type result struct {
		*conn
		err error
	}
	dialed := make(chan result)
	go func() {
		c, err := p.dial(p.lifetime, to.address)
		select {
		case dialed <- result{c, err}:
		case <-ctx.Done():
			if err == nil {
				p.keep(to, c)
			}
		}
	}()
	select {
	case r := <-dialed:
		return r.conn, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pool) take(to lane) *conn {
	// This looks at every lane, since that of a broker that has moved is never asked for again.
	p.dropIdle(func(_ lane, c *conn) bool { return c.needsRenewal() || time.Since(c.idleSince) > idleTimeout })
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, c := range slices.Backward(p.idle[to]) {
		if time.Now().After(c.mutedUntil) {
			p.idle[to] = slices.Delete(p.idle[to], i, i+1)
			return c
		}
	}
	return nil
}

func (p *pool) keep(to lane, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lifetime.Err() != nil {
		_ = c.Close()
		return
	}
	c.idleSince = time.Now()
	p.idle[to] = append(p.idle[to], c)
}

func (p *pool) dropIdle(unwanted func(lane, *conn) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for in, kept := range p.idle {
		p.idle[in] = slices.DeleteFunc(kept, func(c *conn) bool {
			if !unwanted(in, c) {
				return false
			}
			_ = c.Close()
			return true
		})
	}
}

func hungUp(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "read" || op.Op == "write") && !op.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
