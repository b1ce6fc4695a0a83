package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// The credentials of every deployment that a rig makes.
const (
	Secret   = "the secret of the tests"
	AdminKey = "the-admin-key-of-the-tests"
)

const requestTimeout = 15 * time.Second

// transport is used with no http.Client, which would follow a redirect, and refuse a Location such as /100%/.
// It drops an idle connection before a service would, since a request that met that close would get no answer.
var transport = &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: 3 * time.Second}

// Answer is a response. Its Status is 0 if there was none, and then Body says why.
type Answer struct {
	Status   int
	Location string
	Body     []byte
}

// Code is the field code of a JSON body, or "".
func (a Answer) Code() string {
	var body struct{ Code string }
	_ = json.Unmarshal(a.Body, &body) // not every answer is JSON
	return body.Code
}

// Is returns an error unless the answer has this status and Location.
func (a Answer) Is(status int, location string) error {
	if a.Status != status || a.Location != location {
		return fmt.Errorf("got %d %q, want %d %q: %s", a.Status, a.Location, status, location, a.Body)
	}
	return nil
}

// Do sends a request, with body as JSON unless it is nil, and with the admin key if keyed.
func Do(method, url string, body any, keyed bool) Answer {
	if keyed {
		return send(method, url, body, AdminKey)
	}
	return send(method, url, body, "")
}

func send(method, url string, body any, key string) Answer {
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // the callers' maps always encode
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(encoded))
	if err != nil {
		return Answer{Body: []byte(err.Error())}
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Answer{Body: []byte(err.Error())}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{Body: []byte(err.Error())}
	}
	return Answer{Status: response.StatusCode, Location: response.Header.Get("Location"), Body: content}
}

// Shorten asks the service for url's hash link.
func (p *Process) Shorten(url string) Answer {
	return Do(http.MethodPost, p.URL()+"/shorten", map[string]string{"url": url}, false)
}

// Follow asks with HEAD, which counts no click.
func (p *Process) Follow(code string) Answer {
	return Do(http.MethodHead, p.URL()+"/"+code, nil, false)
}

// Click asks with GET.
func (p *Process) Click(code string) Answer { return Do(http.MethodGet, p.URL()+"/"+code, nil, false) }

// API calls a route under /api/v1 as the admin.
func (p *Process) API(method, path string, body any) Answer {
	return p.APIAs(AdminKey, method, path, body)
}

// APIAs calls a route under /api/v1 with key.
func (p *Process) APIAs(key, method, path string, body any) Answer {
	return send(method, p.URL()+"/api/v1"+path, body, key)
}
