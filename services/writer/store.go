package writer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

// publishTimeout ends one try, so that its failure is logged.
const publishTimeout = 5 * time.Second

// announcement is one try at publishing something.
type announcement func(context.Context) error

// storeInOrder stores the jobs' links, and returns what is left to publish. It fails only once ctx has ended.
func (w *writer) storeInOrder(ctx context.Context, p eventlog.Partition, jobs []job) (announcements []announcement, err error) {
	publish := func(topic eventlog.Topic, code string, e *event.Event) {
		announcements = append(announcements, func(ctx context.Context) error { return w.Bus.Publish(ctx, topic, code, e) })
	}
	for _, j := range jobs {
		var outcome link.Outcome
		var noCodeLeft bool
		err := w.storing.Do(ctx, func() (err error) {
			outcome, err = w.Links.StoreHash(ctx, j.Command)
			if noCodeLeft = errors.Is(err, link.ErrTaken); noCodeLeft {
				return nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if noCodeLeft {
			cause := fmt.Errorf("other links have %s and every longer code of its URL", j.Code)
			announcements = append(announcements, func(ctx context.Context) error { return w.Bus.Reject(ctx, p, *j.record, cause) })
			continue
		}
		w.count(j.Command, outcome)
		stored := outcome.Link
		if stored.Code != j.Code {
			publish(eventlog.Overrides, j.Code, j.CollisionEvent(stored.Code))
		}
		// A duplicate is published too: its first writer may have died before this step.
		publish(eventlog.Links, stored.Code, stored.Event())
	}
	return announcements, nil
}

func (w *writer) reject(ctx context.Context, p eventlog.Partition, record eventlog.Record, cause error) error {
	return w.send(ctx, func(ctx context.Context) error { return w.Bus.Reject(ctx, p, record, cause) })
}

func (w *writer) send(ctx context.Context, try announcement) error {
	return w.publishing.Do(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, publishTimeout)
		defer cancel()
		return try(ctx)
	})
}

func (w *writer) count(c link.Command, outcome link.Outcome) {
	if outcome.New {
		w.metrics.stored.Inc()
	} else {
		w.metrics.duplicates.Inc()
	}
	if outcome.Link.Code != c.Code {
		w.metrics.codeCollisions.Inc()
		w.Logger.Warn("code collision: this URL's first answer may lead to another", "code", c.Code, "longer_code", outcome.Link.Code, "url", c.URL)
	}
	if outcome.KeyCollision {
		w.metrics.keyCollisions.Inc()
		w.Logger.Warn("key collision: this link is served without the index", "code", outcome.Link.Code, "url", c.URL)
	}
	if outcome.OtherCode {
		w.metrics.secondCodes.Inc()
	}
}

type metrics struct {
	stored, duplicates, codeCollisions, keyCollisions, secondCodes prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) metrics {
	commands := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortline_writer_commands_total", Help: "Commands done, by whether the link was new.",
	}, []string{"result"})
	collisions := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortline_collisions_total", Help: "Commands whose code or table key was another URL's.",
	}, []string{"kind"})
	return metrics{
		stored: commands.WithLabelValues("stored"), duplicates: commands.WithLabelValues("duplicate"),
		codeCollisions: collisions.WithLabelValues("code"), keyCollisions: collisions.WithLabelValues("key"),
		secondCodes: promauto.With(registry).NewCounter(prometheus.CounterOpts{
			Name: "shortline_writer_second_codes_total", Help: "Commands whose URL has another code, from an earlier secret or an import.",
		}),
	}
}
