package retry

import (
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
)

var retryingSeconds = prometheus.NewDesc("shortline_retrying_seconds",
	"How long the oldest piece of this work has been failing, or 0.", []string{"action"}, nil)

// Monitor makes the Retriers of a process, and knows what they are stuck on. Work that is retried without end
// gives no error, so this is its alarm. It is a prometheus.Collector.
type Monitor struct {
	logger *slog.Logger

	mu      sync.Mutex
	actions map[string]bool
	failing map[*failure]bool
}

// failure is a call of Do that has failed and not yet returned.
type failure struct {
	action string
	since  time.Time
}

// NewMonitor returns a Monitor whose Retriers warn to logger.
func NewMonitor(logger *slog.Logger) *Monitor {
	return &Monitor{logger: logger, actions: map[string]bool{}, failing: map[*failure]bool{}}
}

// New returns a Retrier whose warnings and metric name action.
func (m *Monitor) New(action string) *Retrier {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.actions[action] = true
	return &Retrier{monitor: m, action: action, warn: rate.Sometimes{Interval: logInterval}}
}

func (m *Monitor) begin(action string) *failure {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := &failure{action, time.Now()}
	m.failing[f] = true
	return f
}

func (m *Monitor) end(f *failure) {
	if f == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.failing, f)
}

// Stuck returns, for each action, how long its oldest failing call has been failing, or 0.
func (m *Monitor) Stuck() map[string]time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	stuck := map[string]time.Duration{}
	for action := range m.actions {
		stuck[action] = 0
	}
	for f := range m.failing {
		stuck[f.action] = max(stuck[f.action], time.Since(f.since))
	}
	return stuck
}

// Describe implements prometheus.Collector.
func (*Monitor) Describe(to chan<- *prometheus.Desc) { to <- retryingSeconds }

// Collect implements prometheus.Collector.
func (m *Monitor) Collect(to chan<- prometheus.Metric) {
	for action, length := range m.Stuck() {
		to <- prometheus.MustNewConstMetric(retryingSeconds, prometheus.GaugeValue, length.Seconds(), action)
	}
}
