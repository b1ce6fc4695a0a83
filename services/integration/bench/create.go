package main

import (
	"errors"
	"net"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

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

// slowTable answers every call of the DynamoDB API with success and no content, after 5 ms.
func slowTable() (endpoint string, stop func() error, err error) {
	listener, err := net.Listen("tcp", rig.FreeAddr())
	if err != nil {
		return "", nil, err
	}
	server := &fasthttp.Server{Handler: func(ctx *fasthttp.RequestCtx) {
		time.Sleep(5 * time.Millisecond)
		ctx.Success("application/x-amz-json-1.0", []byte("{}"))
	}}
	go server.Serve(listener) //nolint:errcheck // a failure shows as a writer that stores nothing
	return "http://" + listener.Addr().String(), server.Shutdown, nil
}

// writer lets a real writer, on both cores, work off a backlog. An edge tails both topics meanwhile.
func (b *bench) writer() error {
	endpoint, stop, err := slowTable()
	if err != nil {
		return err
	}
	defer stop() //nolint:errcheck // the measuring is over
	d, err := b.deploy()
	if err != nil {
		return err
	}
	defer d.Close()
	shorten, follow, writer := d.Add("shorten"), d.Add("follow", "--pending-mb=1024"), d.Add("writer", "--dynamodb-endpoint", endpoint)
	if err := errors.Join(shorten.Start(), follow.Start()); err != nil {
		return err
	}
	idle, _, idleErr := serverOf(follow).usage()
	if _, err := b.creating(nil, shorten, connections).run(); err != nil {
		return err
	}
	count, countErr := shorten.Metric("shortline_creates_total")
	tailedCommands, _, commandsErr := serverOf(follow).usage()
	start := time.Now()
	if err := errors.Join(writer.Start(), d.AwaitWriter()); err != nil {
		return err
	}
	took := time.Since(start)
	cpu, _, cpuErr := serverOf(writer).usage()
	tailedLinks, _, linksErr := serverOf(follow).usage()
	micros := func(d time.Duration) float64 { return d.Seconds() * 1e6 / count }
	b.results.note("Writer, with a table that takes 5 ms a call: %.0f links a second over %.0f links, at %.0f µs of CPU each.",
		count/took.Seconds(), count, micros(cpu))
	b.results.note("Tailing cost a follow edge %.1f µs of CPU for each command, and %.1f µs for each link.",
		micros(tailedCommands-idle), micros(tailedLinks-tailedCommands))
	return errors.Join(idleErr, countErr, commandsErr, cpuErr, linksErr)
}
