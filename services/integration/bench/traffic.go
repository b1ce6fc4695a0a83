package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

const (
	// A normal load is this many creates a second, and half as many follows of each kind. Twice as many fill two
	// slow cores, mostly with the work of the broker and dynalite, and then there is no calm to compare a trouble with.
	normalCreates  = 50
	createsAFollow = 2
	// ramp is the start of a surge, which is not counted, since its connections are still opening.
	ramp = time.Second
	// surgePatience is ten times what a create may take.
	surgePatience = 5 * time.Second
)

func newURL() string { return fmt.Sprint(urlPrefix, "new", rand.Uint64()) }

// surge creates links on each of its connections as fast as they are answered, refusals included. It returns what
// ended in the length after the ramp. wrk can't do this job, as it doesn't tell the times of refusals from others.
func surge(ctx context.Context, edge *rig.Process, conns int, length time.Duration) outcomes {
	client := &fasthttp.HostClient{Addr: edge.Addr, MaxConns: conns, MaxIdemponentCallAttempts: 1, DisablePathNormalizing: true}
	defer client.CloseIdleConnections()
	from := time.Now().Add(ramp)
	until := from.Add(length)
	each := make([]outcomes, conns)
	var clients sync.WaitGroup
	for i := range each {
		clients.Go(func() {
			var request fasthttp.Request
			var response fasthttp.Response
			request.Header.SetMethod(http.MethodPut)
			for began := time.Now(); began.Before(until) && ctx.Err() == nil; began = time.Now() {
				url, status := newURL(), 0
				request.SetRequestURI(edge.URL() + "/shorten/" + url)
				if client.DoTimeout(&request, &response, surgePatience) == nil {
					status = response.StatusCode()
				}
				ended := time.Now()
				right := status == http.StatusOK && bytes.Contains(response.Body(), []byte(codes.Code(url)))
				// A request that hangs past the end must still show.
				if ended.After(from) && (ended.Before(until) || status == 0) {
					each[i] = append(each[i], outcome{judge(status, right), began, ended.Sub(began)})
				}
			}
		})
	}
	clients.Wait()
	return slices.Concat(each...)
}

// normalRun is what became of a normal load. Its new links are followed as soon as they are answered, and its
// stored ones are in the table and in no cache.
type normalRun struct {
	length                             time.Duration
	creates, newFollows, storedFollows outcomes
}

func storedFollowsIn(length time.Duration) int {
	return int(length.Seconds()*normalCreates)/createsAFollow + 1
}

// normalLoad sends requests at a fixed rate, however slowly they are answered.
func (s *site) normalLoad(length time.Duration) normalRun {
	run, start := normalRun{length: length}, time.Now()
	var mu sync.Mutex
	ask := func(to *outcomes, send func() (status int, right bool)) bool {
		began := time.Now()
		status, right := send()
		o := outcome{judge(status, right), began, time.Since(began)}
		mu.Lock()
		defer mu.Unlock()
		*to = append(*to, o)
		return right
	}
	follow := func(to *outcomes, url string) {
		ask(to, func() (int, bool) {
			answer := s.follow.Follow(codes.Code(url))
			return answer.Status, answer.Is(http.StatusFound, url) == nil
		})
	}
	var requests sync.WaitGroup
	for i := 0; i < int(length.Seconds()*normalCreates) && s.ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / normalCreates)))
		withFollows := i%createsAFollow == 0
		requests.Go(func() {
			url := newURL()
			created := ask(&run.creates, func() (int, bool) {
				answer := s.shorten.Shorten(url)
				return answer.Status, answer.Status == http.StatusOK && answer.Code() == codes.Code(url)
			})
			if created && withFollows {
				follow(&run.newFollows, url)
			}
		})
		if withFollows {
			url := s.uncached[0]
			s.uncached = s.uncached[1:]
			requests.Go(func() { follow(&run.storedFollows, url) })
		}
	}
	requests.Wait()
	return run
}
