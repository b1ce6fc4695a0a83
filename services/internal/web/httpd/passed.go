package httpd

import (
	"io"
	"net"
	"net/netip"
	"os"
	"time"
)

// passedConn is a connection that the lane has passed to the server.
type passedConn struct {
	*os.File
	lane *lane
	peer *net.TCPAddr
	// unread is what the lane has read and not answered.
	unread []byte
	// unsent is the rest of an answer that the client was too slow for. If that is the last, the connection ends with it.
	unsent []byte
	last   bool
}

func (l *lane) newPassedConn(c *client) *passedConn {
	return &passedConn{File: os.NewFile(uintptr(c.socket), "client"), lane: l, peer: net.TCPAddrFromAddrPort(netip.AddrPortFrom(c.peer, 0))}
}

func (c *passedConn) LocalAddr() net.Addr  { return c.lane.addr }
func (c *passedConn) RemoteAddr() net.Addr { return c.peer }
func (c *passedConn) CloseWrite() error    { return onSocket(c.File, closeWrite) }

func (c *passedConn) Read(p []byte) (int, error) {
	switch {
	case len(c.unsent) > 0:
		c.finishAnswer()
		return 0, io.EOF
	case len(c.unread) > 0:
		n := copy(p, c.unread)
		c.unread = c.unread[n:]
		return n, nil
	}
	c.unread = nil
	return c.File.Read(p)
}

// finishAnswer leaves the server nothing to do, and no way to write a refusal into the middle of the answer.
func (c *passedConn) finishAnswer() {
	defer c.Close()
	if c.SetWriteDeadline(time.Now().Add(c.lane.server.WriteTimeout)) != nil {
		return
	}
	if _, err := c.Write(c.unsent); err == nil && !c.last {
		c.giveBack()
	}
}

// giveBack reports whether the lane has taken the connection back. The caller must be between two requests. It then
// closes c, which the client doesn't notice.
func (c *passedConn) giveBack() bool {
	if len(c.unread) > 0 {
		return false
	}
	socket, err := duplicateOf(c.File)
	if err != nil {
		return false
	}
	taken := c.lane.admit(&client{socket: socket, peer: c.peer.AddrPort().Addr(), since: time.Now(), answered: true, givenBack: true})
	if !taken {
		hangUp(socket)
	}
	return taken
}

// turnAwayAtOnce refuses a connection that there is no room for, and never waits for the client.
func turnAwayAtOnce(accepted net.Conn) {
	defer accepted.Close()
	switch passed, isPassed := accepted.(*passedConn); {
	case !isPassed:
		_, _ = accepted.Write(noRoomAnswer) // it fits the empty buffer of a new socket
	case len(passed.unsent) == 0:
		_ = onSocket(passed.File, func(socket int) error { // the buffer of a kept connection may be full
			_, err := send(socket, noRoomAnswer, false)
			return err
		})
	}
}
