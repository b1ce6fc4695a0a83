package clicks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/model/stats"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
)

// storedBytes is an item's size as DynamoDB counts it: the names and values of its attributes, and a TTL.
func storedBytes(item table.Item) int {
	const names, numbers = len("pk" + "sk" + "format" + "version" + "data" + "purge_at"), 2 + 6 + 6
	return names + numbers + len(item.Address.Partition) + len(item.Address.Sort) + len(item.Data)
}

// meter adds up the writes of one book.
type meter struct{ puts, bytes, units, rollUps int }

func (w *world) meter(book counts.Book) *meter {
	m := new(meter)
	w.onPut = func(item table.Item, do func() error) error {
		if item.Address.Partition == book.Head.Partition {
			m.puts, m.bytes, m.units = m.puts+1, m.bytes+storedBytes(item), m.units+(storedBytes(item)+1023)/1024
		}
		if item.Address == book.Archive {
			m.rollUps++
		}
		return do()
	}
	return m
}

// audience draws visitors, of whom a few kinds make most clicks.
type audience struct{ referrers, countries *rand.Zipf }

func newAudience(referrers, countries uint64) audience {
	random := rand.New(rand.NewPCG(1, 2))
	return audience{rand.NewZipf(random, 1.3, 1, referrers), rand.NewZipf(random, 1.3, 1, countries)}
}

func (a audience) visit(code string) visit {
	country, kind := a.countries.Uint64(), a.countries.Uint64()
	return visit{code, &event.Visitor{
		ReferrerHost: fmt.Sprintf("site-%d.example", a.referrers.Uint64()), Country: string([]byte{'A' + byte(country/26), 'A' + byte(country%26)}),
		Browser: []string{"Chrome", "Safari", "Firefox", "Edge", "Samsung Internet"}[kind%5], Device: []string{"Phone", "Desktop", "Tablet"}[kind%3],
		System: []string{"Android", "iOS", "Windows", "macOS"}[kind%4],
	}, 1}
}

// age gives a book 400 days with a click in each hour.
func (w *world) age(k *worker, code string, people audience) {
	for range 400 * 24 {
		w.now = w.now.Add(time.Hour)
		v := people.visit(code)
		v.clicks = 1000
		w.publish(0, 0, w.now, v)
	}
	w.drain(k)
}

func TestALinksFoldsWriteTwoKilobytesAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		folds, edges, visits int
		every                time.Duration
		people               audience
		restarts, old        bool
		// mostUnits is above 2 where the head needs a second unit at every fold, so that nothing is saved for roll-ups.
		mostUnits float64
	}{
		"a click a day": {folds: 500, edges: 1, visits: 1, every: 24 * time.Hour, people: newAudience(50, 30), restarts: true, mostUnits: 2},
		"busy and old":  {folds: 1500, edges: 4, visits: 1, every: time.Minute, people: newAudience(15, 20), old: true, mostUnits: 2},
		"a burst a day": {folds: 420, edges: 3, visits: 20, every: 24 * time.Hour, people: newAudience(50, 30), restarts: true, mostUnits: 2.25},
		"viral, on 60 edges that restart at every fold": {
			folds: 400, edges: 60, visits: 1, every: 5 * time.Minute, people: newAudience(1e6, 200), restarts: true, mostUnits: 2.125,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, book := newWorld(t), counts.OfLink(link.ID{Code: "hashCode123"})
			w.store("hashCode123", "")
			k := w.assign(0)
			if c.old {
				w.age(k, "hashCode123", c.people)
			}
			before, m := w.read(book).Total.People, w.meter(book)
			for fold := range c.folds {
				w.now = w.now.Add(c.every)
				for edge := range c.edges {
					if c.restarts {
						edge += fold * c.edges
					}
					visits := make([]visit, c.visits)
					for i := range visits {
						visits[i] = c.people.visit("hashCode123")
					}
					w.publish(0, 1<<60+uint64(edge), w.now, visits...)
				}
				w.drain(k)
				require.LessOrEqual(t, storedBytes(w.items[book.Head]), 2<<10)
			}
			units := float64(m.units) / float64(c.folds)
			t.Logf("%d bytes and %.2f units a fold, %d roll-ups, an archive of %d bytes", m.bytes/c.folds, units, m.rollUps, storedBytes(w.items[book.Archive]))
			assert.LessOrEqual(t, m.bytes/c.folds, 2<<10)
			assert.LessOrEqual(t, units, c.mostUnits)
			assert.Less(t, storedBytes(w.items[book.Archive]), 80<<10)
			report := w.read(book).Report(stats.Query{Zone: time.UTC}, w.now)
			assert.EqualValues(t, c.folds*c.edges*c.visits, report.Total.People-before)
			assert.Equal(t, "site-0.example", report.Rankings[stats.Referrer].Top[0].Name)
		})
	}
}

func TestTotalsCostTheSameForManyLinks(t *testing.T) {
	for _, links := range []int{10, 3000} {
		w, people := newWorld(t), newAudience(15, 20)
		for i := range links {
			w.publish(i%2, 1, w.now, people.visit(w.store(fmt.Sprint("link", i), "team", "spring").Code))
		}
		puts := map[string]int{}
		w.onPut = func(item table.Item, do func() error) error {
			puts[strings.Fields(item.Address.Sort)[0]]++
			return do()
		}
		w.gets = 0
		w.drain(w.assign(0))
		w.drain(w.assign(1))
		assert.Equal(t, map[string]int{"clicks": links, "totals": 2 * 2, "journal": 2 * 2}, puts, "a put for each book and partition")
		assert.Equal(t, 2*links+2*2+2, w.gets)

		w.gets = 0
		assert.EqualValues(t, links, w.read(counts.OfTag("team", "Spring")).Total.People)
		assert.Equal(t, 1, w.gets)
	}
}
