package follow

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortline-dev/shortline/services/internal/breaker"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/retry"
)

// pruneInterval is how often the edge asks how far the writer has come.
const pruneInterval = 250 * time.Millisecond

var errIncomplete = errors.New("this edge does not hold all pending commands")

// pending holds the commands that are past the writer's committed offsets: links that were answered, and may
// not be in the table yet.
type pending struct {
	*deployment.Deployment
	backlogs []*backlog
	asking   []*breaker.Breaker
}

func newPending(d *deployment.Deployment, maxBytes int) *pending {
	count := d.Bus.Count()
	p := &pending{Deployment: d, asking: breaker.NewGroup(d.Logger, "find the end of the commands").Several(count)}
	for range count {
		p.backlogs = append(p.backlogs, newBacklog(maxBytes/count))
	}
	gauge := func(name, help string, value func(backlogStats) float64) {
		promauto.With(d.Registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return value(p.stats()) })
	}
	gauge("shortline_pending_commands", "Commands held for the writer's backlog.", func(s backlogStats) float64 { return float64(s.commands) })
	gauge("shortline_pending_bytes", "Memory of those commands.", func(s backlogStats) float64 { return float64(s.bytes) })
	gauge("shortline_pending_full_partitions", "Partitions whose backlog is more than this edge holds.",
		func(s backlogStats) float64 { return float64(s.full) })
	gauge("shortline_oldest_unwritten_command_seconds", "Age of the oldest command that the writer has not committed.",
		func(s backlogStats) float64 { return s.age.Seconds() })
	return p
}

func (p *pending) stats() (all backlogStats) {
	for _, b := range p.backlogs {
		s := b.stats()
		all = backlogStats{all.commands + s.commands, all.bytes + s.bytes, all.full + s.full, max(all.age, s.age)}
	}
	return all
}

// peek returns the URL of the earliest pending command for code that has been read so far, or "".
func (p *pending) peek(code string) string {
	url, _ := p.backlogs[p.Bus.PartitionOf(eventlog.Commands, []byte(code)).Index].find(code)
	return url
}

// earliest returns the URL of the earliest pending command for code. With "" and no error, every command that
// was answered before the call is in the table.
func (p *pending) earliest(ctx context.Context, code string) (string, error) {
	partition := p.Bus.PartitionOf(eventlog.Commands, []byte(code))
	b := p.backlogs[partition.Index]
	if url, err := b.find(code); url != "" || err != nil {
		return url, err
	}
	seen, _ := b.next()
	var end eventlog.Position
	err := p.asking[partition.Index].Do(func() (err error) {
		end, err = p.Bus.End(ctx, partition)
		return err
	})
	if err == nil && end.Term == seen.Term && end.Offset < seen.Offset {
		err = errIncomplete // records were lost, and the tail has yet to find out
	}
	if err == nil {
		err = b.await(ctx, end)
	}
	url, findErr := b.find(code)
	if url != "" {
		return url, nil
	}
	return "", errors.Join(err, findErr)
}

func (p *pending) run(ctx context.Context) {
	polling := p.Retries.New("read the writer's offsets")
	prune := func() error {
		committed, err := p.Bus.Committed(ctx, deployment.WriterGroup, eventlog.Commands, len(p.backlogs))
		for i, position := range committed {
			p.backlogs[i].prune(position)
		}
		return err
	}
	if polling.Do(ctx, prune) != nil {
		return
	}
	var tails sync.WaitGroup
	for _, partition := range p.Bus.Partitions(eventlog.Commands) {
		tails.Go(func() { p.tail(ctx, partition) })
	}
	for retry.Sleep(ctx, pruneInterval) {
		_ = polling.Do(ctx, prune) // fails only once ctx has ended
	}
	tails.Wait()
}

func (p *pending) tail(ctx context.Context, partition eventlog.Partition) {
	b := p.backlogs[partition.Index]
	reader := p.Bus.NewReader("pending", partition, eventlog.Position{})
	reader.Hurry = b.wanted
	for ctx.Err() == nil {
		from, room := b.next()
		// A full backlog must still move to a new term, or it could never be pruned again.
		if !room && from.Term == p.Bus.Term(partition) {
			retry.Sleep(ctx, pruneInterval)
			continue
		}
		reader.At = from
		records, err := reader.Next(ctx)
		if err != nil {
			return
		}
		b.add(from, records, reader.At)
	}
}
