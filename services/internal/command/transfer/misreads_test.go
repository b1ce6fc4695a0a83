package transfer

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
)

// These files could each pass for another, and so be imported wrongly with no error.

func TestAnExportWithoutHashesOpensNoLink(t *testing.T) {
	var file bytes.Buffer
	_, err := Export(&file, func(yield func(client.Link, error) bool) {
		yield(client.Link{Code: "a", URL: page, HasPassword: true}, nil) // as a reader's key gets it
	})
	require.NoError(t, err)
	links, refusals := read(file.String(), Options{})
	assert.Empty(t, links)
	assert.Contains(t, strings.Join(refusals, ""), "password_hash has a mask")
}
