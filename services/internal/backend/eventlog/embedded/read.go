package embedded

import (
	"context"
	"fmt"
	"sort"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

const (
	readBytes = 1 << 20
	readWait  = 500 * time.Millisecond
)

// Read implements eventlog.Log. The records of one call share a buffer.
func (l *Log) Read(ctx context.Context, p eventlog.Partition, from eventlog.Position) ([]eventlog.Record, eventlog.Position, error) {
	t, err := l.find(p)
	if err != nil {
		return nil, from, err
	}
	end, grown := t.durable()
	if from.Offset > end {
		return nil, eventlog.Position{}, ctx.Err()
	}
	if from.Offset == end {
		select {
		case <-grown:
			end, _ = t.durable()
		case <-time.After(readWait):
		case <-ctx.Done():
		}
	}
	var records []eventlog.Record
	err = l.view(ctx, func(tx *bolt.Tx) (err error) {
		records, err = copyRecords(tx.Bucket(t.bucket), max(from.Offset, 0), end)
		return err
	})
	if err != nil {
		return nil, from, fmt.Errorf("read %s: %w", p, err)
	}
	if len(records) > 0 {
		end = records[len(records)-1].Offset + 1
	}
	return records, eventlog.Position{Offset: end}, nil
}

// copyRecords measures first, so that it allocates twice whatever the number of records.
func copyRecords(bucket *bolt.Bucket, from, end int64) ([]eventlog.Record, error) {
	cursor, start := bucket.Cursor(), encodeInt(from)
	count, size := 0, 0
	for key, stored := cursor.Seek(start); key != nil && decodeInt(key) < end; key, stored = cursor.Next() {
		if count > 0 && size+len(stored) > readBytes {
			break
		}
		count++
		size += len(stored)
	}
	records, buffer := make([]eventlog.Record, 0, count), make([]byte, 0, size)
	for key, stored := cursor.Seek(start); len(records) < count; key, stored = cursor.Next() {
		buffer = append(buffer, stored...)
		record, err := decodeRecord(decodeInt(key), buffer[len(buffer)-len(stored):])
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, checkRun(bucket, records, from, end)
}

// End implements eventlog.Log.
func (l *Log) End(ctx context.Context, p eventlog.Partition) (eventlog.Position, error) {
	t, err := l.find(p)
	if err != nil {
		return eventlog.Position{}, err
	}
	end, _ := t.durable()
	return eventlog.Position{Offset: end}, ctx.Err()
}

// Term implements eventlog.Log. The file can't be replaced under its readers, so it has only the zero Term.
func (*Log) Term(eventlog.Partition) eventlog.Term { return eventlog.Term{} }

// PositionAt implements eventlog.Log.
func (l *Log) PositionAt(ctx context.Context, p eventlog.Partition, at time.Time) (found eventlog.Position, err error) {
	t, err := l.find(p)
	if err != nil {
		return found, err
	}
	end, _ := t.durable()
	err = l.view(ctx, func(tx *bolt.Tx) (err error) {
		records := tx.Bucket(t.bucket)
		found.Offset, err = search(records, firstOffset(records, end), end, at)
		return err
	})
	if err != nil {
		return found, fmt.Errorf("find a time in %s: %w", p, err)
	}
	return found, nil
}

func (l *Log) view(ctx context.Context, read func(*bolt.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.db.View(read)
}

// firstOffset returns the oldest offset that is kept, or end.
func firstOffset(records *bolt.Bucket, end int64) int64 {
	if key, _ := records.Cursor().First(); key != nil {
		return min(decodeInt(key), end)
	}
	return end
}

// search returns the first offset from first on whose record is not before at, or else end.
func search(records *bolt.Bucket, first, end int64, at time.Time) (offset int64, err error) {
	n := sort.Search(int(end-first), func(i int) bool {
		offset := first + int64(i)
		record, corrupt := decodeRecord(offset, records.Get(encodeInt(offset)))
		if corrupt != nil {
			err = corrupt
		}
		return !record.Time.Before(at)
	})
	return first + int64(n), err
}
