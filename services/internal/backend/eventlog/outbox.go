package eventlog

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/services/internal/tool/breaker"
)

const (
	// Messages that only warm caches may fill half of outboxBytes, and others three quarters. The rest is divided among the
	// partitions, so that one that is dead can't take the room of the others.
	outboxBytes = 32 << 20
	// messageOverhead is the memory of a waiting message beyond its value.
	messageOverhead = 256
	// sendsAtOnce is for each partition.
	sendsAtOnce = 256
	// tryTimeout is how long a request waits for the log to take what the table has.
	tryTimeout = time.Second
	// outboxGrace is how long a stopping process goes on sending.
	outboxGrace = time.Second
)

// Outbox keeps trying to publish what the table already holds, so a message that it drops loses no link. Each
// partition has a queue of its own. Messages may overtake each other.
type Outbox struct {
	client   *Client
	breakers *breaker.Group
	waiting  prometheus.Gauge
	dropped  prometheus.Counter
	// lifetime ends a little after the context of Run.
	lifetime context.Context
	end      context.CancelFunc

	mu      sync.Mutex
	queues  map[Partition]*outQueue // one that is here has a goroutine that sends it
	bytes   int
	emptied *sync.Cond
}

type outQueue struct {
	messages []Message
	bytes    int // with those that are being sent
}

// NewOutbox returns an Outbox that sends until Run returns.
func (c *Client) NewOutbox(registry prometheus.Registerer) *Outbox {
	o := &Outbox{
		client: c, queues: map[Partition]*outQueue{}, breakers: breaker.NewGroup(c.logger, "publish a change"),
		waiting: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Name: "shortline_outbox_events", Help: "Events that the table holds and the log still lacks.",
		}),
		dropped: promauto.With(registry).NewCounter(prometheus.CounterOpts{
			Name: "shortline_outbox_dropped_total", Help: "Delayed events given up for lack of room.",
		}),
	}
	o.lifetime, o.end = context.WithCancel(context.Background())
	o.emptied = sync.NewCond(&o.mu)
	return o
}

// Try sends the messages, and reports whether the log has them all. It adds those that the log doesn't take.
func (o *Outbox) Try(ctx context.Context, messages ...Message) (published bool) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	published = true
	for _, m := range messages {
		if o.breakers.For(m.To).Do(func() error { return o.client.Send(ctx, m) }) != nil {
			o.Add(m)
			published = false
		}
	}
	return published
}

// Add never waits. It drops what there is no room for.
func (o *Outbox) Add(messages ...Message) {
	for _, m := range messages {
		if m.OnlyWarms {
			o.add(m, outboxBytes/2, 0)
		} else {
			o.add(m, outboxBytes*3/4, outboxBytes/4/(o.client.Count()+1))
		}
	}
}

func (m Message) size() int { return len(m.Value) + messageOverhead }

func (o *Outbox) add(m Message, sharedBytes, ownBytes int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	q, isSending := o.queues[m.To]
	if !isSending {
		q = new(outQueue)
	}
	if o.bytes+m.size() > sharedBytes && q.bytes+m.size() > ownBytes {
		o.dropped.Inc()
		return
	}
	q.messages, q.bytes, o.bytes = append(q.messages, m), q.bytes+m.size(), o.bytes+m.size()
	o.waiting.Inc()
	if !isSending {
		o.queues[m.To] = q
		go o.drain(m.To, q)
	}
}

func (o *Outbox) drain(p Partition, q *outQueue) {
	for messages := o.take(p, q); len(messages) > 0; messages = o.take(p, q) {
		if o.client.Deliver(o.lifetime, messages...) == nil {
			o.release(q, messages)
		}
	}
}

// take returns the next messages of q. With none, it retires q.
func (o *Outbox) take(p Partition, q *outQueue) []Message {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(q.messages) == 0 || o.lifetime.Err() != nil {
		delete(o.queues, p)
		o.emptied.Broadcast()
		return nil
	}
	count := min(len(q.messages), sendsAtOnce)
	messages := q.messages[:count]
	q.messages = q.messages[count:]
	return messages
}

func (o *Outbox) release(q *outQueue, sent []Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, m := range sent {
		q.bytes, o.bytes = q.bytes-m.size(), o.bytes-m.size()
	}
	o.waiting.Sub(float64(len(sent)))
}

// Run returns once ctx has ended, and the messages that are left have had a last, brief chance.
func (o *Outbox) Run(ctx context.Context) {
	<-ctx.Done()
	defer o.end()
	defer time.AfterFunc(outboxGrace, o.end).Stop()
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queues) > 0 {
		o.emptied.Wait()
	}
	if o.bytes > 0 {
		o.client.logger.Warn("stopping with events unpublished: `shortline replay --from-table` publishes them")
	}
}
