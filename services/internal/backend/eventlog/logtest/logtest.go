// Package logtest is the contract that every eventlog.Log must keep, as tests and benchmarks.
package logtest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

// patience only turns a hang into a failure.
const patience = time.Minute

// Open returns an empty log that is set up, and its partition count. The log lasts until the test ends.
type Open func(t testing.TB) (log eventlog.Log, partitions int)

// Run tests each promise on a log of its own.
func Run(t *testing.T, open Open) {
	for name, test := range map[string]func(*testing.T, eventlog.Log, int){
		"records come back in order":         recordsComeBack,
		"one append takes many records":      manyRecords,
		"partitions are separate":            partitionsAreSeparate,
		"concurrent appends are all kept":    concurrentAppends,
		"values and reads are bounded":       sizesAreBounded,
		"the caller owns what it reads":      callerOwnsRecords,
		"a read at the end waits":            readAtTheEnd,
		"a read past the end goes back":      readPastTheEnd,
		"offsets are found by time":          offsetsByTime,
		"unknown partitions are refused":     unknownPartitions,
		"an ended context fails every call":  endedContext,
		"a group resumes at its last commit": groupResumes,
		"a waiting consumer takes over":      consumerTakesOver,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log, partitions := open(t)
			test(t, log, partitions)
		})
	}
}

// Context ends with the test, or when the test has surely hung.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// Append appends the values one after another, with no key.
func Append(t testing.TB, log eventlog.Log, p eventlog.Partition, values ...string) {
	t.Helper()
	for _, value := range values {
		require.NoError(t, log.Append(Context(t), p, eventlog.Record{Value: []byte(value)}))
	}
}

// ReadFrom returns the records from offset to the end, and checks that their offsets rise.
func ReadFrom(t testing.TB, log eventlog.Log, p eventlog.Partition, offset int64) []eventlog.Record {
	t.Helper()
	ctx := Context(t)
	end, err := log.End(ctx, p)
	require.NoError(t, err)
	var all []eventlog.Record
	for offset < end.Offset {
		records, next, err := log.Read(ctx, p, end.At(offset))
		require.NoError(t, err)
		for _, record := range records {
			require.GreaterOrEqual(t, record.Offset, offset)
			offset = record.Offset + 1
		}
		require.GreaterOrEqual(t, next.Offset, offset)
		all, offset = append(all, records...), next.Offset
	}
	return all
}

// Start returns the position of p's first offset in the present term.
func Start(t testing.TB, log eventlog.Log, p eventlog.Partition) eventlog.Position {
	t.Helper()
	end, err := log.End(Context(t), p)
	require.NoError(t, err)
	return end.At(0)
}

// Values returns the records' values.
func Values(records []eventlog.Record) []string {
	var values []string
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

// Calls has each method that takes a partition or a count and returns by itself, by name.
func Calls(log eventlog.Log, p eventlog.Partition) map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"Append": func(ctx context.Context) error {
			return log.Append(ctx, p, eventlog.Record{Value: []byte("value")})
		},
		"Read": func(ctx context.Context) error {
			_, _, err := log.Read(ctx, p, eventlog.Position{})
			return err
		},
		"End": func(ctx context.Context) error {
			_, err := log.End(ctx, p)
			return err
		},
		"PositionAt": func(ctx context.Context) error {
			_, err := log.PositionAt(ctx, p, time.Now())
			return err
		},
		"Committed": func(ctx context.Context) error {
			_, err := log.Committed(ctx, "group", p.Topic, p.Index+1)
			return err
		},
	}
}
