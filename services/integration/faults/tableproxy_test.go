package faults

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// managePath ends the table's address for the manage services, so that the proxy can tell their calls from the others'.
const managePath = "/manage"

// tableProxy adds what the DynamoDB stand-in lacks: throttling, and an index that lags.
type tableProxy struct {
	forward   *httputil.ReverseProxy
	throttled atomic.Bool

	mu sync.Mutex
	// frozen is when the index stopped following the table, or zero.
	frozen time.Time
	first  map[string]indexed
	// direct has the title of each new link that a manage service has put, and when it first did.
	direct map[string]time.Time
}

// indexed is the first version of a URL item.
type indexed struct {
	at   time.Time
	item json.RawMessage
}

func newTableProxy(addr string) *tableProxy {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 1024}
	forward.ErrorLog = log.New(io.Discard, "", 0)
	return &tableProxy{forward: forward, first: map[string]indexed{}, direct: map[string]time.Time{}}
}

// freezeIndex makes the index miss all later links, and all takedowns.
func (p *tableProxy) freezeIndex(freeze bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frozen = (time.Time{}); freeze {
		p.frozen = time.Now()
	}
}

func (p *tableProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if strings.HasPrefix(r.URL.Path, managePath) {
		r.URL.Path = "/"
		p.noteDirect(body)
	}
	switch {
	case p.throttled.Load() && rand.N(10) < 7:
		answer(w, http.StatusBadRequest, map[string]string{"__type": "com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException"})
	case bytes.Contains(body, []byte(`"by-code"`)) && strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".Query"):
		if items, frozen := p.query(body); frozen {
			answer(w, http.StatusOK, map[string]any{"Items": items})
			return
		}
		p.forward.ServeHTTP(w, r)
	default:
		if bytes.Contains(body, []byte(`"code":{`)) {
			p.remember(body)
		}
		p.forward.ServeHTTP(w, r)
	}
}

func (p *tableProxy) remember(put []byte) {
	var whole struct{ Item json.RawMessage }
	var item struct{ Code struct{ S string } }
	if json.Unmarshal(put, &whole) != nil || json.Unmarshal(whole.Item, &item) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.first[item.Code.S]; !known {
		p.first[item.Code.S] = indexed{time.Now(), whole.Item}
	}
}

func (p *tableProxy) noteDirect(body []byte) {
	var put struct {
		Item struct{ Title, Version struct{ S, N string } }
	}
	if json.Unmarshal(body, &put) != nil || put.Item.Version.N != "1" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.direct[put.Item.Title.S]; !known {
		p.direct[put.Item.Title.S] = time.Now()
	}
}

// directSince gives the times of the direct puts, counted from began.
func (p *tableProxy) directSince(began time.Time) map[string]time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	direct := map[string]time.Duration{}
	for title, at := range p.direct {
		direct[title] = at.Sub(began)
	}
	return direct
}

func (p *tableProxy) query(body []byte) (items []json.RawMessage, frozen bool) {
	var query struct{ ExpressionAttributeValues map[string]struct{ S string } }
	if err := json.Unmarshal(body, &query); err != nil {
		return nil, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if first, known := p.first[query.ExpressionAttributeValues[":code"].S]; known && first.at.Before(p.frozen) {
		items = append(items, first.item)
	}
	return items, !p.frozen.IsZero()
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}
