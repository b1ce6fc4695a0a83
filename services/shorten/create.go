package shorten

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/breaker"
	"github.com/shortline-dev/shortline/services/internal/bus"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

// maxDirectWrites keeps an outage of the log from turning the whole load on the table at once.
const maxDirectWrites = 128

// creator makes a link durable: in the log if it can, or else in the table.
type creator struct {
	*deployment.Deployment
	codes          *shortcode.Generator
	publishTimeout time.Duration
	acks           *ackCache
	publishing     []*breaker.Breaker // by partition
	writing        *breaker.Breaker
	directWrites   *semaphore.Weighted

	known, published, direct, failed prometheus.Counter
}

func newCreator(d *deployment.Deployment, config Config) (*creator, error) {
	acks, err := newAckCache()
	creates := promauto.With(d.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortline_creates_total", Help: "Creates, by what made the link durable.",
	}, []string{"by"})
	return &creator{
		Deployment: d, codes: config.Codes, publishTimeout: config.PublishTimeout, acks: acks,
		publishing:   breaker.NewGroup(d.Logger, "publish a command").Several(d.Bus.Count()),
		writing:      breaker.NewGroup(d.Logger, "write a link straight to the table").New(),
		directWrites: semaphore.NewWeighted(maxDirectWrites),
		known:        creates.WithLabelValues("known"), published: creates.WithLabelValues("log"),
		direct: creates.WithLabelValues("table"), failed: creates.WithLabelValues("nothing"),
	}, err
}

// create returns the code of a canonical URL once its link is durable. It takes two publish timeouts at most.
func (c *creator) create(url string, arrived time.Time) (code string, err error) {
	hash := c.codes.Full(url)
	command := link.NewCommand(url, hash, c.codes.Length(), arrived)
	if code = c.Overrides.CodeOf(command); code != command.Code || c.acks.has(hash, arrived) {
		c.known.Inc()
		return code, nil
	}
	if code, err = c.makeDurable(command, arrived.Add(2*c.publishTimeout)); err != nil {
		c.failed.Inc()
		return "", err
	}
	c.acks.add(hash, arrived)
	return code, nil
}

func (c *creator) makeDurable(command link.Command, deadline time.Time) (string, error) {
	m, err := c.Bus.Message(eventlog.Commands, command.Code, command.Event())
	if err != nil {
		return "", err
	}
	// An edge that lacks the overrides could give a collision's loser the winner's code again. The table knows.
	if c.Overrides.Complete() && c.publish(m) == nil {
		c.published.Inc()
		return command.Code, nil
	}
	code, err := c.writeDirectly(command, deadline)
	if err == nil {
		c.Outbox.Offer(m) // so that the writer publishes the link, and records a collision
	}
	return code, err
}

func (c *creator) publish(m bus.Message) error {
	return c.publishing[m.To.Index].Do(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), c.publishTimeout)
		defer cancel()
		return c.Bus.Send(ctx, m)
	})
}

func (c *creator) writeDirectly(command link.Command, deadline time.Time) (string, error) {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if err := c.directWrites.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer c.directWrites.Release(1)
	var outcome link.Outcome
	err := c.writing.Do(func() (err error) {
		outcome, err = c.Links.StoreHash(ctx, command)
		return err
	})
	if err != nil {
		return "", err
	}
	c.direct.Inc()
	c.Overrides.Observe(outcome.Link)
	if outcome.Link.Code != command.Code {
		c.Overrides.Apply(command.CollisionEvent(outcome.Link.Code))
	}
	return outcome.Link.Code, nil
}
