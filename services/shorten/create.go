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
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/deployment"
	"github.com/shortline-dev/shortline/services/internal/state/links"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/state/pending"
	"github.com/shortline-dev/shortline/services/internal/tool/admission"
	"github.com/shortline-dev/shortline/services/internal/tool/breaker"
)

// The bounds on creates in flight. Between them, an edge lets in as many as are finishing in time.
const (
	leastPublishes, mostPublishes = 64, 1 << 15
	// These keep an outage of the log from turning the whole load on the table, which redirects need too.
	leastDirectWrites, mostDirectWrites = 4, 128
)

// creator makes a link durable: in the log if it can, or else in the table.
type creator struct {
	log            *eventlog.Client
	outbox         *eventlog.Outbox
	links          *links.Catalog
	overrides      *overrides.Set
	now            func() time.Time
	codes          *shortcode.Generator
	publishTimeout time.Duration
	acks           *ackCache
	publishing     *breaker.Group
	acknowledged   []atomic.Uint64 // by partition
	publishes      *admission.Limit
	writing        *breaker.Breaker
	directWrites   *admission.Limit

	known, published, direct, failed prometheus.Counter
}

func newCreator(d *deployment.Deployment, config Config) (*creator, error) {
	acks, err := newAckCache()
	creates := promauto.With(d.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortline_creates_total", Help: "Creates, by what made the link durable.",
	}, []string{"by"})
	return &creator{
		log: d.Log, outbox: d.Outbox, links: d.Links, overrides: d.Overrides, now: d.Now,
		codes: config.Codes, publishTimeout: config.PublishTimeout, acks: acks,
		publishing: breaker.NewGroup(d.Logger, "publish a command"), acknowledged: make([]atomic.Uint64, d.Log.Count()),
		publishes:    admission.New(leastPublishes, mostPublishes),
		writing:      breaker.NewGroup(d.Logger, "write a link straight to the table").New(),
		directWrites: admission.New(leastDirectWrites, mostDirectWrites),
		known:        creates.WithLabelValues("known"), published: creates.WithLabelValues("log"),
		direct: creates.WithLabelValues("table"), failed: creates.WithLabelValues("nothing"),
	}, err
}

// create returns the code of a canonical URL once its link is durable. It takes two publish timeouts at most.
func (c *creator) create(url string, arrived time.Time) (code string, err error) {
	hash, now := c.codes.Full(url), c.now()
	command := link.HashDraft(url, hash, c.codes.Length(), now)
	term := c.log.Term(pending.PartitionOf(c.log, command.ID()))
	if code = c.overrides.CodeOf(command); code != command.Code || c.acks.has(hash, term, now) {
		c.known.Inc()
		return code, nil
	}
	if code, err = c.makeDurable(command, arrived.Add(2*c.publishTimeout)); err != nil {
		c.failed.Inc()
		return "", err
	}
	c.acks.add(hash, term, now)
	return code, nil
}

func (c *creator) makeDurable(command link.Draft, deadline time.Time) (string, error) {
	m := c.log.Message(eventlog.Commands, command.ID().String(), command.CommandEvent())
	// An edge that lacks the overrides could give a collision's loser the winner's code again. The table knows.
	if c.overrides.Complete() {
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
func (c *creator) publish(m eventlog.Message, deadline time.Time) error {
	acks := &c.acknowledged[m.To.Index]
	var late error
	err := c.publishing.For(m.To).Do(func() error {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		before := acks.Load()
		defer time.AfterFunc(c.publishTimeout, func() {
			if acks.Load() == before {
				cancel()
			}
		}).Stop()
		err := c.log.Send(ctx, m)
		if err == nil {
			acks.Add(1)
		} else if errors.Is(err, context.DeadlineExceeded) {
			late, err = err, nil // the partition is alive, so its breaker stays closed
		}
		return err
	})
	return cmp.Or(late, err)
}

func (c *creator) writeDirectly(command link.Draft, deadline time.Time) (string, error) {
	var outcome links.Outcome
	err := c.directWrites.Do(deadline, func() error {
		return c.writing.Do(func() (err error) {
			ctx, cancel := context.WithDeadline(context.Background(), deadline)
			defer cancel()
			outcome, err = c.links.Create(ctx, command)
			return err
		})
	})
	if err != nil {
		return "", err
	}
	c.direct.Inc()
	// The link is published and not its command, which would only make the writer store it again.
	c.outbox.Add(c.links.Announce(outcome)...)
	return outcome.Link.Code, nil
}
