package follow

import (
	"cmp"
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/deployment"
	dt "github.com/shortline-dev/shortline/services/internal/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/link"
)

const (
	first   = "https://example.com/first"
	second  = "https://example.com/second"
	unknown = "noSuchCode1"
)

// world plays the writer and manage by hand, so that a test can order their steps.
type world struct {
	*dt.Backends
	t testing.TB
}

func newWorld(t testing.TB) world { return world{dt.New(t), t} }

type testEdge struct {
	*Edge
	*dt.Process
	dt.Server
}

// newEdge has not started to read the log.
func (w world) newEdge(p *dt.Process, config Config) testEdge {
	config.Policy.BaseURL, config.RedirectStatus = "https://sho.example", cmp.Or(config.RedirectStatus, 302)
	config.CacheMB, config.PendingMB = cmp.Or(config.CacheMB, 2), 1
	config.LookupTimeout, config.ReadsPerSecond = cmp.Or(config.LookupTimeout, dt.Patience), cmp.Or(config.ReadsPerSecond, 1e6)
	edge, err := New(p.Deployment, config)
	require.NoError(w.t, err)
	return testEdge{edge, p, p.Serve(edge.Register)}
}

// edge has caught up, with a replay of all links unless the config says otherwise.
func (w world) edge(config Config) testEdge {
	e := w.newEdge(w.Join(), config)
	e.start()
	dt.Await(w.t, "catching up", func() bool {
		_, err := e.resolver.pending.backlogs[0].find(unknown)
		return err == nil && !e.resolver.cache.replaying(unknown)
	})
	return e
}

func (e testEdge) start() { e.Go(e.Run) }

// shows returns the Location, or else the status.
func (e testEdge) shows(code string) any {
	answer := e.Get("/" + code)
	if answer.Status == 302 {
		return answer.Header.Get("Location")
	}
	return answer.Status
}

func (e testEdge) showsLater(code string) <-chan any {
	result := make(chan any, 1)
	go func() { result <- e.shows(code) }()
	return result
}

func (w world) store(c link.Command) link.Link {
	outcome, err := w.Links.StoreHash(w.t.Context(), c)
	require.NoError(w.t, err)
	return outcome.Link
}

func (w world) name(l link.Link) link.Link {
	l.Owner, l.Version = "team", 1
	stored, _, err := w.Links.CreateNamed(w.t.Context(), l)
	require.NoError(w.t, err)
	return stored
}

// edit points the link "a" at second.
func (w world) edit() link.Link {
	l, err := w.Links.Update(w.t.Context(), "a", func(l *link.Link) error { l.URL = second; return nil })
	require.NoError(w.t, err)
	return l
}

func (w world) setTakenDown(code string, down bool) link.Link {
	l, err := w.Links.Update(w.t.Context(), code, func(l *link.Link) error {
		l.TakenDown, l.TakedownVersion = down, l.Version+1
		return nil
	})
	require.NoError(w.t, err)
	return l
}

func (w world) publish(l link.Link) {
	require.NoError(w.t, w.Bus.Publish(w.t.Context(), eventlog.Links, l.Code, l.Event()))
}

// publishTo returns once e has taken the record in.
func (w world) publishTo(e testEdge, l link.Link) {
	marker := link.Link{Code: rand.Text(), URL: first, Version: 1}
	w.publish(l)
	w.publish(marker)
	dt.Await(w.t, "the record", func() bool {
		_, ok := e.resolver.cache.get(marker.Code, time.Now())
		return ok
	})
}

func (w world) commitAll() {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	require.NoError(w.t, w.Bus.Consume(ctx, deployment.WriterGroup, eventlog.Commands, func(_ context.Context, claim eventlog.Claim) {
		require.NoError(w.t, claim.Commit(eventlog.Position{Offset: int64(len(w.Records(eventlog.Commands)))}))
		cancel()
	}))
}
