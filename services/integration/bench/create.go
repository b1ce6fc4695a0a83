package main

import "errors"

func (b *bench) create() error {
	links, err := b.newLinkSet(hotLinks)
	if err != nil {
		return err
	}
	nginx, stop, err := b.startNginx(links)
	if err != nil {
		return err
	}
	defer stop()
	d, err := b.deploy()
	if err != nil {
		return err
	}
	defer d.Close()
	edge := d.Add("shorten", limited["shorten"]...)
	if err := startOnFirstCore(edge); err != nil {
		return err
	}
	all, err := b.embedded()
	if err != nil {
		return err
	}
	defer all.Kill()
	base := b.results.add("nginx again, beside the creates", nil)
	err = alternate(
		b.following(base, nginx, links),
		b.creating(b.results.add("create, an edge on Kafka", base), edge, connections),
		b.creating(b.results.add("the same, one request at a time", nil), edge, 1),
		alone(all, b.creating(b.results.add("create, embedded, its writer on the same core", base), all, connections)),
	)
	err = errors.Join(err, all.Resume())
	direct, directErr := edge.Metric(`shortline_creates_total{by="table"}`)
	created, createdErr := all.Metric("shortline_creates_total")
	stored, storedErr := all.Metric("shortline_writer_commands_total")
	b.results.note("Creates on Kafka that went to the table instead: %.0f. When the embedded runs ended, the writer had stored %.0f of %.0f links.",
		direct, stored, created)
	return errors.Join(err, directErr, createdErr, storedErr)
}
