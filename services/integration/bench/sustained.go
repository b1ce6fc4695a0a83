package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// heldRuns makes a minute of the default -duration.
const heldRuns = 15

// sustained sets a minute of a data folder's creates against nginx's redirects just before and after it.
func (b *bench) sustained() error {
	links, err := b.newLinkSet(hotLinks)
	if err != nil {
		return err
	}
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
	redirect := b.following(nil, nginx, links).run
	before, beforeErr := redirect()
	held, heldErr := b.hold(all, heldRuns**duration)
	all.Kill()
	after, afterErr := redirect()
	if err := errors.Join(beforeErr, heldErr, afterErr); err != nil {
		return err
	}
	after.perSecond, after.cpu = (before.perSecond+after.perSecond)/2, (before.cpu+after.cpu)/2
	base := b.results.add("nginx, before and after the held creates", nil)
	base.samples = []sample{after}
	b.results.add(fmt.Sprint("created and stored, embedded, held for ", heldRuns**duration), base).samples = []sample{held}
	return nil
}

// hold starts each burst of creates once all but the last burst is stored, so the backlog can't grow. The clock runs
// until every link is stored.
func (b *bench) hold(all *rig.Process, length time.Duration) (sample, error) {
	defer b.halveRuns()()
	start := time.Now()
	var created, mostBehind float64
	for time.Since(start) < length {
		earlier := created
		_, runErr := b.creating(nil, all, connections).run()
		stored, storedErr := all.Metric("shortline_writer_commands_total")
		var createdErr error
		created, createdErr = all.Metric(`shortline_creates_total{by="log"}`)
		if err := errors.Join(runErr, storedErr, createdErr, awaitStored(all, earlier)); err != nil {
			return sample{}, err
		}
		mostBehind = max(mostBehind, created-stored)
	}
	storedErr := awaitStored(all, created)
	took := time.Since(start)
	cpu, memory, usageErr := serverOf(all).usage()
	b.results.note("The data folder stored all of %.0f links in %.0f s, and was at most %.0f behind after a burst.", created, took.Seconds(), mostBehind)
	return sample{perSecond: created / took.Seconds(), cpu: time.Duration(float64(cpu) / created), memoryMB: memory}, errors.Join(storedErr, usageErr)
}

func awaitStored(all *rig.Process, count float64) error {
	return rig.Await(func() error {
		stored, err := all.Metric("shortline_writer_commands_total")
		if err == nil && stored < count {
			time.Sleep(80 * time.Millisecond) // each look takes CPU from the core that is measured
			return fmt.Errorf("%.0f of %.0f links are stored", stored, count)
		}
		return err
	})
}
