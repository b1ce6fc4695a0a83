package httpd

import (
	"net"
	"runtime"
	"time"
)

const (
	// deadlineSlack is how far off a connection's deadline may be. The timeouts are ten seconds and more.
	deadlineSlack = time.Second
	// One read in readsARound doesn't yield, so that the busy connections all come to rest and new ones get a turn.
	readsARound = 4
)

type thriftyListener struct{ net.Listener }

func (l thriftyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// On several cores a yield takes the scheduler's one lock, and wakes an idle thread.
	return &thriftyConn{Conn: conn, yields: runtime.GOMAXPROCS(0) == 1}, nil
}

// thriftyConn spares a request two costs, each about that of finding its link. fasthttp sets three deadlines, of
// which it moves only those that are used and have drifted. And a read straight after an answer finds nothing, so
// it lets the other connections go first. It is for one goroutine, though any may close it.
type thriftyConn struct {
	net.Conn
	read, write deadline
	yields      bool
	reads       uint
}

type deadline struct{ wanted, set time.Time }

func (d *deadline) apply(set func(time.Time) error) error {
	if d.wanted.Sub(d.set).Abs() < deadlineSlack {
		return nil
	}
	d.set = d.wanted
	return set(d.set)
}

func (c *thriftyConn) SetReadDeadline(t time.Time) error {
	c.read.wanted = t
	return nil
}

func (c *thriftyConn) SetWriteDeadline(t time.Time) error {
	c.write.wanted = t
	return nil
}

func (c *thriftyConn) SetDeadline(t time.Time) error {
	c.read.wanted, c.write.wanted = t, t
	return nil
}

func (c *thriftyConn) Read(p []byte) (int, error) {
	if err := c.read.apply(c.Conn.SetReadDeadline); err != nil {
		return 0, err
	}
	if c.yields && c.reads%readsARound != 0 {
		runtime.Gosched()
	}
	c.reads++
	return c.Conn.Read(p)
}

func (c *thriftyConn) Write(p []byte) (int, error) {
	if err := c.write.apply(c.Conn.SetWriteDeadline); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
