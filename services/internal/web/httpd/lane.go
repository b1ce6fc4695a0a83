package httpd

import (
	"errors"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/valyala/fasthttp"
)

const (
	// laneConnectionBytes is how much of --http-mb allows the lane one connection. The connection's memory is the
	// kernel's, so it takes nothing from the room.
	laneConnectionBytes = 8 << 10
	// passedConnections may wait for the server to accept them. Any more are refused.
	passedConnections = 2048
)

// lane is the express lane, which stands in front of fasthttp's server. A goroutine for each connection costs a
// redirect more than all else that the process does for it. So the lane accepts the connections, and loops, one for each
// core at most, answer the requests that need no waiting.
//
// At any other request it passes the connection on, with the bytes that it has read. To the server it is the listener
// that those connections come from. The server gives one back after each request for a link.
type lane struct {
	mux    *Mux
	server *fasthttp.Server // for its timeouts
	addr   net.Addr
	loops  []*loop
	turn   atomic.Uint32 // picks a loop when all are full
	passed chan net.Conn

	running sync.WaitGroup
	closing sync.Once
}

// openLane takes over listener's socket, and closes listener. After an error listener is as it was.
func openLane(listener *net.TCPListener, mux *Mux, server *fasthttp.Server) (_ *lane, err error) {
	l := &lane{mux: mux, server: server, addr: listener.Addr(), passed: make(chan net.Conn, passedConnections)}
	defer func() {
		for i := 0; err != nil && i < len(l.loops); i++ {
			err = errors.Join(err, l.loops[i].poller.close())
		}
	}()
	cores := runtime.GOMAXPROCS(0)
	for number := range cores {
		p, err := newPoller()
		if err != nil {
			return nil, err
		}
		l.loops = append(l.loops, newLoop(l, number, p, mux.room.whole.size/laneConnectionBytes/cores))
	}
	socket, err := duplicateOf(listener)
	if err != nil {
		return nil, err
	}
	first := l.loops[0]
	if err := errors.Join(tuneListener(socket), first.poller.watch(socket)); err != nil {
		hangUp(socket)
		return nil, err
	}
	first.listener = socket
	_ = listener.Close() // or Go's poller would wake a thread for each new connection
	for _, each := range l.loops {
		l.running.Go(each.run)
	}
	return l, nil
}

// duplicateOf returns the socket under c with a file descriptor of its own, which Go's poller doesn't watch and c's Close leaves open.
func duplicateOf(c syscall.Conn) (socket int, err error) {
	err = onSocket(c, func(original int) (err error) {
		socket, err = duplicate(original)
		return err
	})
	return socket, err
}

func onSocket(c syscall.Conn, do func(socket int) error) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	var doErr error
	err = raw.Control(func(socket uintptr) { doErr = do(int(socket)) })
	return errors.Join(err, doErr)
}

// admit gives a client to a loop. If that has stopped, it reports false, and the socket is still the caller's.
func (l *lane) admit(c *client) bool { return l.pick().adopt(c) }

// pass hands a connection to the server, without waiting.
func (l *lane) pass(c *passedConn) {
	select {
	case l.passed <- c:
	default:
		l.mux.room.refusals.Inc()
		turnAwayAtOnce(c)
	}
}

// shed frees some file descriptors.
func (l *lane) shed() {
	l.mux.room.shrink()
	for _, each := range l.loops {
		each.mustShed.Store(true)
		each.wake()
	}
}

// Accept returns the next connection that the lane has passed on.
func (l *lane) Accept() (net.Conn, error) {
	if c, open := <-l.passed; open {
		return c, nil
	}
	return nil, net.ErrClosed
}

func (l *lane) Addr() net.Addr { return l.addr }

// Close returns once the loops have closed their connections or passed them on.
func (l *lane) Close() error {
	l.closing.Do(func() {
		for _, each := range l.loops {
			each.stop()
		}
		l.running.Wait()
		close(l.passed)
	})
	return nil
}
