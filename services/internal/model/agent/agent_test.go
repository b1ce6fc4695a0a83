package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	for range 2 {
		a := Parse([]byte("Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Mobile Safari/537.36"))
		assert.Equal(t, Agent{System: Android, Device: Phone, Browser: a.Browser}, a)
		assert.Equal(t, "Chrome", a.Browser.String())
		assert.True(t, Parse(nil).Bot)
	}
}
