package shorten

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/admission"
	"github.com/shortline-dev/shortline/services/internal/breaker"
	"github.com/shortline-dev/shortline/services/internal/bus"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

// The bounds on creates in flight. Between them, an edge lets in as many as are finishing in time.
const (
	leastPublishes, mostPublishes = 64, 1 << 15
	// These keep an outage of the log from turning the whole load on the table, which redirects need too.
	leastDirectWrites, mostDirectWrites = 4, 128
)

// creator makes a link durable: in the log if it can, or else in the table.
type creator struct {
	*deployment.Deployment
	codes          *shortcode.Generator
	publishTimeout time.Duration
	acks           *ackCache
	partitions     []partition
	publishes      *admission.Limit
	writing        *breaker.Breaker
	directWrites   *admission.Limit

	known, published, direct, failed prometheus.Counter
}

// partition is how publishing to one has been going.
type partition struct {
	breaker *breaker.Breaker
	acks    atomic.Uint64
}

func newCreator(d *deployment.Deployment, config Config) (*creator, error) {
	acks, err := newAckCache()
	creates := promauto.With(d.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortline_creates_total", Help: "Creates, by what made the link durable.",
	}, []string{"by"})
	partitions := make([]partition, d.Bus.Count())
	for i, b := range breaker.NewGroup(d.Logger, "publish a command").Several(len(partitions)) {
		partitions[i].breaker = b
	}
	return &creator{
		Deployment: d, codes: config.Codes, publishTimeout: config.PublishTimeout, acks: acks,
		partitions: partitions, publishes: admission.New(leastPublishes, mostPublishes),
		writing:      breaker.NewGroup(d.Logger, "write a link straight to the table").New(),
		directWrites: admission.New(leastDirectWrites, mostDirectWrites),
		known:        creates.WithLabelValues("known"), published: creates.WithLabelValues("log"),
		direct: creates.WithLabelValues("table"), failed: creates.WithLabelValues("nothing"),
	}, err
}

// create returns the code of a canonical URL once its link is durable. It takes two publish timeouts at most.
func (c *creator) create(url string, arrived time.Time) (code string, err error) {
	hash := c.codes.Full(url)
	command := link.NewCommand(url, hash, c.codes.Length(), arrived)
	term := c.Bus.Term(c.Bus.PartitionOf(eventlog.Commands, []byte(command.Code)))
	if code = c.Overrides.CodeOf(command); code != command.Code || c.acks.has(hash, term, arrived) {
		c.known.Inc()
		return code, nil
	}
	if code, err = c.makeDurable(command, arrived.Add(2*c.publishTimeout)); err != nil {
		c.failed.Inc()
		return "", err
	}
	c.acks.add(hash, term, arrived)
	return code, nil
}

func (c *creator) makeDurable(command link.Command, deadline time.Time) (string, error) {
	m, err := c.Bus.Message(eventlog.Commands, command.Code, command.Event())
	if err != nil {
		return "", err
	}
	// An edge that lacks the overrides could give a collision's loser the winner's code again. The table knows.
	if c.Overrides.Complete() {
		err := c.publishes.Do(deadline, func() error { return c.publish(m, deadline) })
		if err == nil {
			c.published.Inc()
		}
		// A log that is only slow or busy is no reason to turn to the table. That costs ten times as much, and the
		// command would often be stored as well.
		if err == nil || errors.Is(err, admission.ErrBusy) || errors.Is(err, context.DeadlineExceeded) {
			return command.Code, err
		}
	}
	return c.writeDirectly(command, deadline)
}

// publish gives up after the publish timeout if the partition has acknowledged nothing meanwhile. If it has, it is
// working through a queue, and gets until the deadline.
func (c *creator) publish(m bus.Message, deadline time.Time) error {
	p := &c.partitions[m.To.Index]
	var late error
	err := p.breaker.Do(func() error {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		before := p.acks.Load()
		defer time.AfterFunc(c.publishTimeout, func() {
			if p.acks.Load() == before {
				cancel()
			}
		}).Stop()
		err := c.Bus.Send(ctx, m)
		if err == nil {
			p.acks.Add(1)
		} else if errors.Is(err, context.DeadlineExceeded) {
			late, err = err, nil // the partition is alive, so its breaker stays closed
		}
		return err
	})
	return cmp.Or(late, err)
}

func (c *creator) writeDirectly(command link.Command, deadline time.Time) (string, error) {
	var outcome link.Outcome
	err := c.directWrites.Do(deadline, func() error {
		return c.writing.Do(func() (err error) {
			ctx, cancel := context.WithDeadline(context.Background(), deadline)
			defer cancel()
			outcome, err = c.Links.StoreHash(ctx, command)
			return err
		})
	})
	if err != nil {
		return "", err
	}
	c.direct.Inc()
	stored := outcome.Link
	c.Overrides.Observe(stored)
	// The link is published and not its command, which would only make the writer store it again.
	if m, err := c.Bus.Message(eventlog.Links, stored.Code, stored.Event()); err == nil {
		c.Outbox.Offer(m)
	}
	if stored.Code != command.Code {
		collision := command.CollisionEvent(stored.Code)
		c.Overrides.Apply(collision)
		if m, err := c.Bus.Message(eventlog.Overrides, command.Code, collision); err == nil {
			c.Outbox.Add(m)
		}
	}
	return stored.Code, nil
}
