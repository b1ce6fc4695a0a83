// Package clicks counts redirects on the follow edges, and folds the counts into the statistics of links, tags and owners.
package clicks

import (
	"context"
	"encoding/binary"
	"runtime"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/services/internal/state/deployment"
)

const (
	maxTrays  = 32
	trayBytes = 512 << 10
	// A header is cut to these lengths, which keep all that tells one kind of visitor from another.
	maxUserAgentBytes = 512
	maxRefererBytes   = 128
	maxCountryBytes   = 8

	collectInterval = 100 * time.Millisecond
	publishInterval = time.Second
)

// Recorder takes the clicks of one edge. A redirect only copies its headers to a tray; one goroutine tallies
// the trays, and others publish.
type Recorder struct {
	trays   []tray
	filling chan struct{} // a tray is half full
	emptied []byte
	tally   *tally
	sender  *sender
	dropped prometheus.Counter
}

// tray holds clicks: the code's length, the code, the three headers' lengths, and the headers.
type tray struct {
	mu     sync.Mutex
	clicks []byte
	_      [32]byte // a cache line each
}

// NewRecorder returns a Recorder that publishes while Run runs.
func NewRecorder(d *deployment.Deployment) *Recorder {
	dropped := promauto.With(d.Registry).NewCounter(prometheus.CounterOpts{
		Name: "shortline_clicks_dropped_total", Help: "Clicks that were not counted, for lack of room.",
	})
	return &Recorder{
		trays: make([]tray, min(4*runtime.GOMAXPROCS(0), maxTrays)), filling: make(chan struct{}, 1),
		tally: newTally(), sender: newSender(d, dropped), dropped: dropped,
	}
}

// Count never waits and keeps none of its arguments. Calls with different lanes rarely contend.
func (r *Recorder) Count(lane uint64, code string, userAgent, referer []byte, country string) {
	userAgent = userAgent[:min(len(userAgent), maxUserAgentBytes)]
	referer = referer[:min(len(referer), maxRefererBytes)]
	country = country[:min(len(country), maxCountryBytes)]
	t := &r.trays[lane%uint64(len(r.trays))]
	t.mu.Lock()
	size := len(t.clicks)
	if size < trayBytes {
		b := append(binary.LittleEndian.AppendUint16(t.clicks, uint16(len(code))), code...)
		b = append(binary.LittleEndian.AppendUint16(b, uint16(len(userAgent))), byte(len(referer)), byte(len(country)))
		t.clicks = append(append(append(b, userAgent...), referer...), country...)
	}
	t.mu.Unlock()
	if size >= trayBytes {
		r.dropped.Inc()
	} else if size >= trayBytes/2 {
		select {
		case r.filling <- struct{}{}:
		default:
		}
	}
}

// Run publishes the counts each second, and once more when ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	stop := r.sender.start(ctx)
	defer stop()
	collecting, publishing := time.NewTicker(collectInterval), time.NewTicker(publishInterval)
	defer collecting.Stop()
	defer publishing.Stop()
	for {
		select {
		case <-r.filling:
			r.collect()
		case <-collecting.C:
			r.collect()
		case <-publishing.C:
			r.publish()
		case <-ctx.Done():
			r.publish()
			return
		}
	}
}

func (r *Recorder) publish() {
	r.collect()
	r.sender.send(r.tally.counts, time.Now())
	r.tally.reset()
}

func (r *Recorder) collect() {
	for i := range r.trays {
		t := &r.trays[i]
		t.mu.Lock()
		clicks := t.clicks
		t.clicks = r.emptied[:0]
		t.mu.Unlock()
		r.emptied = clicks
		for len(clicks) > 0 {
			codeEnd := 2 + binary.LittleEndian.Uint16(clicks)
			code, rest := clicks[2:codeEnd], clicks[codeEnd:]
			size := headersSize(rest)
			if !r.tally.add(code, rest[:size]) {
				r.dropped.Inc()
			}
			clicks = rest[size:]
		}
	}
}

const lengthsSize = 4

func headersSize(b []byte) int {
	return lengthsSize + int(binary.LittleEndian.Uint16(b)) + int(b[2]) + int(b[3])
}

func splitHeaders(b []byte) (userAgent, referer, country []byte) {
	refererAt := lengthsSize + int(binary.LittleEndian.Uint16(b))
	countryAt := refererAt + int(b[2])
	return b[lengthsSize:refererAt], b[refererAt:countryAt], b[countryAt:]
}
