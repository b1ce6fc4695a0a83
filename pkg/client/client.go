// Package client calls a Shortline server. A call waits out the rate limit, and one that is safe to repeat
// also waits out a 503, for up to half a minute in all. CreateAll also outlasts lost connections.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	patience = 30 * time.Second
	// callTimeout bounds every try but that of a backup.
	callTimeout    = time.Minute
	maxAnswerBytes = 64 << 20
)

// Client is safe for concurrent use.
type Client struct {
	server, key string
	// domain is set by OnDomain.
	domain string
	// etag is set by IfMatch.
	etag *string
	// minimal is set by Minimal.
	minimal bool
	http    http.Client
}

// Option changes a Client as New makes it.
type Option func(*Client)

// WithTransport sends requests through transport instead of http.DefaultTransport.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.Transport = transport }
}

// New returns a Client of the server at a URL such as https://sho.example or https://example.com/s. With an empty key it
// can only call Shorten and LookUp.
func New(server, key string, options ...Option) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(server))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the server %q is not a URL that starts with http:// or https://", server)
	}
	root := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/api/v1")
	c := &Client{server: u.Scheme + "://" + u.Host + root, key: strings.TrimSpace(key)}
	// A redirect from the API means a wrong address, and following it would turn a POST into a GET.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// IfMatch returns a Client that changes something only while it has this ETag or, with "", doesn't exist.
// Otherwise the change fails with the Code precondition_failed. So may one that was saved, if its first try got 503.
func (c *Client) IfMatch(etag string) *Client {
	scoped := *c
	scoped.etag = &etag
	return &scoped
}

// Minimal returns a Client whose batches are quicker, since the Result of a new link is filled only as an owned link's is.
func (c *Client) Minimal() *Client {
	scoped := *c
	scoped.minimal = true
	return &scoped
}

// Error is a refusal or a failure that the server answered with.
type Error struct {
	// Status is the HTTP status.
	Status int
	// Detail is the cause, as a sentence for people.
	Detail string
	// Code names the cause for a program, as code_taken does. The OpenAPI file lists them. A proxy's error has none.
	Code string
	// Field is the field or the parameter that is at fault, if there is one.
	Field string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Detail, e.Status) }

// Warning is what to know about a call that has succeeded. Its fields are as in Error.
type Warning struct {
	Code   string `json:"code"`
	Field  string `json:"field,omitzero"`
	Detail string `json:"detail"`
}

// call is one request. Its answer is decoded into result, or copied there if that is an io.Writer.
type call struct {
	method, path string
	body, result any
	// file is sent as it is, in place of a body.
	file []byte
	// once is set if a repeat could do the thing twice.
	once bool
}

func (c *Client) do(ctx context.Context, r call) error {
	body := r.file
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(patience); ; {
		wait, err := c.try(ctx, r, body)
		answer, _ := errors.AsType[*Error](err)
		again := answer != nil &&
			(answer.Status == http.StatusTooManyRequests || answer.Status == http.StatusServiceUnavailable && !r.once)
		if !again || time.Until(deadline) < wait {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (c *Client) try(ctx context.Context, r call, body []byte) (retryAfter time.Duration, err error) {
	stream, streaming := r.result.(io.Writer)
	if !streaming {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, r.method, c.server+c.withDomain(r.path), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	if c.minimal {
		request.Header.Set("Prefer", "return=minimal")
	}
	switch {
	case c.etag == nil || r.method == http.MethodGet:
	case *c.etag == "":
		request.Header.Set("If-None-Match", "*")
	default:
		request.Header.Set("If-Match", *c.etag)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	answer := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		var problem struct{ Detail, Code, Field string }
		_ = answer.Decode(&problem) // a proxy's error is no JSON
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		detail := cmp.Or(problem.Detail, c.server+" gave an answer that is not Shortline's.")
		refusal := &Error{Status: response.StatusCode, Detail: detail, Code: problem.Code, Field: problem.Field}
		return time.Duration(max(seconds, 1)) * time.Second, refusal
	case streaming:
		_, err = io.Copy(stream, response.Body)
	case response.StatusCode != http.StatusNoContent:
		err = answer.Decode(r.result)
	}
	if err != nil {
		return 0, fmt.Errorf("read the answer of %s: %w", c.server, err)
	}
	return 0, nil
}

func get[T any](ctx context.Context, c *Client, path string) (result T, err error) {
	err = c.do(ctx, call{method: http.MethodGet, path: path, result: &result})
	return result, err
}

// whole reads every page of a list, whose items are in this field.
func whole[T any](ctx context.Context, c *Client, path, field string) ([]T, error) {
	all := []T{}
	for query := ""; ; {
		page, err := get[map[string]json.RawMessage](ctx, c, path+query)
		var items []T
		if err == nil {
			err = json.Unmarshal(page[field], &items)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		var next string
		if page["next_cursor"] == nil {
			return all, nil
		}
		if err := json.Unmarshal(page["next_cursor"], &next); err != nil {
			return nil, err
		}
		query = "?cursor=" + url.QueryEscape(next)
	}
}

// delete makes a call whose answer is empty, or else has a warning.
func (c *Client) delete(ctx context.Context, path string) (warning string, err error) {
	var answer struct{ Warning string }
	err = c.do(ctx, call{method: http.MethodDelete, path: path, result: &answer})
	return answer.Warning, err
}
