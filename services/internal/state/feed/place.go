package feed

import (
	"context"
	"errors"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

// This file decides whether the log still has a reader's place. The log's own readers step over what is gone, but a
// reader of the feed must be told.

var (
	errLost    = errors.New("the log no longer has the cursor's place")
	errNewTerm = errors.New("the partition's leader changed during the read")
)

// LostError means that events after a cursor may be gone: retention has dropped them, or the log is another one.
type LostError struct {
	// Resume is that cursor, at the oldest record of the partition that was found to be lost. Others may be lost too.
	Resume Cursor
}

func (*LostError) Error() string { return errLost.Error() }

func (f *Feed) lost(ctx context.Context, from Cursor, index int) error {
	oldest, err := f.log.PositionAt(ctx, f.partitions[index], time.Time{})
	if err != nil {
		return err
	}
	return &LostError{from.with(index, place{Position: oldest})}
}

// locate brings a place into the term of the partition's end, or returns errLost.
func (f *Feed) locate(ctx context.Context, p eventlog.Partition, at *place, end eventlog.Position) error {
	// The end is proven to be of the latest term, so a later epoch is from before the brokers' disks were restored.
	if at.Term.TopicID != end.Term.TopicID || at.Term.Epoch > end.Term.Epoch {
		return errLost
	}
	if at.Term != end.Term {
		_, moved, err := f.log.Read(ctx, p, at.At(at.touched()))
		switch {
		case err != nil:
			return err
		case moved.Term != end.Term:
			return errNewTerm
		case moved.Offset < at.touched(): // the new leader lacks records that were read, and has others in their place
			mark, err := f.markAt(ctx, p, place{Position: moved})
			if err != nil {
				return err
			}
			*at = place{Position: moved, mark: mark}
		}
		at.Term = end.Term
	}
	if at.touched() > end.Offset {
		return errLost
	}
	if at.mark == 0 && at.Reached(end) { // an empty partition has no record to compare, and a read of it might wait
		return nil
	}
	mark, err := f.markAt(ctx, p, *at)
	if err != nil {
		return err
	}
	// Retention may have dropped the record since. But a log never changes one, and never gets one back.
	if mark != 0 && mark != at.mark {
		return errLost
	}
	at.mark = mark
	return nil
}

// fetch reads from a place that is below the partition's end, or returns errLost.
func (f *Feed) fetch(ctx context.Context, p eventlog.Partition, at place) ([]eventlog.Record, eventlog.Position, error) {
	records, next, err := f.log.Read(ctx, p, at.Position)
	if err != nil {
		return nil, next, err
	}
	if next.Term != at.Term || next.Offset < at.Offset {
		return nil, next, errNewTerm
	}
	first := next.Offset
	if len(records) > 0 {
		first = records[0].Offset
	}
	if first > at.Offset { // a gap among the offsets is no loss if older records are still there
		oldest, err := f.log.PositionAt(ctx, p, time.Time{})
		if err != nil {
			return nil, next, err
		}
		if oldest.Offset > at.Offset {
			return nil, next, errLost
		}
	}
	return records, next, nil
}
