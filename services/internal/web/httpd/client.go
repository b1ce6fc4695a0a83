package httpd

import (
	"bytes"
	"net"
	"net/netip"
	"slices"

	"github.com/valyala/fasthttp"
)

// Proxies are the networks whose word on a request's origin counts.
type Proxies []netip.Prefix

// Client returns whom a request counts against: an IPv4 address, or the first of an IPv6 /64.
func (p Proxies) Client(ctx *fasthttp.RequestCtx) netip.Addr {
	client := peer(ctx)
	if p.has(client) {
		client = p.forwardedFor(ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor), client)
	}
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().Addr()
	}
	return client
}

// Sent reports whether the request came straight from one of the proxies.
func (p Proxies) Sent(ctx *fasthttp.RequestCtx) bool { return p.has(peer(ctx)) }

// forwardedFor reads from the right, as far as the first hop that is not ours: a client writes what it likes
// on the left. An entry that is no address stops it at the proxy that passed that on.
func (p Proxies) forwardedFor(headers [][]byte, nearest netip.Addr) netip.Addr {
	for _, list := range slices.Backward(headers) {
		for len(list) > 0 {
			comma := bytes.LastIndexByte(list, ',')
			hop, ok := parseHop(string(bytes.TrimSpace(list[comma+1:])))
			if !ok {
				return nearest
			}
			if !p.has(hop) {
				return hop
			}
			nearest, list = hop, list[:max(comma, 0)]
		}
	}
	return nearest
}

func parseHop(text string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, err := netip.ParseAddrPort(text)
		return withPort.Addr().Unmap().WithZone(""), err == nil
	}
	return addr.Unmap().WithZone(""), true
}

func (p Proxies) has(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	tcp, _ := ctx.RemoteAddr().(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap().WithZone("")
}

// BearerToken returns the token of the Authorization header, or "". Another scheme is a proxy's business.
func BearerToken(ctx *fasthttp.RequestCtx) string {
	scheme, token, _ := bytes.Cut(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization), []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return ""
	}
	return string(bytes.TrimSpace(token))
}
