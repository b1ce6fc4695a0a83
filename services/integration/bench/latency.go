package main

import (
	"bytes"
	"net"
	"sync/atomic"
	"time"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// piecesInFlight bounds what one direction of a connection holds, at up to 32 KiB a piece.
const piecesInFlight = 1024

// latency is a TCP proxy that acts as a long wire: it delays all bytes alike, and takes nothing from their rate.
type latency struct {
	net.Listener
	oneWay atomic.Int64
}

func newLatency() (*latency, error) {
	listener, err := net.Listen("tcp", rig.FreeAddr())
	return &latency{Listener: listener}, err
}

// setRoundTrip takes effect on open connections too.
func (l *latency) setRoundTrip(d time.Duration) { l.oneWay.Store(int64(d / 2)) }

// forward serves until Close. A connection ends when either of its sides does.
func (l *latency) forward(target string) {
	for {
		client, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			server, err := net.DialTimeout("tcp", target, time.Second)
			if err != nil {
				_ = client.Close()
				return
			}
			go l.carry(client, server)
			l.carry(server, client)
		}()
	}
}

func (l *latency) carry(to, from net.Conn) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, piecesInFlight)
	go func() {
		defer close(pieces)
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			pieces <- piece{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(l.oneWay.Load()))}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		if _, err := to.Write(p.data); err != nil {
			_ = from.Close() // which ends the reader, and so this loop
		}
	}
	_ = to.Close()
}
