package embedded

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/tool/batch"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	batchBytes    = 4 << 20
	queuedBatches = 16
)

// write is records or, if group is set, a group's committed offset.
type write struct {
	topic   *topic
	records []eventlog.Record
	size    int
	group   string
	offset  int64
}

// Append implements eventlog.Log.
func (l *Log) Append(ctx context.Context, p eventlog.Partition, records ...eventlog.Record) error {
	t, err := l.find(p)
	if err != nil {
		return err
	}
	if err := eventlog.CheckSizes(p, records); err != nil {
		return err
	}
	for records, size := range eventlog.Batches(records, headerSize, batchBytes) {
		if err := l.submit(ctx, write{topic: t, records: records, size: size}); err != nil {
			return fmt.Errorf("append to %s: %w", p, err)
		}
	}
	return nil
}

// submit waits out a full queue, until ctx ends.
func (l *Log) submit(ctx context.Context, w write) error {
	return retry.Backoff{First: 10 * time.Millisecond, Longest: 20 * time.Millisecond}.While(ctx,
		func(err error) bool { return errors.Is(err, batch.ErrFull) }, func() error { return l.writes.Do(ctx, w, w.size) })
}

// flush stores writes, of any topics, in one transaction.
func (l *Log) flush(writes []write) error {
	l.newest = max(l.newest, time.Now().UnixNano())
	size := 0
	for i := range writes {
		size += writes[i].size
	}
	buffer := make([]byte, 0, size) // bbolt needs the values until the commit
	ends := map[*topic]int64{}
	err := l.db.Update(func(tx *boltfile.Tx) error {
		for i := range writes {
			w := &writes[i]
			if w.group != "" {
				if err := tx.Put(groupsOf(tx.Tx, w.topic), []byte(w.group), encodeInt(w.offset)); err != nil {
					return err
				}
				continue
			}
			bucket := tx.Bucket(w.topic.bucket)
			bucket.FillPercent = 1 // keys only rise, so a full page is never split again
			for _, record := range w.records {
				start := len(buffer)
				buffer = appendRecord(buffer, l.newest, record.Key, record.Value)
				end, err := tx.Append(bucket, buffer[start:])
				if err != nil {
					return err
				}
				ends[w.topic] = int64(end)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for t, end := range ends {
		t.advance(end)
	}
	return nil
}
