package main

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// edgeWith starts a follow edge that has replayed count links. The caller closes the deployment, if there is one.
func (b *bench) edgeWith(count int, flags ...string) (*rig.Deployment, *rig.Process, linkSet, error) {
	links, err := b.newLinkSet(count)
	if err != nil {
		return nil, nil, links, err
	}
	d, err := b.deploy()
	if err != nil {
		return nil, nil, links, err
	}
	edge := d.Add("follow", append(flags, limited["follow"]...)...)
	if err = b.publish(d, links); err == nil {
		err = startOnFirstCore(edge)
	}
	if err != nil {
		return nil, nil, links, errors.Join(err, d.Close())
	}
	return d, edge, links, nil
}

func (b *bench) follow() error {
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
	all, err := b.embedded()
	if err != nil {
		return err
	}
	defer all.Kill()
	if err := rig.Each(hotLinks, connections, func(i int) error { return all.Shorten(links.url(i)).Is(http.StatusOK, "") }); err != nil {
		return err
	}
	base := b.results.add("nginx, a static map of 10,000 links", nil)
	embedded := b.following(b.results.add("cached follow, embedded, clicks stored too", base), serverOf(all), links)
	err = alternate(
		b.following(base, nginx, links),
		b.following(b.results.add("cached follow, an edge on Kafka, clicks published", base), serverOf(edge), links),
		alone(all, embedded),
	)
	if err == nil && *against != "" {
		err = b.otherBinary(d, edge, links)
	}
	if err == nil {
		err = b.routed(d, edge)
	}
	dropped, metricErr := edge.Metric("shortline_clicks_dropped_total")
	b.results.note("Clicks dropped by the edge: %.0f.", dropped)
	return errors.Join(err, metricErr)
}

// otherBinary sets the edge against one of another binary, which has replayed the same links from the same topic.
func (b *bench) otherBinary(d *rig.Deployment, edge *rig.Process, links linkSet) error {
	other := (&rig.Deployment{Binary: *against, Dir: d.Dir, Flags: d.Flags}).Add("follow", limited["follow"]...)
	defer other.Kill()
	if err := startOnFirstCore(other); err != nil {
		return err
	}
	base := b.results.add("cached follow, an edge of "+*against, nil)
	return alternate(
		b.following(base, serverOf(other), links),
		b.following(b.results.add("cached follow, an edge of this binary", base), serverOf(edge), links),
	)
}

// alone freezes p between its runs, so that its background work takes nothing from the others.
func alone(p *rig.Process, c contender) contender {
	pauseErr := p.Pause()
	return contender{c.row, func() (sample, error) {
		if err := errors.Join(pauseErr, p.Resume()); err != nil {
			return sample{}, err
		}
		s, err := c.run()
		return s, errors.Join(err, p.Pause())
	}}
}

var replayLine = regexp.MustCompile(`records=(\d+) took=(\S+)`)

func (b *bench) size() error {
	const cacheMB = 512
	var contenders []contender
	var base *row
	var edge *rig.Process
	for _, count := range []int{100_000, 1_000_000} {
		d, started, links, err := b.edgeWith(count, fmt.Sprint("--cache-mb=", cacheMB))
		if err != nil {
			return err
		}
		defer d.Close()
		r := b.results.add(fmt.Sprintf("cached follow, evenly over %d links", count), base)
		edge, base, contenders = started, r, append(contenders, b.following(r, serverOf(started), links))
	}
	line := replayLine.FindStringSubmatch(edge.LogTail())
	if line == nil || line[1] != "1000000" {
		return fmt.Errorf("no whole replay in the log:\n%s", edge.LogTail())
	}
	took, tookErr := time.ParseDuration(line[2])
	err := alternate(contenders...)
	heap, heapErr := edge.LiveHeapMB()
	b.results.note("Replay of a million links from Kafka, on one core: %.0f a second. Live heap after the runs: %.0f MB, with --cache-mb=%d.",
		1e6/took.Seconds(), heap, cacheMB)
	return errors.Join(tookErr, err, heapErr)
}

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
