package httpd

import (
	"bytes"
	"log/slog"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/valyala/fasthttp"
)

// Handler gets the raw request target after the route's name. It must not keep rest.
type Handler func(ctx *fasthttp.RequestCtx, rest []byte)

// Mux routes by the first segment of the raw request target. fasthttp's own path is decoded and cleaned, which
// would change the URL in /shorten/{url}.
type Mux struct {
	logger    *slog.Logger
	named     map[string]*route
	other     *route
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

type route struct {
	label    string
	handle   Handler
	duration prometheus.Observer
	byStatus [600]atomic.Pointer[prometheus.Counter] // spares the hot path a lookup by labels
}

// NewMux returns a Mux with the routes that every service has. Ready returns why the service is not, or nil.
func NewMux(logger *slog.Logger, registry prometheus.Registerer, ready func() error) *Mux {
	m := &Mux{
		logger: logger, named: map[string]*route{},
		requests: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "shortline_http_requests_total", Help: "Answered requests.",
		}, []string{"route", "status"}),
		durations: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "shortline_http_request_seconds", Help: "Time from a request's arrival to its answer.",
			Buckets: []float64{0.0001, 0.001, 0.005, 0.025, 0.1, 0.3, 0.5, 2},
		}, []string{"route"}),
	}
	m.other = m.newRoute("other", func(ctx *fasthttp.RequestCtx, _ []byte) { NoSuchRoute(ctx) })
	m.handleCommon(ready)
	return m
}

// Handle serves /name and all that is under it. The name "" is the root.
func (m *Mux) Handle(name string, handle Handler) { m.named["/"+name] = m.newRoute("/"+name, handle) }

// HandleCodes serves all that no named route does. Its rest follows the first slash.
func (m *Mux) HandleCodes(handle Handler) { m.other = m.newRoute("/{code}", handle) }

func (m *Mux) newRoute(label string, handle Handler) *route {
	// An alert on a rate misses a series that is born with its first event.
	m.requests.WithLabelValues(label, "503")
	return &route{label: label, handle: handle, duration: m.durations.WithLabelValues(label)}
}

func (m *Mux) serve(ctx *fasthttp.RequestCtx) {
	r, rest := m.find(ctx.Request.Header.RequestURI())
	defer func() {
		if cause := recover(); cause != nil {
			m.logger.Error("a handler panicked", "route", r.label, "panic", cause, "stack", string(debug.Stack()))
			ctx.Response.Reset()
			Refuse(ctx, fasthttp.StatusInternalServerError, "Something went wrong on our side.")
		}
		m.counter(r, ctx.Response.StatusCode()).Inc()
		r.duration.Observe(time.Since(ctx.Time()).Seconds())
	}()
	r.handle(ctx, rest)
}

func (m *Mux) find(target []byte) (*route, []byte) {
	if len(target) == 0 || target[0] != '/' { // the absolute form, which a forward proxy sends
		_, target, _ = bytes.Cut(target, []byte("://"))
		slash := bytes.IndexByte(target, '/')
		if slash < 0 {
			return m.other, nil
		}
		target = target[slash:]
	}
	end := 1
	for end < len(target) && target[end] != '/' && target[end] != '?' {
		end++
	}
	if r := m.named[string(target[:end])]; r != nil {
		return r, target[end:]
	}
	return m.other, target[1:]
}

func (m *Mux) counter(r *route, status int) prometheus.Counter {
	if counter := r.byStatus[status].Load(); counter != nil {
		return *counter
	}
	counter := m.requests.WithLabelValues(r.label, strconv.Itoa(status))
	r.byStatus[status].Store(&counter)
	return counter
}

// Path returns rest without its query.
func Path(rest []byte) []byte {
	path, _, _ := bytes.Cut(rest, []byte("?"))
	return path
}
