// Package compat is what the translations of other shorteners' APIs stand on. They reach links only by calling the
// routes of /api/v1 in this process, so they get the same gate, roles, checks, audit and announcing as any client.
package compat

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/semaphore"

	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

// Host is all that a translation knows of the service that it is part of.
type Host struct {
	// Enter puts a request through the API's gate with this key. It doesn't answer one that it refuses, but it sets Retry-After.
	Enter  func(http *fasthttp.RequestCtx, key string) (API, error)
	Policy destination.Policy
	// DomainOf returns the domain that a request came in on.
	DomainOf func(*fasthttp.RequestCtx) string
	// Healthy reports whether the table answers.
	Healthy func() bool
	// Timeout is for all the calls of one request together.
	Timeout time.Duration
	Now     func() time.Time
}

// Context bounds the work of a request. It is not the request's own, which ends as soon as the server starts to drain.
func (h Host) Context() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), h.Timeout)
}

// API is /api/v1 as the key of one request reaches it.
type API struct {
	// Do is safe for concurrent use. It decodes the answer into result, unless that is nil.
	Do func(ctx context.Context, call Call, result any) (status int, err error)
	// Owner is whose links the key has.
	Owner string
	// Walks bounds how many requests read through a whole list at once.
	Walks *semaphore.Weighted
}

// Call is a request of a route under /api/v1.
type Call struct {
	Method, Path string
	Query        url.Values
	Body         any
	// Uncounted leaves the clicks out of a list, which spares a read for each link.
	Uncounted bool
}

// ProblemOf returns the answer that an error of this package or of a Host stands for.
func ProblemOf(err error) *httpd.Problem {
	if problem, ok := errors.AsType[*httpd.Problem](err); ok {
		return problem
	}
	return httpd.NewProblem(fasthttp.StatusServiceUnavailable, "The server is too busy to finish this. Send it again in a moment.")
}

// IsAbsent reports whether an error says that the caller has no such thing, or has it no longer.
func IsAbsent(err error) bool {
	status := ProblemOf(err).Status
	return status == fasthttp.StatusNotFound || status == fasthttp.StatusGone
}

// BadRequest refuses a request with a sentence.
func BadRequest(format string, args ...any) error {
	return httpd.NewProblem(fasthttp.StatusBadRequest, format, args...)
}
