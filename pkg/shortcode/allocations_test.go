//go:build !race

package shortcode_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Not under the race detector, where sync.Pool drops items on purpose.
func TestCodeAllocatesOnlyItsResult(t *testing.T) {
	g := newGenerator(t)
	url := sampleURL + strings.Repeat("a", 5000)
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { g.Code(url) }), 1.0)
}
