package httpd

import (
	"maps"
	"slices"
	"time"
)

// evict closes the connections that have been silent for the longest.
func (l *loop) evict(count int) {
	oldestFirst := slices.SortedFunc(maps.Values(l.clients), func(a, b *client) int { return a.since.Compare(b.since) })
	for _, c := range oldestFirst[:min(count, len(oldestFirst))] {
		l.close(c)
		l.lane.mux.room.evictions.Inc()
	}
}

// tidy applies the server's timeouts, and does what the loop was woken for. It returns when to do so again.
func (l *loop) tidy(now time.Time) time.Time {
	l.takeArrivals()
	stalling := 0
	for _, c := range l.clients {
		switch waited := now.Sub(c.since); {
		case c.answered && waited > l.lane.server.IdleTimeout:
			l.close(c)
		case !c.answered && waited > l.lane.server.ReadTimeout:
			_, _ = send(c.socket, timeoutAnswer, false) // it is closed next in any case
			l.close(c)
		case waited > patience:
			stalling++
		}
	}
	if l.mustShed.Swap(false) && stalling > 0 {
		l.evict(min(stalling, len(l.clients)/spareFraction+1))
	}
	if l.resumeAt.IsZero() || !now.Before(l.resumeAt) && l.poller.watch(l.listener) == nil {
		l.resumeAt = time.Time{}
		return now.Add(tidyInterval)
	}
	return now.Add(acceptPause)
}

// drain answers the requests that have arrived. As the server does, it then closes the kept connections, and gives the
// new ones a few seconds to ask.
func (l *loop) drain() {
	if l.listener != noListener {
		l.accept(time.Now())
		hangUp(l.listener)
		l.listener = noListener
	}
	l.takeArrivals()
	for sockets := range slices.Chunk(slices.Collect(maps.Keys(l.clients)), groupSize) {
		l.serve(sockets, l.express.beginRound())
	}
	for _, c := range l.clients {
		if c.answered {
			l.close(c)
		} else {
			l.pass(c, func(*passedConn) {})
		}
	}
	_ = l.poller.close() // nothing is left to do about a failure
}
