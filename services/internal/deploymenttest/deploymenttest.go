// Package deploymenttest joins services to one embedded deployment inside a test, and lets the test fail or
// hold up each one's calls to the backends.
package deploymenttest

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/datadir"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/retry"
)

// Patience only turns a hang into a failure.
const Patience = 30 * time.Second

// Backends are a log and a store that are set up.
type Backends struct {
	// Deployment reaches them with no faults.
	*deployment.Deployment
	Codes *shortcode.Generator
	t     testing.TB
}

// New returns empty backends that last until the test ends.
func New(t testing.TB) *Backends {
	logger := slog.New(slog.DiscardHandler)
	dir, err := datadir.Open(t.TempDir(), logger)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, dir.Close()) })
	codes, err := shortcode.New("test", shortcode.DefaultLength)
	require.NoError(t, err)
	d := deployment.New(dir.Log, dir.Store, logger, retry.NewMonitor(logger), prometheus.NewRegistry())
	require.NoError(t, d.Setup(t.Context(), 1, codes, false))
	return &Backends{Deployment: d, Codes: codes, t: t}
}

// Command returns what a shorten edge would publish for url.
func (b *Backends) Command(url string) link.Command {
	return link.NewCommand(url, b.Codes.Full(url), b.Codes.Length(), link.Now())
}

// Send publishes a command.
func (b *Backends) Send(c link.Command) {
	require.NoError(b.t, b.Bus.Publish(b.t.Context(), eventlog.Commands, c.Code, c.Event()))
}

// Records returns all that a topic has.
func (b *Backends) Records(topic eventlog.Topic) (all []eventlog.Record) {
	require.NoError(b.t, b.Bus.ReadToEnd(b.t.Context(), eventlog.Partition{Topic: topic}, new(eventlog.Position), func(records []eventlog.Record) error {
		all = append(all, records...)
		return nil
	}))
	return all
}

// Process is one process's view of the backends.
type Process struct {
	*deployment.Deployment
	*Hooks
	registry *prometheus.Registry
	t        testing.TB
}

// Join returns a running Process. The calls named by broken fail from its start.
func (b *Backends) Join(broken ...Call) *Process {
	p := &Process{Hooks: new(Hooks), registry: prometheus.NewRegistry(), t: b.t}
	p.Break(broken...)
	p.Deployment = deployment.New(hookedLog{b.Bus.Log, p.Hooks}, hookedStore{b.Store, p.Hooks}, b.Logger, retry.NewMonitor(b.Logger), p.registry)
	require.NoError(b.t, p.Join(b.t.Context()))
	p.Go(p.Run)
	return p
}

// Go runs work until stop is called or the test ends, and then waits for it.
func (p *Process) Go(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	p.t.Cleanup(stop)
	return stop
}

// Serve serves on loopback what register adds.
func (p *Process) Serve(register func(*httpd.Mux)) Server {
	mux := httpd.NewMux(p.Logger, p.registry, func() error { return nil })
	register(mux)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(p.t, err)
	p.Go(func(ctx context.Context) { assert.NoError(p.t, httpd.Serve(ctx, listener, mux)) })
	return Server{T: p.t, Addr: listener.Addr().String()}
}

// Metric returns the sum of a counter's or a gauge's series that have this label value, or of all for "".
func (p *Process) Metric(name, label string) (sum float64) {
	families, err := p.registry.Gather()
	require.NoError(p.t, err)
	found := false
	for _, family := range families {
		for _, m := range family.Metric {
			matches := label == ""
			for _, pair := range m.Label {
				matches = matches || pair.GetValue() == label
			}
			if family.GetName() == name && matches {
				sum, found = sum+m.GetCounter().GetValue()+m.GetGauge().GetValue(), true
			}
		}
	}
	require.True(p.t, found, "no metric %s %s", name, label)
	return sum
}

// Await polls, on the test's own goroutine, until holds is true.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain: %s", what)
	}
}
