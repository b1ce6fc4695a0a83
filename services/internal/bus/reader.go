package bus

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	// After a read of less than trickleBytes, which has reached the end, a reader lets records gather. A fetch
	// for each would cost the reader and the broker far more than the record does.
	trickleBytes = 256 << 10
	gatherTime   = 50 * time.Millisecond
)

// Reader reads one partition in order, through outages, and reports its lag. One goroutine uses it.
type Reader struct {
	// Offset is where the next read starts. The owner may move it.
	Offset int64
	// Hurry, if it is set, cuts the wait for records to gather short.
	Hurry <-chan struct{}

	bus       *Bus
	partition eventlog.Partition
	labels    []string
	lag       prometheus.Gauge
	stalled   prometheus.Gauge
	current   time.Time // the reader has seen all that was appended before this
	gathered  time.Time // when the next read is due
}

// NewReader starts at offset. The name labels its metrics.
func (b *Bus) NewReader(name string, p eventlog.Partition, offset int64) *Reader {
	labels := []string{name, string(p.Topic), strconv.Itoa(p.Index)}
	return &Reader{
		Offset: offset, bus: b, partition: p, labels: labels, current: time.Now(),
		lag: b.lag.WithLabelValues(labels...), stalled: b.stalled.WithLabelValues(labels...),
	}
}

// Close removes the reader's metrics.
func (r *Reader) Close() {
	r.bus.lag.DeleteLabelValues(r.labels...)
	r.bus.stalled.DeleteLabelValues(r.labels...)
}

// Next returns the next records, or none if half a second brings none. It fails only once ctx has ended.
func (r *Reader) Next(ctx context.Context) (records []eventlog.Record, err error) {
	if wait := time.Until(r.gathered); wait > 0 {
		select {
		case <-time.After(wait):
		case <-r.Hurry:
		case <-ctx.Done():
		}
	}
	err = r.bus.reading.Do(ctx, func() (err error) {
		records, err = r.Try(ctx)
		return err
	})
	size := 0
	for i := range records {
		size += len(records[i].Value)
	}
	if r.gathered = (time.Time{}); size > 0 && size < trickleBytes {
		r.gathered = time.Now().Add(gatherTime)
	}
	return records, err
}

// Try is Next with no wait for records to gather, and no retry.
func (r *Reader) Try(ctx context.Context) ([]eventlog.Record, error) {
	records, next, err := r.bus.Read(ctx, r.partition, r.Offset)
	switch {
	case err != nil:
		r.rewindIfPastEnd(ctx)
	case len(records) > 0:
		r.Offset, r.current = next, records[len(records)-1].Time
	default:
		r.Offset, r.current = next, time.Now()
	}
	r.lag.Set(max(time.Since(r.current), 0).Seconds())
	return records, err
}

// rewindIfPastEnd follows a topic that was deleted and set up again. Reading a record twice is harmless.
func (r *Reader) rewindIfPastEnd(ctx context.Context) {
	if end, err := r.bus.End(ctx, r.partition); err == nil && end < r.Offset {
		r.bus.logger.Warn("the partition has shrunk, so reading starts over", "partition", r.partition.String(), "offset", r.Offset, "end", end)
		r.Offset = 0
	}
}

// Stall raises the alarm for a record of a newer format, and waits until ctx ends. Skipping it would lose it.
func (r *Reader) Stall(ctx context.Context, offset int64, cause error) {
	r.stalled.Set(1)
	r.bus.logger.Error("stalled until this service is upgraded", "partition", r.partition.String(), "offset", offset, "error", cause)
	<-ctx.Done()
}
