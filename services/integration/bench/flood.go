package main

import (
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

func (b *bench) flood() error {
	d, edge, links, err := b.edgeWith(hotLinks)
	if err != nil {
		return err
	}
	defer d.Close()
	cached := b.following(b.results.add("cached follow, beside a flood of unknown codes", nil), serverOf(edge), links)
	var flooded wrkResult
	start := time.Now()
	err = alternate(contender{cached.row, func() (sample, error) {
		var flooding errgroup.Group
		flooding.Go(func() error {
			result, err := b.wrk(edge.URL(), 4*connections, "unknown")
			flooded.Requests += result.Requests
			return err
		})
		s, err := cached.run()
		return s, errors.Join(err, flooding.Wait())
	}})
	seconds := time.Since(start).Seconds()
	reads, readsErr := edge.Metric("shortline_lookup_reads_total")
	b.results.note("The flood, on %d connections, asked %.0f times a second and caused %.0f reads of the table a second.",
		4*connections, float64(flooded.Requests)/seconds, reads/seconds)
	return errors.Join(err, readsErr)
}
