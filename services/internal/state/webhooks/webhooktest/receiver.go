// Package webhooktest is a webhook's receiver on loopback. It verifies each request with Standard Webhooks' own library.
package webhooktest

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
)

// Batch is one request, and the status that it got.
type Batch struct {
	ID     string
	Events []client.Event
	Status int
}

// Answer returns the status for a batch of this many bytes. It may set headers, and may take its time.
type Answer func(w http.ResponseWriter, r *http.Request, bytes int) int

// Receiver is safe for concurrent use.
type Receiver struct {
	URL string

	t       testing.TB
	address string

	mu       sync.Mutex
	server   *http.Server
	verifier *standardwebhooks.Webhook
	answer   Answer
	batches  []Batch
}

// Start serves until the test ends. The receiver answers 503 until it has a secret.
func Start(t testing.TB) *Receiver {
	r := &Receiver{t: t, address: "127.0.0.1:0"}
	require.NoError(t, r.Revive())
	r.URL = "http://" + r.address + "/hook"
	t.Cleanup(r.Kill)
	return r
}

// Kill closes the port and every connection, whatever is under way.
func (r *Receiver) Kill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.server.Close() // it fails only if the port is closed already
}

// Revive serves on the same port again.
func (r *Receiver) Revive() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	listener, err := net.Listen("tcp", r.address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(r.serve)}
	r.server, r.address = server, listener.Addr().String()
	go func() { _ = server.Serve(listener) }() // it always ends with an error
	return nil
}

// Trust gives the receiver its webhook's secret.
func (r *Receiver) Trust(secret string) {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(r.t, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.verifier = verifier
}

// AnswerWith decides the status of later requests. With nil they get 204.
func (r *Receiver) AnswerWith(answer Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// Always is an Answer with one status.
func Always(status int) Answer {
	return func(http.ResponseWriter, *http.Request, int) int { return status }
}

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	verifier, answer := r.verifier, r.answer
	r.mu.Unlock()
	body, err := io.ReadAll(request.Body)
	if err != nil || verifier == nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	var page client.EventPage
	assert.NoError(r.t, verifier.Verify(body, request.Header))
	assert.NoError(r.t, json.Unmarshal(body, &page))
	assert.NotEmpty(r.t, page.Events)
	batch := Batch{ID: request.Header.Get("Webhook-Id"), Events: page.Events, Status: http.StatusNoContent}
	if answer != nil {
		batch.Status = answer(w, request, len(body))
	}
	r.mu.Lock()
	r.batches = append(r.batches, batch)
	r.mu.Unlock()
	w.WriteHeader(batch.Status)
}

// Batches returns every request that was answered.
func (r *Receiver) Batches() []Batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.batches)
}

// Events returns those of the batches that the receiver took, with any repeats.
func (r *Receiver) Events() (events []client.Event) {
	for _, batch := range r.Batches() {
		if batch.Status/100 == 2 {
			events = append(events, batch.Events...)
		}
	}
	return events
}
