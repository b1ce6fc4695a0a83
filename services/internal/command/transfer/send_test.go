package transfer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
)

// slowServer takes every link. It keeps the first batch waiting, on the test's own clock, so that a later one can overtake it.
type slowServer struct {
	mu sync.Mutex
	// stored has the size of each batch, in the order in which they were done.
	stored []int
}

func (s *slowServer) RoundTrip(r *http.Request) (*http.Response, error) {
	var asked struct{ Links []client.NewLink }
	results := []client.Result{}
	if r.Method == http.MethodPost {
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			return nil, err
		}
		if asked.Links[0].Code == "c0" {
			time.Sleep(time.Second)
		}
		for range asked.Links {
			results = append(results, client.Result{Status: http.StatusCreated})
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stored = append(s.stored, len(results))
	}
	answer := httptest.NewRecorder()
	err := json.NewEncoder(answer).Encode(map[string]any{"results": results})
	return answer.Result(), err
}

func TestBatchesOverlapUnlessTheyCompete(t *testing.T) {
	for name, c := range map[string]struct {
		rows         int
		password, by string
		stored       []int
	}{
		"other codes":             {client.MaxBatch, "", "last", []int{1, client.MaxBatch}},
		"a code in another case":  {client.MaxBatch, "", "C7", []int{client.MaxBatch, 1}},
		"more passwords than fit": {client.MaxBatchPasswords, "sesame", "last", []int{client.MaxBatchPasswords, 1}},
	} {
		synctest.Test(t, func(t *testing.T) {
			file := []string{"code,url,password"}
			for i := range c.rows {
				file = append(file, fmt.Sprintf("c%d,a.example,%s", i, c.password))
			}
			file = append(file, c.by+",b.example,"+c.password)
			server := new(slowServer)
			api, err := client.New("http://127.0.0.1", "key", client.WithTransport(server))
			require.NoError(t, err)
			summary, err := (&Importer{Client: api, Planned: func(string) {}}).Run(t.Context(), strings.NewReader(strings.Join(file, "\n")))
			require.NoError(t, err)
			assert.Equal(t, c.rows+1, summary.New, name)
			assert.Equal(t, c.stored, server.stored, name)
		})
	}
}
