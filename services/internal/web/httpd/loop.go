package httpd

import (
	"bytes"
	"errors"
	"maps"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// longestTurn is how long a loop keeps its core before other goroutines have theirs.
	longestTurn = 2 * time.Millisecond
	// Being woken costs as much as a redirect. So a loop that finds a crowd of requests takes more to be coming, and
	// lets them gather for a moment, unless it has had plenty. A quiet server never makes a request wait.
	crowd, plenty = 3, 24
	gatherTime    = 100 * time.Microsecond

	tidyInterval = time.Second
	// acceptsAtOnce keeps a flood of new connections from holding up the open ones.
	acceptsAtOnce = 64
	// arrivalsUnseen is how many silent connections a loop may be given before it is woken to count them.
	arrivalsUnseen = 256
	noListener     = -1
)

// client is a connection in the lane.
type client struct {
	socket int
	peer   netip.Addr
	since  time.Time // when it was opened, or last answered
	// answered tells a kept connection from a new one.
	answered bool
	// givenBack is set if it has come from the server.
	givenBack bool
}

// loop serves its share of the lane's connections on one goroutine, which alone reads, writes and closes them.
type loop struct {
	lane    *lane
	poller  *poller
	express *express
	clients map[int]*client // by socket
	most    int
	ready   []int
	request [expressHeadBytes]byte

	// The first loop also accepts. It pauses while the process is out of file descriptors.
	listener int
	paused   bool

	mustShed, stopping atomic.Bool

	mu       sync.Mutex
	arrivals []*client // adopted, and not yet among the clients
}

func newLoop(l *lane, p *poller, most int) *loop {
	return &loop{lane: l, poller: p, express: newExpress(l.mux), clients: map[int]*client{}, most: max(most, 1), listener: noListener}
}

// adopt is for any goroutine.
func (l *loop) adopt(c *client) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopping.Load() || l.poller.watch(c.socket) != nil {
		return false
	}
	if l.arrivals = append(l.arrivals, c); len(l.arrivals) == arrivalsUnseen {
		l.wake()
	}
	return true
}

// wake makes the loop tidy now. It fails only for a loop that has ended.
func (l *loop) wake() { _ = l.poller.asFile.SetReadDeadline(epoch) }

func (l *loop) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping.Store(true)
	l.wake()
}

func (l *loop) run() {
	gate, err := l.poller.asFile.SyscallConn()
	for err == nil {
		interval := tidyInterval
		if l.paused {
			interval = acceptPause
		}
		// The deadline is set before the look at stopping, or it could undo the wake that comes with a stop.
		if err = l.poller.asFile.SetReadDeadline(time.Now().Add(interval)); err != nil || l.stopping.Load() {
			break
		}
		var turnErr error
		err = gate.Read(func(uintptr) bool {
			turnErr = l.takeTurn()
			return turnErr != nil
		})
		if errors.Is(err, os.ErrDeadlineExceeded) || err == nil {
			err = turnErr
		}
		l.tidy(time.Now(), interval == acceptPause)
	}
	if err != nil {
		panic(err) // the poller is this loop's own, so only a bug can break it
	}
	l.drain()
}

// takeTurn serves until the requests thin out or its time is up.
func (l *loop) takeTurn() error {
	l.poller.shutGate()
	for began := time.Now(); ; {
		served := l.serveReady()
		if served < crowd || time.Since(began) > longestTurn {
			return l.poller.openGate()
		}
		if served < plenty {
			doze(gatherTime)
		}
	}
}

// serveReady deals with each socket that can be read, and returns how many requests and new connections there were.
func (l *loop) serveReady() (count int) {
	l.ready = l.poller.appendReady(l.ready[:0])
	l.takeArrivals()
	now := l.express.beginRound()
	for _, socket := range l.ready {
		if socket == l.listener {
			count += l.accept(now)
		} else if c := l.clients[socket]; c != nil && l.serve(c, now) {
			count++
		}
	}
	if excess := len(l.clients) - l.most; excess > 0 {
		l.evict(excess + l.most/spareFraction)
	}
	return count
}

func (l *loop) takeArrivals() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.arrivals {
		l.clients[c.socket] = c
	}
	if len(l.arrivals) > 0 {
		l.lane.mux.laneConnections.Add(float64(len(l.arrivals)))
	}
	clear(l.arrivals)
	l.arrivals = l.arrivals[:0]
}

func (l *loop) accept(now time.Time) (count int) {
	for ; count < acceptsAtOnce; count++ {
		socket, peer, err := accept(l.listener)
		if isShortage(err) {
			l.paused = l.poller.unwatch(l.listener) == nil
			l.lane.shed()
		}
		if err != nil { // any other error means that no more are waiting, or was that one connection's
			return count
		}
		if c := (&client{socket: socket, peer: peer, since: now}); !l.lane.admit(c) {
			l.lane.pass(l.lane.newPassedConn(c))
		}
	}
	return count
}

// serve reports whether c had sent a request.
func (l *loop) serve(c *client, now time.Time) bool {
	size, err := receive(c.socket, l.request[:])
	if size == 0 {
		if !errors.Is(err, syscall.EAGAIN) {
			l.close(c)
		}
		return false
	}
	answer, last := l.express.answer(l.request[:size], c.peer, l.stopping.Load())
	if answer == nil {
		l.pass(c, func(p *passedConn) { p.unread = bytes.Clone(l.request[:size]) })
		return true
	}
	c.since, c.answered = now, true
	switch sent, err := send(c.socket, answer, last); {
	case sent < len(answer) && (err == nil || errors.Is(err, syscall.EAGAIN)):
		l.pass(c, func(p *passedConn) { p.unsent, p.last = bytes.Clone(answer[sent:]), last })
	case err != nil || last:
		l.close(c)
	}
	return true
}

func (l *loop) forget(c *client) {
	delete(l.clients, c.socket)
	l.lane.mux.laneConnections.Dec()
}

func (l *loop) close(c *client) {
	l.forget(c)
	// The poller drops a socket when its last number is closed. For one that was given back, the server's may be the last.
	if c.givenBack {
		_ = l.poller.unwatch(c.socket) // fails only for a socket that isn't watched
	}
	hangUp(c.socket)
}

func (l *loop) pass(c *client, prepare func(*passedConn)) {
	l.forget(c)
	_ = l.poller.unwatch(c.socket) // fails only for a socket that isn't watched
	passed := l.lane.newPassedConn(c)
	prepare(passed)
	l.lane.pass(passed)
}

// evict closes the connections that have been silent for the longest.
func (l *loop) evict(count int) {
	oldestFirst := slices.SortedFunc(maps.Values(l.clients), func(a, b *client) int { return a.since.Compare(b.since) })
	for _, c := range oldestFirst[:min(count, len(oldestFirst))] {
		l.close(c)
		l.lane.mux.room.evictions.Inc()
	}
}

// tidy applies the server's timeouts, and does what the loop was woken for.
func (l *loop) tidy(now time.Time, hasPaused bool) {
	l.takeArrivals()
	stalling := 0
	for _, c := range l.clients {
		switch waited := now.Sub(c.since); {
		case c.answered && waited > l.lane.server.IdleTimeout:
			l.close(c)
		case !c.answered && waited > l.lane.server.ReadTimeout:
			_, _ = send(c.socket, timeoutAnswer, true) // it is closed next in any case
			l.close(c)
		case waited > patience:
			stalling++
		}
	}
	if l.mustShed.Swap(false) && stalling > 0 {
		l.evict(min(stalling, len(l.clients)/spareFraction+1))
	}
	if hasPaused {
		l.paused = l.poller.watch(l.listener) != nil
	}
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
	for _, c := range l.clients {
		l.serve(c, time.Now())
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
