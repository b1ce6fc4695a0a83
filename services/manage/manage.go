// Package manage is the keyed API and the web page. It writes the table itself, and then tells the edges.
package manage

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/apikey"
	"github.com/shortline-dev/shortline/services/internal/breaker"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/destination"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/link"
	"github.com/shortline-dev/shortline/services/internal/ratelimit"
	"github.com/shortline-dev/shortline/services/internal/store"
)

const (
	// requestTimeout is under the server's time to drain.
	requestTimeout = 8 * time.Second
	// bytesPerToken makes a batch cost about a token for each 50 links.
	bytesPerToken = 8 << 10
	maxBatchBytes = 4 << 20
	backupTimeout = time.Hour
)

// Config is all that differs between instances.
type Config struct {
	Codes   *shortcode.Generator
	Policy  destination.Policy
	Proxies httpd.Proxies
	Rate    ratelimit.Rate
	Keys    *apikey.Checker
	// Backup copies the embedded backends, and is nil for others. Its result writes the copy out, and must be called once.
	Backup func(withAdminKey bool) (write func(io.Writer) error, err error)
}

type service struct {
	*deployment.Deployment
	Config
	// Store and Links hide those of the Deployment, which have no bound.
	Store      store.Store
	Links      *link.Table
	workers    *semaphore.Weighted
	routes     map[string]map[string]handler
	gate       *apikey.Gate
	publishing map[eventlog.Topic][]*breaker.Breaker // by partition
	warn       rate.Sometimes
	backups    chan struct{} // holds one while a backup runs
}

// request is a call of the API by the holder of a valid key.
type request struct {
	http   *fasthttp.RequestCtx
	caller apikey.Caller
	// name is the code or key name in the path.
	name string
}

// handler returns a status and a body to encode, or nil for none. An error that is no *httpd.Problem is a 503.
type handler func(context.Context, request) (status int, body any, err error)

// Register adds the API and the web page to mux.
func Register(mux *httpd.Mux, d *deployment.Deployment, config Config) {
	breakers := breaker.NewGroup(d.Logger, "publish a change")
	links := *d.Links
	links.Store = boundedStore{d.Store, semaphore.NewWeighted(tableCalls)}
	s := &service{
		Deployment: d, Config: config, Store: links.Store, Links: &links, workers: semaphore.NewWeighted(bulkWorkers),
		gate:       config.Keys.NewGate(config.Rate, config.Proxies, apikey.Confirmed),
		publishing: map[eventlog.Topic][]*breaker.Breaker{eventlog.Links: breakers.Several(d.Bus.Count()), eventlog.Overrides: breakers.Several(1)},
		warn:       rate.Sometimes{Interval: 10 * time.Second}, backups: make(chan struct{}, 1),
	}
	batches, lists := semaphore.NewWeighted(bulkRequests), semaphore.NewWeighted(bulkRequests)
	s.routes = map[string]map[string]handler{
		"me":            {"GET": s.me},
		"links":         {"GET": inTurn(lists, s.list), "POST": s.createOne},
		"batch":         {"POST": inTurn(batches, s.createBatch)},
		"export":        {"GET": inTurn(lists, s.export)},
		"links/*":       {"GET": s.get, "PATCH": s.edit, "DELETE": s.delete},
		"links/*/stats": {"GET": s.stats},
		"takedowns":     {"GET": forAdmins(s.listTakedowns)},
		"takedowns/*":   {"PUT": forAdmins(s.takeDown), "DELETE": forAdmins(s.putBack)},
		"keys":          {"GET": forAdmins(s.listKeys), "POST": forAdmins(s.createKey)},
		"keys/*":        {"DELETE": forAdmins(s.revokeKey)},
		"backup":        {"GET": forAdmins(s.backup)},
	}
	mux.HandleRoute("api", httpd.Route{Admit: s.admit})
	mux.HandleRoute("api/v1/batch", httpd.Route{Admit: s.admit, MaxBodyBytes: maxBatchBytes})
	mux.HandleRoute("api/v1/backup", httpd.Route{Admit: s.admit, WriteTimeout: backupTimeout})
	registerPages(mux, config.Policy.BaseURL)
}

func (s *service) admit(http *fasthttp.RequestCtx, rest []byte) httpd.Admission {
	pattern, name := parsePath(string(httpd.Path(rest)))
	methods := s.routes[pattern]
	handle := methods[string(http.Method())]
	switch {
	case methods == nil:
		httpd.NoSuchRoute(http)
		return httpd.Admission{}
	case handle == nil:
		httpd.WrongMethod(http, strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
		return httpd.Admission{}
	}
	pass, ok := s.gate.Admit(http, tokensFor(httpd.AnnouncedBytes(http)))
	if !ok {
		return httpd.Admission{}
	}
	return httpd.Admission{Keyed: true, Serve: func(http *fasthttp.RequestCtx, _ []byte) {
		pass.Settle(tokensFor(len(http.PostBody())))
		s.serve(request{http, pass.Caller, name}, handle)
	}}
}

func tokensFor(bytes int) int { return 1 + bytes/bytesPerToken }

func (s *service) serve(r request, handle handler) {
	// Not the request's own context, which ends as soon as the server starts to drain.
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	status, body, err := handle(ctx, r)
	switch {
	case err != nil:
		problem := s.problemOf(err)
		httpd.Refuse(r.http, problem.Status, problem.Detail)
	case body == nil:
		r.http.SetStatusCode(status)
	default:
		httpd.WriteJSON(r.http, status, body)
	}
}

// parsePath turns /v1/links/abc/stats into links/*/stats and abc.
func parsePath(path string) (pattern, name string) {
	path, ok := strings.CutPrefix(strings.TrimSuffix(path, "/"), "/v1/")
	if !ok {
		return "", ""
	}
	segments := strings.Split(path, "/")
	if len(segments) > 1 {
		name, _ = url.PathUnescape(segments[1]) // a bad escape gives "", which names nothing
		segments[1] = "*"
	}
	return strings.Join(segments, "/"), name
}

func forAdmins(handle handler) handler {
	return func(ctx context.Context, r request) (int, any, error) {
		if !r.caller.Admin {
			return 0, nil, httpd.NewProblem(fasthttp.StatusForbidden, "Only an admin's key may do this.")
		}
		return handle(ctx, r)
	}
}

// problemOf keeps the backends' errors, which name servers, in the log.
func (s *service) problemOf(err error) *httpd.Problem {
	if problem, ok := errors.AsType[*httpd.Problem](err); ok {
		return problem
	}
	if errors.Is(err, store.ErrBadCursor) {
		return badRequest("The cursor is not one that this list gave.")
	}
	s.warn.Do(func() { s.Logger.Warn("cannot answer an API request", "error", err) })
	return httpd.NewProblem(fasthttp.StatusServiceUnavailable,
		"A backend did not answer, so this may or may not have been done. Send it again in a moment.")
}

func badRequest(format string, args ...any) *httpd.Problem {
	return httpd.NewProblem(fasthttp.StatusBadRequest, format, args...)
}

func conflict(format string, args ...any) *httpd.Problem {
	return httpd.NewProblem(fasthttp.StatusConflict, format, args...)
}
