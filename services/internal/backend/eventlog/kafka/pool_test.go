package kafka

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/stretchr/testify/assert"
)

func TestAConnectionToABrokerThatHasMovedIsClosed(t *testing.T) {
	ours, theirs := net.Pipe()
	old := &conn{Conn: protocol.NewConn(ours, clientID), idleSince: time.Now().Add(-2 * idleTimeout)}
	p := &pool{lifetime: t.Context(), idle: map[lane][]*conn{{address: "old:9092"}: {old}}}
	assert.Nil(t, p.take(lane{address: "new:9092"}))
	assert.ErrorIs(t, theirs.SetDeadline(time.Time{}), io.ErrClosedPipe)
}
