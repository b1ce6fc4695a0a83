package httpd

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/web/page"
)

// refuseLongHead answers a request whose head did not fit the buffer.
func (c *conn) refuseLongHead(ctx *fasthttp.RequestCtx) {
	const status = fasthttp.StatusRequestHeaderFieldsTooLarge
	// This is the time for which a closing connection waits for the rest of a request in any case.
	if c.Conn.SetReadDeadline(time.Now().Add(lingerTimeout)) == nil {
		readLateHeaders(io.LimitReader(interruptible{c}, MaxBodyBytes), &ctx.Request.Header)
	}
	RefuseWith(ctx, status, "The request line and headers are over 16 KiB. Send a long URL in the body of POST /shorten.",
		page.Problem{Status: status, Detail: "It is over 16 KiB, which is more than this site reads."})
}

// readLateHeaders takes the headers that shape a refusal from the unread part of a head. They come after the address,
// so without them a browser with a long one would be shown JSON.
func readLateHeaders(rest io.Reader, header *fasthttp.RequestHeader) {
	lines := bufio.NewReader(rest)
	// The first read starts inside a line, and so does each that follows a full buffer.
	for inLine := true; ; {
		line, cut, err := lines.ReadLine()
		if err != nil || len(line) == 0 && !inLine {
			return
		}
		if name, value, _ := bytes.Cut(line, []byte(":")); !inLine {
			switch key := http.CanonicalHeaderKey(string(name)); key {
			case fasthttp.HeaderAccept, fasthttp.HeaderHost, fasthttp.HeaderXForwardedHost:
				header.SetBytesV(key, bytes.TrimSpace(value))
			}
		}
		inLine = cut
	}
}
