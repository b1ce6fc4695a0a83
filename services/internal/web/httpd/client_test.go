package httpd

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/valyala/fasthttp"
)

var proxies = Proxies{netip.MustParsePrefix("10.0.0.0/8")}

func clientOf(peer string, forwarded ...string) string {
	var ctx fasthttp.RequestCtx
	ctx.Init(new(fasthttp.Request), &net.TCPAddr{IP: net.ParseIP(peer)}, nil)
	for _, header := range forwarded {
		ctx.Request.Header.Add("X-Forwarded-For", header)
	}
	return proxies.Client(&ctx).String()
}

func TestClient(t *testing.T) {
	assert.Equal(t, "192.0.2.1", clientOf("192.0.2.1", "198.51.100.1"), "an untrusted peer")
	assert.Equal(t, "2001:db8:1:2::", clientOf("2001:db8:1:2:3:4:5:6"))
	assert.Equal(t, "10.0.0.1", clientOf("10.0.0.1"))
	assert.Equal(t, "192.0.2.1", clientOf("10.0.0.1", "198.51.100.1, 192.0.2.1 , 10.0.0.2"))
	assert.Equal(t, "192.0.2.1", clientOf("10.0.0.1", "198.51.100.1", "192.0.2.1:4711", "10.0.0.2"))
	assert.Equal(t, "192.0.2.1", clientOf("10.0.0.1", "::ffff:192.0.2.1"))
	assert.Equal(t, "2001:db8::", clientOf("10.0.0.1", "[2001:db8::7]:443"))
	assert.Equal(t, "10.0.0.2", clientOf("10.0.0.1", "198.51.100.1, unknown, 10.0.0.2"))
}

func FuzzAClientCannotChooseItsAddress(f *testing.F) {
	f.Add("10.0.0.3,,")
	f.Fuzz(func(t *testing.T, claimed string) {
		assert.Equal(t, "192.0.2.1", clientOf("10.0.0.1", claimed+", 192.0.2.1"))
	})
}
