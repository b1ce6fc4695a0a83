package follow

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

func TestADamagedLinkIsNotTakenForAnOutageOfTheTable(t *testing.T) {
	w := newWorld(t)
	e := w.edge(Config{})
	outcome, err := w.Links.Create(t.Context(), w.Owned("1", first, ""))
	assert.NoError(t, err)
	w.Damage(outcome.Link.Code, table.CodeSort)
	for range 10 {
		assert.Equal(t, 503, e.shows(outcome.Link.Code))
	}
	assert.False(t, e.resolver.table.Failing(), "every uncached link would get 503")
}
