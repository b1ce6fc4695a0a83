// Package ports gives out loopback addresses to tests, which may run in several processes at once.
package ports

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// The ports lie below those that kernels give to outgoing connections, one of which could otherwise take the port of a
// server that is restarting.
const (
	first = 20000
	pairs = 6000
)

var (
	mu sync.Mutex
	// claims are kept from the garbage collector, which would close them.
	claims []net.Listener
)

// Free returns an address that nothing listens on, and that no other caller gets while this process lives. Ports come
// in pairs: listening on the lower one claims the upper.
func Free() string {
	mu.Lock()
	defer mu.Unlock()
	for _, pair := range rand.Perm(pairs) {
		claim, err := net.Listen("tcp", loopback(first+2*pair))
		if err != nil {
			continue
		}
		claims = append(claims, claim)
		addr := loopback(first + 2*pair + 1)
		if trial, err := net.Listen("tcp", addr); err == nil && trial.Close() == nil {
			return addr
		}
	}
	panic("no free port")
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
