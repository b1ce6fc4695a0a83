package deployment

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// damageAlarm counts every read of a damaged link. It logs one a second at most, since each visit may cause one.
func damageAlarm(logger *slog.Logger, registry prometheus.Registerer) func(link.ID, error) {
	reads := promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "shortline_undecodable_links_total", Help: "Reads of a link whose item in the table is damaged.",
	})
	sometimes := rate.Sometimes{Interval: time.Second}
	return func(id link.ID, err error) {
		reads.Inc()
		sometimes.Do(func() { logger.Error("a link's item in the table is damaged", "link", id.String(), "error", err) })
	}
}
