package when

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRFC3339AsItIsTyped(t *testing.T) {
	want := time.Date(2030, 1, 31, 15, 0, 0, 0, time.UTC)
	for typed, takenBy := range map[string]struct{ field, query bool }{
		"2030-01-31T15:00:00Z": {true, true}, " 2030-01-31t15:00:00z\n": {true, true}, "2030-01-31 17:00:00+02:00": {true, true},
		"2030-01-31T17:00:00 02:00": {false, true}, "2030-01-31 17:00:00 02:00": {false, true},
		"2030-01-31T15:00:00": {}, "2030-01-31": {}, "": {},
	} {
		got, ok := RFC3339(typed)
		assert.Equal(t, takenBy.field, ok, typed)
		assert.Equal(t, ok, got.Equal(want), typed)
		got, ok = RFC3339InQuery(typed)
		assert.Equal(t, takenBy.query, ok, typed)
		assert.Equal(t, ok, got.Equal(want), typed)
	}
	got, _ := RFC3339("2030-01-31 15:00", time.DateOnly, "2006-01-02T15:04")
	assert.Equal(t, want, got)
}
