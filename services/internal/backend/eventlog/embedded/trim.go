package embedded

import (
	"context"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	trimInterval = 10 * time.Minute
	// trimRecords bounds a transaction, and so how long an append waits for one.
	trimRecords = 2048
)

// StartTrimming drops records that are past their topic's retention, at once and from then on. Call it once, when the
// table is known to be whole: until then the log may have the only copy of a link.
func (l *Log) StartTrimming() {
	ctx, stop := context.WithCancel(context.Background())
	l.stopTrimming = stop
	l.trimming.Go(func() { l.keepTrimming(ctx) })
}

func (l *Log) keepTrimming(ctx context.Context) {
	for alive := true; alive; alive = retry.Sleep(ctx, trimInterval) {
		for _, name := range eventlog.Topics() {
			if err := l.trim(ctx, name); err != nil && ctx.Err() == nil {
				l.logger.Error("trim the log", "topic", name, "error", err)
			}
		}
	}
}

func (l *Log) trim(ctx context.Context, name eventlog.Topic) error {
	if name.Retention() == 0 {
		return nil
	}
	from, to, err := l.expired(ctx, name)
	for ; err == nil && from < to && ctx.Err() == nil; from += trimRecords {
		err = l.db.Update(func(tx *boltfile.Tx) error {
			records := tx.Bucket(l.topics[name].bucket)
			// Last to first, as bbolt shifts the rest of a page on each delete.
			for offset := min(to, from+trimRecords) - 1; offset >= from; offset-- {
				if err := tx.Delete(records, encodeInt(offset)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// expired returns the range of offsets that may go.
func (l *Log) expired(ctx context.Context, name eventlog.Topic) (from, to int64, err error) {
	t := l.topics[name]
	end, _ := t.durable()
	err = l.view(ctx, func(tx *bolt.Tx) (err error) {
		records := tx.Bucket(t.bucket)
		from = firstOffset(records, end)
		to, err = search(records, from, end, time.Now().Add(-name.Retention()))
		if name == eventlog.Commands { // one that the writer hasn't reached is the only copy of its link
			to = min(to, leastCommitted(groupsOf(tx, t)))
		}
		return err
	})
	return from, to, err
}
