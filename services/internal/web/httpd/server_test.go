package httpd_test

import (
	"context"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"

	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

func TestAPanicIsAnswered(t *testing.T) {
	p := dt.New(t).Join()
	s := p.Serve(func(mux *httpd.Mux) { mux.Handle("panic", func(*fasthttp.RequestCtx, []byte) { panic("a secret") }) })
	answer := s.Get("/panic")
	assert.Equal(t, []any{500, "application/problem+json"}, []any{answer.Status, answer.Header.Get("Content-Type")})
	assert.NotContains(t, answer.Body, "secret")
	assert.Equal(t, 200, s.Get("/healthz").Status)
	assert.Equal(t, 1.0, p.Metric("shortline_http_requests_total", "500"))
}

func TestABrowserGetsAPageWithAPolicy(t *testing.T) {
	answer := dt.New(t).Join().Serve(func(*httpd.Mux) {}).Get("/nothing", "Accept: text/html")
	assert.Equal(t, 404, answer.Status)
	assert.Contains(t, answer.Body, "<h1")
	assert.Contains(t, answer.Header.Get("Content-Security-Policy"), "default-src 'none'")
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	p := dt.New(t).Join()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	entered := make(chan struct{})
	mux := httpd.NewMux(p.Deployment.Logger, p.Deployment.Registry, nil)
	mux.Handle("slow", func(ctx *fasthttp.RequestCtx, _ []byte) {
		close(entered)
		<-ctx.Done() // the drain has begun
		ctx.SetStatusCode(204)
	})
	stop := p.Go(func(ctx context.Context) { assert.NoError(t, httpd.Serve(ctx, listener, mux)) })
	answered := make(chan dt.Answer, 1)
	go func() { answered <- dt.Server{T: t, Addr: listener.Addr().String()}.Get("/slow") }()
	<-entered
	stop()
	assert.Equal(t, 204, (<-answered).Status)
}
