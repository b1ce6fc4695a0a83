package httpd

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	acceptPause = 10 * time.Millisecond
	tooBusy     = "The server has no room for this request just now, and may or may not have done it. Send it again in a moment."
)

// noRoomAnswer is for a request that is refused before fasthttp has seen it.
var noRoomAnswer = func() []byte {
	body, _ := json.Marshal(NewProblem(fasthttp.StatusServiceUnavailable, "The server has no room for this request just now. Try again in a moment."))
	return fmt.Appendf(nil, "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\nCache-Control: no-store\r\n"+
		"Content-Type: %s\r\nContent-Length: %d\r\n\r\n%s", typeProblem, len(body), body)
}()

// doorway accepts the connections that there is room for.
type doorway struct {
	net.Listener
	room  *room
	mount *mount
}

func (d doorway) Accept() (net.Conn, error) {
	for {
		accepted, err := d.Listener.Accept()
		if isShortage(err) { // fasthttp would stop serving for good
			d.room.shrink()
			time.Sleep(acceptPause)
			continue
		}
		if err != nil {
			return nil, err
		}
		if c := newConn(accepted, d.room); d.room.enter(c) {
			c.mount = d.mount
			return c, nil
		}
		_, _ = accepted.Write(noRoomAnswer) // it fits the empty buffer of a new socket, so this doesn't wait
		_ = accepted.Close()
	}
}

func isShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOBUFS) || errors.Is(err, syscall.ENOMEM)
}
