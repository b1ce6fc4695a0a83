// Package embedded is the event log in one bbolt file, with one partition a topic.
//
// The file has a bucket for each topic, keyed by offset, whose sequence is the next offset. Offsets have no
// gaps, and times never fall.
package embedded

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/batch"
	"github.com/shortline-dev/shortline/services/internal/boltfile"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	formatVersion = 1
	// groupsBucket has a bucket for each topic, which maps a group to its committed offset.
	groupsBucket = "groups"
)

// Log implements eventlog.Log.
type Log struct {
	db     *bolt.DB
	logger *slog.Logger
	topics map[eventlog.Topic]*topic
	writes *batch.Queue[write]
	// newest is the time of the latest record, in Unix nanoseconds. Only the running flush uses it.
	newest int64

	stopTrimming context.CancelFunc
	trimming     sync.WaitGroup

	mu     sync.Mutex
	claims map[claimKey]chan struct{}
}

var _ eventlog.Log = (*Log)(nil)

// Open opens or creates the file at path, which one process can hold at a time.
func Open(path string, logger *slog.Logger) (*Log, error) {
	db, err := boltfile.Open(path, formatVersion, []byte(groupsBucket))
	if err != nil {
		return nil, err
	}
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	l := &Log{db: db, logger: logger, topics: map[eventlog.Topic]*topic{}, claims: map[claimKey]chan struct{}{}}
	if err := db.Update(l.load); err != nil {
		return nil, errors.Join(fmt.Errorf("open the log %s: %w", path, err), db.Close())
	}
	l.writes = batch.New(batch.Limits{Batch: batchBytes, Batches: queuedBatches}, l.flush)
	ctx, stop := context.WithCancel(context.Background())
	l.stopTrimming = stop
	l.trimming.Go(func() { l.keepTrimming(ctx) })
	return l, nil
}

func (l *Log) load(tx *bolt.Tx) error {
	groups := tx.Bucket([]byte(groupsBucket))
	for _, name := range eventlog.Topics() {
		t := &topic{bucket: []byte(name), grown: make(chan struct{})}
		if _, err := groups.CreateBucketIfNotExists(t.bucket); err != nil {
			return err
		}
		records, err := tx.CreateBucketIfNotExists(t.bucket)
		if err != nil {
			return err
		}
		t.end = int64(records.Sequence())
		if key, stored := records.Cursor().Last(); key != nil {
			last, err := decodeRecord(decodeInt(key), stored)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			l.newest = max(l.newest, last.Time.UnixNano())
		}
		l.topics[name] = t
	}
	return nil
}

// Close waits for the write in progress, and releases the file.
func (l *Log) Close() error {
	l.stopTrimming()
	l.trimming.Wait()
	return l.db.Close()
}

// Snapshot writes a consistent copy of the file, while the log stays in use.
func (l *Log) Snapshot(w io.Writer) error { return boltfile.Snapshot(l.db, w) }

func (l *Log) find(p eventlog.Partition) (*topic, error) {
	t := l.topics[p.Topic]
	if t == nil || p.Index != 0 {
		return nil, fmt.Errorf("no partition %s: the embedded log has one for each topic", p)
	}
	return t, nil
}

// topic tells readers how far the records are durable. bbolt shows a transaction just before its last fsync.
type topic struct {
	bucket []byte

	mu    sync.Mutex
	end   int64
	grown chan struct{} // closed when end rises
}

func (t *topic) durable() (end int64, grown <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.end, t.grown
}

func (t *topic) advance(end int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = end
	close(t.grown)
	t.grown = make(chan struct{})
}

const intSize = 8

func encodeInt(n int64) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, intSize), uint64(n))
}

func decodeInt(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }
