package browser_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// tentativeAddress matches a line of if_inet6 whose fifth field has the flag 0x40.
var tentativeAddress = regexp.MustCompile(`(?m)^(\w+ ){4}[4-7c-f]\w +veth\w+$`)

// awaitSettledNetwork must come between the start of a container and the first page. Linux confirms the IPv6 address of a
// container's link a second or two after its start. Chromium takes that for a new network, and drops the requests that
// wait for a connection, as most of a page's modules do.
func awaitSettledNetwork(t *testing.T) {
	require.NoError(t, rig.Await(func() error {
		addresses, err := os.ReadFile("/proc/net/if_inet6")
		if errors.Is(err, fs.ErrNotExist) { // this machine has no IPv6, or keeps its containers in a virtual one
			return nil
		}
		if line := tentativeAddress.Find(addresses); line != nil {
			return fmt.Errorf("an address is still tentative: %s", line)
		}
		return err
	}))
}
