package httpd

import (
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADeadlineHoldsThoughItIsSetLate(t *testing.T) {
	near, far := net.Pipe()
	defer far.Close()
	conn := &thriftyConn{Conn: near, yields: true}
	for _, use := range []func([]byte) (int, error){conn.Read, conn.Write} {
		require.NoError(t, conn.SetDeadline(time.Now()))
		_, err := use([]byte{0})
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	}

	require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Hour)))
	go far.Write([]byte{1}) //nolint:errcheck // the read shows a failure
	_, err := conn.Read([]byte{0})
	require.NoError(t, err)
}
