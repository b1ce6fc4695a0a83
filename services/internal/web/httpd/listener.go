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
	tooSlow     = "The request took too long to arrive."
	tooBusy     = "The server has no room for this request just now, and may or may not have done it. Send it again in a moment."
)

// These are for a request that is refused before fasthttp has seen it.
var (
	noRoomAnswer  = lastAnswer(fasthttp.StatusServiceUnavailable, "Retry-After: 1\r\n", "The server has no room for this request just now. Try again in a moment.")
	timeoutAnswer = lastAnswer(fasthttp.StatusRequestTimeout, "", tooSlow)
)

func lastAnswer(status int, headers, detail string) []byte {
	body, _ := json.Marshal(NewProblem(status, "%s", detail))
	return fmt.Appendf(nil, "HTTP/1.1 %d %s\r\n%sConnection: close\r\nCache-Control: no-store\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		status, fasthttp.StatusMessage(status), headers, typeProblem, len(body), body)
}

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
		turnAwayAtOnce(accepted)
	}
}

func isShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOBUFS) || errors.Is(err, syscall.ENOMEM)
}
