package deployment

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

// damageAlarm counts every read of an unreadable item. It logs one a second at most, since each visit may cause one.
func damageAlarm(logger *slog.Logger, registry prometheus.Registerer) table.Alarm {
	reads := promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "shortline_unreadable_items_total", Help: "Reads of an item in the table that is damaged or of a newer format.",
	})
	sometimes := rate.Sometimes{Interval: time.Second}
	return func(err error) {
		reads.Inc()
		sometimes.Do(func() { logger.Error("an item in the table can't be read", "error", err) })
	}
}
