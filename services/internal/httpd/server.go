// Package httpd is what the services' HTTP servers have in common: limits, routing, errors and metrics.
package httpd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	maxHeadBytes = 16 << 10
	// MaxBodyBytes fits the longest URL with every byte escaped.
	MaxBodyBytes   = 256 << 10
	maxBatchBytes  = 4 << 20
	maxConnections = 1 << 16
	readTimeout    = 10 * time.Second
	writeTimeout   = 10 * time.Second
	backupTimeout  = time.Hour
	// idleTimeout is above that of common load balancers, so that they are the ones to close.
	idleTimeout  = 2 * time.Minute
	drainTimeout = 10 * time.Second
)

// Serve serves mux on listener until ctx ends, and then lets the requests in flight finish.
func Serve(ctx context.Context, listener net.Listener, mux *Mux) error {
	server := &fasthttp.Server{
		Handler:                      mux.serve,
		ErrorHandler:                 refuseUnreadable,
		HeaderReceived:               mux.limitsOf,
		ReadBufferSize:               maxHeadBytes,
		MaxRequestBodySize:           MaxBodyBytes,
		Concurrency:                  maxConnections,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 writeTimeout,
		IdleTimeout:                  idleTimeout,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		DisablePreParseMultipartForm: true,
		CloseOnShutdown:              true,
		SecureErrorLogMessage:        true, // requests carry keys
		Logger:                       debugLogger{mux.logger},
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(thriftyListener{listener}) }()
	select {
	case err := <-served:
		return fmt.Errorf("serve on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.ShutdownWithContext(draining); errors.Is(err, context.DeadlineExceeded) {
		mux.logger.Warn("some connections outlasted the drain")
	}
	_ = listener.Close() // in case Serve had not yet begun
	if err := <-served; err != nil {
		mux.logger.Debug("the listener closed", "error", err)
	}
	return nil
}

// limitsOf is sparing with large bodies, as fasthttp allocates one before any key is checked.
func (m *Mux) limitsOf(head *fasthttp.RequestHeader) (config fasthttp.RequestConfig) {
	switch target := head.RequestURI(); {
	case bytes.HasPrefix(target, []byte("/api/v1/batch")) && m.named["/api"] != nil:
		config.MaxRequestBodySize = maxBatchBytes
	case bytes.HasPrefix(target, []byte("/api/v1/backup")):
		config.WriteTimeout = backupTimeout
	}
	return config
}

func refuseUnreadable(ctx *fasthttp.RequestCtx, err error) {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		Refuse(ctx, fasthttp.StatusRequestTimeout, "The request took too long to arrive.")
		return
	}
	discardUnread(ctx.Conn().(*thriftyConn).Conn) // its deadlines are finer than the slack
	_, headTooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	switch {
	case headTooLong:
		Refuse(ctx, fasthttp.StatusRequestHeaderFieldsTooLarge,
			"The request line and headers are over 16 KiB. Send a long URL in the body of POST /shorten.")
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		Refuse(ctx, fasthttp.StatusRequestEntityTooLarge,
			"The request body is too large: the limit is 256 KiB, or 4 MiB for a batch. A URL may have 32768 bytes.")
	default:
		Refuse(ctx, fasthttp.StatusBadRequest,
			"The request is not valid HTTP/1.1. Percent-encode spaces and control characters in its target.")
	}
}

// discardUnread reads what the client is still sending, briefly. Closing a connection with unread data resets
// it, and the client would see that instead of the refusal.
func discardUnread(conn net.Conn) {
	const quiet, limit = 5 * time.Millisecond, 200 * time.Millisecond
	buffer := make([]byte, 32<<10)
	for start := time.Now(); time.Since(start) < limit && conn.SetReadDeadline(time.Now().Add(quiet)) == nil; {
		if _, err := conn.Read(buffer); err != nil {
			return
		}
	}
}

// debugLogger demotes fasthttp's messages, which any client can cause at will.
type debugLogger struct{ *slog.Logger }

func (l debugLogger) Printf(format string, args ...any) { l.Debug(fmt.Sprintf(format, args...)) }
