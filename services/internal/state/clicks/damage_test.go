package clicks

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/state/links"
)

func TestADamagedLinkKeepsItsClicksAndHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	damaged, sound := w.store("damaged", "team"), w.store("sound", "team")
	item := w.items[links.Address(damaged.ID())]
	item.Data = []byte{0xff}
	w.items[item.Address] = item
	w.publish(0, 1, w.now, visit{"damaged", new(event.Visitor), 3}, visit{"sound", new(event.Visitor), 4})

	k := w.assign(0)
	k.ctx, k.crash = context.WithTimeout(k.ctx, dt.Patience)
	defer k.crash()
	w.drain(k)
	assert.EqualValues(t, 3, w.read(counts.OfLink(damaged.ID())).Total.People)
	assert.EqualValues(t, 4, w.read(counts.OfLink(sound.ID())).Total.People)
	assert.EqualValues(t, 4, w.read(counts.TotalsOf(sound)[0]).Total.People)
}
