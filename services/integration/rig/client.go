package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// The credentials of every deployment that a rig makes.
const (
	Secret   = "the secret of the tests"
	AdminKey = "the-admin-key-of-the-tests"
)

const requestTimeout, repeatGap = 15 * time.Second, 200 * time.Millisecond

// transport is used with no http.Client, which would follow a redirect, and refuse a Location such as /100%/.
// It drops an idle connection before a service would, since a request that met that close would get no answer.
var transport = &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: 3 * time.Second}

// Answer is a response. Its Status is 0 if there was none, and then Body says why.
type Answer struct {
	Status   int
	Location string
	Body     []byte
	Header   http.Header
	// Repeated is set if an earlier try got 503, and so may have done the work.
	Repeated bool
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
	if key != "" {
		return Send(method, url, encoded, "Authorization: Bearer "+key)
	}
	return Send(method, url, encoded)
}

// Send sends a request with these headers, each as "Name: value". Of two with one name, the later counts.
func Send(method, url string, body []byte, headers ...string) Answer {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return Answer{Body: []byte(err.Error())}
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Answer{Body: []byte(err.Error())}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{Body: []byte(err.Error())}
	}
	return Answer{Status: response.StatusCode, Location: response.Header.Get("Location"), Body: content, Header: response.Header}
}

// Shorten asks the service for url's hash link.
func (p *Process) Shorten(url string) Answer {
	return Do(http.MethodPost, p.URL()+"/shorten", map[string]string{"url": url}, false)
}

// Follow asks with HEAD, which counts no click.
func (p *Process) Follow(code string) Answer {
	return Do(http.MethodHead, p.URL()+"/"+code, nil, false)
}

// Click asks with GET, and counts as a person's click.
func (p *Process) Click(code string) Answer { return p.Visit("", code) }

// Browser is the header of a person's browser. Go's own User-Agent is a program's.
const Browser = "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

// Visit asks as a browser does, for a code and its query, on a host or on "" for the default domain.
func (p *Process) Visit(host, target string, headers ...string) Answer {
	return Send(http.MethodGet, p.URL()+"/"+target, nil, append([]string{"Host: " + host, Browser}, headers...)...)
}

// API calls a route under /api/v1 as the admin.
func (p *Process) API(method, path string, body any) Answer {
	return p.APIAs(AdminKey, method, path, body)
}

// APIAs calls a route under /api/v1 with key.
func (p *Process) APIAs(key, method, path string, body any) Answer {
	answer := send(method, p.URL()+"/api/v1"+path, body, key)
	for giveUp := time.Now().Add(Patience); p.RepeatsAPI && answer.Status == http.StatusServiceUnavailable && time.Now().Before(giveUp); {
		time.Sleep(repeatGap)
		answer = send(method, p.URL()+"/api/v1"+path, body, key)
		answer.Repeated = true
	}
	return answer
}
