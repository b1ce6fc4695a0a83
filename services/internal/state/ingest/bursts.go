package ingest

import (
	"context"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// A burst goes on while each burstWindow brings more than burstRecords.
	burstRecords = 1000
	burstWindow  = 500 * time.Millisecond
	// Links wait for a burst's end only at ages between these. At the first, callers have stopped waiting for the store.
	shortestDelay, longestDelay = 3 * time.Second, 3 * time.Minute
	// backlogBytes go into one insert, which writes each page of an index once however many of its rows change it.
	backlogBytes = 4 << 20
)

// afterBursts reads links for a store that shares its machine with the requests. If the store can't keep up with a burst,
// such as a large import, it leaves the machine to that, and then catches up in large inserts.
type afterBursts struct {
	log       *eventlog.Client
	partition eventlog.Partition
	reader    *eventlog.Reader
	// end is where the partition ended at the last look.
	end eventlog.Position
}

func (a *afterBursts) next(ctx context.Context) ([]eventlog.Record, error) {
	records, err := a.reader.Gather(ctx, backlogBytes)
	for len(records) > 0 && a.hasSurged(ctx) && mayWait(time.Since(records[0].Time)) {
		if !retry.Sleep(ctx, burstWindow) {
			return nil, ctx.Err()
		}
	}
	return records, err
}

func mayWait(age time.Duration) bool { return shortestDelay < age && age < longestDelay }

// hasSurged reports whether more than burstRecords have come since the last look.
func (a *afterBursts) hasSurged(ctx context.Context) bool {
	end, err := a.log.End(ctx, a.partition)
	if err != nil {
		return false
	}
	added := end.Offset - a.end.Offset
	a.end = end
	return added > burstRecords
}
