package main

import (
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

func (b *bench) flood() error {
	defer b.halveRuns()()
	d, edge, links, err := b.edgeWith(hotLinks)
	if err != nil {
		return err
	}
	defer d.Close()
	nginx, stop, err := b.startNginx(links)
	if err != nil {
		return err
	}
	defer stop()
	var flooded int64
	besideTheFlood := func(c contender) contender {
		return contender{c.row, func() (sample, error) {
			var flooding errgroup.Group
			flooding.Go(func() error {
				result, err := b.wrk(edge.URL(), 4*connections, "unknown")
				flooded += result.Requests
				return err
			})
			s, err := c.run()
			return s, errors.Join(err, flooding.Wait())
		}}
	}
	// nginx gets none of the flood, so its row shows what the sharing of the machine alone costs.
	base := b.results.add("nginx, on the core of an edge that is flooded", nil)
	start := time.Now()
	err = alternateFor(3**rounds,
		besideTheFlood(b.following(base, nginx, links)),
		besideTheFlood(b.following(b.results.add("cached follow, beside a flood of unknown codes", base), serverOf(edge), links)),
	)
	seconds := time.Since(start).Seconds()
	reads, readsErr := edge.Metric("shortline_lookup_reads_total")
	b.results.note("The flood, on %d connections, asked %.0f times a second and caused %.0f reads of the table a second.",
		4*connections, float64(flooded)/seconds, reads/seconds)
	return errors.Join(err, readsErr)
}
