package bus

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/services/internal/retry"
)

const (
	outboxMessages = 1 << 16
	outboxBytes    = 32 << 20
	outboxSenders  = 32
	sendTimeout    = 3 * time.Second
	// outboxGrace is how long a stopping process goes on sending.
	outboxGrace = time.Second
)

// Outbox keeps trying to publish what the table already holds, so a message that it drops loses no link.
// Messages may overtake each other.
type Outbox struct {
	bus     *Bus
	queue   chan Message
	bytes   atomic.Int64
	sending *retry.Retrier
	waiting prometheus.Gauge
	dropped prometheus.Counter
}

// NewOutbox returns an Outbox that sends while Run runs.
func (b *Bus) NewOutbox(registry prometheus.Registerer) *Outbox {
	return &Outbox{
		bus: b, queue: make(chan Message, outboxMessages), sending: retry.New(b.logger, "publish a delayed event"),
		waiting: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Name: "shortline_outbox_events", Help: "Events that the table holds and the log still lacks.",
		}),
		dropped: promauto.With(registry).NewCounter(prometheus.CounterOpts{
			Name: "shortline_outbox_dropped_total", Help: "Delayed events given up for lack of room.",
		}),
	}
}

// Add never waits. It drops m if the Outbox is full.
func (o *Outbox) Add(m Message) { o.add(m, outboxMessages, outboxBytes) }

// Offer is Add for a message that only warms caches. It leaves room for edits and takedowns.
func (o *Outbox) Offer(m Message) { o.add(m, outboxMessages/2, outboxBytes/2) }

func (o *Outbox) add(m Message, maxMessages int, maxBytes int64) {
	if o.bytes.Add(int64(len(m.Value))) <= maxBytes && len(o.queue) < maxMessages {
		select {
		case o.queue <- m:
			o.waiting.Inc()
			return
		default:
		}
	}
	o.bytes.Add(-int64(len(m.Value)))
	o.dropped.Inc()
}

// Run sends until ctx ends, and briefly longer if messages are left.
func (o *Outbox) Run(ctx context.Context) {
	sending, stop := retry.Outlive(ctx, outboxGrace)
	defer stop()
	var senders sync.WaitGroup
	for range outboxSenders {
		senders.Go(func() {
			for m, ok := o.take(ctx); ok && o.send(sending, m) == nil; m, ok = o.take(ctx) {
				o.bytes.Add(-int64(len(m.Value)))
				o.waiting.Dec()
			}
		})
	}
	senders.Wait()
	if o.bytes.Load() > 0 {
		o.bus.logger.Warn("stopping with events unpublished: `shortline replay --from-table` publishes them")
	}
}

func (o *Outbox) take(ctx context.Context) (Message, bool) {
	select {
	case m := <-o.queue:
		return m, true
	case <-ctx.Done():
	}
	select {
	case m := <-o.queue:
		return m, true
	default:
		return Message{}, false
	}
}

func (o *Outbox) send(ctx context.Context, m Message) error {
	return o.sending.Do(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		return o.bus.Send(ctx, m)
	})
}
