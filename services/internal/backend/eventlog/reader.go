package eventlog

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// After a read of less than trickleBytes, which has reached the end, a reader lets records gather. A fetch
	// for each would cost the reader and the broker far more than the record does.
	trickleBytes = 256 << 10
	gatherTime   = 50 * time.Millisecond
)

// Reader reads one partition in order, through outages, and reports its lag. One goroutine uses it.
type Reader struct {
	// At is where the next read starts. The owner may move it, and so may the log: see Log.Read.
	At Position
	// Hurry, if it is set, cuts the wait for records to gather short.
	Hurry <-chan struct{}

	client    *Client
	partition Partition
	labels    []string
	lag       prometheus.Gauge
	stalled   prometheus.Gauge
	current   time.Time // the reader has seen all that was appended before this
	gathered  time.Time // when the next read is due
}

// NewReader starts at a position. The name labels its metrics.
func (c *Client) NewReader(name string, p Partition, from Position) *Reader {
	labels := []string{name, string(p.Topic), strconv.Itoa(p.Index)}
	return &Reader{
		At: from, client: c, partition: p, labels: labels, current: time.Now(),
		lag: c.lag.WithLabelValues(labels...), stalled: c.stalled.WithLabelValues(labels...),
	}
}

// Close removes the reader's metrics.
func (r *Reader) Close() {
	r.client.lag.DeleteLabelValues(r.labels...)
	r.client.stalled.DeleteLabelValues(r.labels...)
}

// Next returns the next records, or none if half a second brings none. It fails only once ctx has ended.
func (r *Reader) Next(ctx context.Context) (records []Record, err error) {
	if wait := time.Until(r.gathered); wait > 0 {
		select {
		case <-time.After(wait):
		case <-r.Hurry:
		case <-ctx.Done():
		}
	}
	err = r.client.reading.Do(ctx, func() (err error) {
		var next Position
		if records, next, err = r.client.Read(ctx, r.partition, r.At); err == nil {
			r.noteRead(records, next.Term == r.At.Term && next.Offset >= r.At.Offset)
			r.At = next
		}
		r.reportLag()
		return err
	})
	r.gathered = (time.Time{})
	if size := sizeOf(records); size > 0 && size < trickleBytes {
		r.gathered = time.Now().Truncate(gatherTime).Add(gatherTime) // all readers go on at the same moments, and share a fetch
	}
	return records, err
}

func sizeOf(records []Record) (bytes int) {
	for i := range records {
		bytes += len(records[i].Value)
	}
	return bytes
}

var errEnough = errors.New("enough records")

// Gather is Next, but reads on through a backlog until it has at least this many bytes.
func (r *Reader) Gather(ctx context.Context, bytes int) ([]Record, error) {
	records, err := r.Next(ctx)
	size := sizeOf(records)
	if size < trickleBytes || size >= bytes {
		return records, err
	}
	// After any error At is at the end of what was taken, so the next read tries the rest again.
	_ = r.CatchUp(ctx, func(more []Record) error {
		if size >= bytes {
			return errEnough
		}
		records = append(records, more...)
		size += sizeOf(more)
		return nil
	})
	return records, err
}

// CatchUp is Client.ReadToEnd from where the reader is.
func (r *Reader) CatchUp(ctx context.Context, take func([]Record) error) error {
	err := r.client.ReadToEnd(ctx, r.partition, &r.At, func(records []Record) error {
		r.noteRead(records, false)
		r.reportLag()
		return take(records)
	})
	r.reportLag()
	return err
}

// noteRead records how far the reader has come. A read that finds nothing is at the end only if it has waited.
func (r *Reader) noteRead(records []Record, waited bool) {
	if len(records) > 0 {
		r.current = records[len(records)-1].Time
	} else if waited {
		r.current = time.Now()
	}
}

func (r *Reader) reportLag() { r.lag.Set(max(time.Since(r.current), 0).Seconds()) }

// Stall raises the alarm for a record of a newer format, and waits until ctx ends. Skipping it would lose it.
func (r *Reader) Stall(ctx context.Context, offset int64, cause error) {
	r.stalled.Set(1)
	r.client.logger.Error("stalled until this service is upgraded", "partition", r.partition.String(), "offset", offset, "error", cause)
	<-ctx.Done()
}
