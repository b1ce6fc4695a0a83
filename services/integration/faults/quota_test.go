package faults

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol/alterclientquotas"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

const (
	quotaBytesPerSecond = 50_000
	// quotaTime is longer than any one call to Kafka may take. Lifting the quota then keeps the fault short.
	quotaTime = 15 * time.Second
	// These links put over 4 MB in the log, which is more than three brokers give out in quotaTime.
	bulkyLinks, bulkyBytes = 150, 15_000
	// A log of more records is replayed only from the start of the fault, as each costs a call to the table.
	mostToReplay = 5000
)

var recordsRead = regexp.MustCompile(`Records read: (\d+)\.`)

// replayUnderQuota has the brokers throttle the fetches of every service, and of a replay that must read all the same.
func (tr *traffic) replayUnderQuota(ctx context.Context) error {
	var since string
	var records int64
	err := tr.whileDrained(func() (err error) {
		since, records, err = tr.fillLog(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if err := tr.setQuota(ctx, true); err != nil {
		return err
	}
	if err := tr.useUpQuota(ctx); err != nil {
		return errors.Join(err, tr.setQuota(ctx, false))
	}
	replayed := make(chan error, 1)
	go func() { replayed <- tr.replayAtLeast(since, records) }()
	select {
	case err := <-replayed:
		if err == nil {
			err = errors.New("the quota did not hold the replay back")
		}
		return errors.Join(err, tr.setQuota(ctx, false))
	case <-time.After(quotaTime):
		// The table's stand-in can't serve both the clients and a replay at full speed.
		tr.gate.Lock()
		defer tr.gate.Unlock()
		return errors.Join(tr.setQuota(ctx, false), <-replayed)
	}
}

// fillLog adds the bulky links. It returns a value for --since that takes them in, and how many records that is.
func (tr *traffic) fillLog(ctx context.Context) (since string, records int64, err error) {
	since = time.Now().UTC().Format(time.RFC3339)
	skipped, err := tr.replayable(ctx)
	if err != nil {
		return "", 0, err
	}
	if skipped <= mostToReplay {
		since, skipped = "all", 0
	}
	bulkyURL := func() string { return tr.newURL() + "?" + strings.Repeat("x", bulkyBytes) }
	if err := errors.Join(tr.burst(bulkyLinks, bulkyURL, tr.follow...), tr.AwaitWriter()); err != nil {
		return "", 0, err
	}
	records, err = tr.replayable(ctx)
	return since, records - skipped, err
}

// replayable counts the records that "replay --since all" reads.
func (c *cluster) replayable(ctx context.Context) (count int64, err error) {
	err = rig.Await(func() error {
		ends, err := c.ends(ctx, eventlog.Commands, eventlog.Links)
		count = sum(ends)
		return err
	})
	return count, err
}

func (c *cluster) replayAtLeast(since string, records int64) error {
	out, err := c.Run("replay", "--since", since)
	if err != nil {
		return fmt.Errorf("with %d records to read: %w", records, err)
	}
	var read int64
	if found := recordsRead.FindStringSubmatch(out); found != nil {
		read, _ = strconv.ParseInt(found[1], 10, 64) // they are digits
	}
	if read < records {
		return fmt.Errorf("the replay did not read all %d records:\n%s", records, out)
	}
	return nil
}

func (c *cluster) setQuota(ctx context.Context, on bool) error {
	response, err := ask[*alterclientquotas.Response](ctx, c, 1, 0, &alterclientquotas.Request{Entries: []alterclientquotas.Entry{{
		Entities: []alterclientquotas.Entity{{EntityType: "client-id", EntityName: clientID}},
		Ops:      []alterclientquotas.Ops{{Key: "consumer_byte_rate", Value: quotaBytesPerSecond, Remove: !on}},
	}}})
	if err != nil {
		return err
	}
	return brokerError(response.Results[0].ErrorCode)
}

// useUpQuota fetches the links until each of their leaders answers that it throttles.
func (c *cluster) useUpQuota(ctx context.Context) error {
	for index := range partitions {
		err := rig.Await(func() error {
			leader, err := c.leaderOf(ctx, 1, eventlog.Links, index)
			if err != nil {
				return err
			}
			const bytes = 2 * quotaBytesPerSecond
			response, err := ask[*fetch.Response](ctx, c, leader, 11, &fetch.Request{
				ReplicaID: -1, MaxBytes: bytes, SessionEpoch: -1,
				Topics: []fetch.RequestTopic{{
					Topic:      c.topicName(eventlog.Links),
					Partitions: []fetch.RequestPartition{{Partition: int32(index), CurrentLeaderEpoch: -1, PartitionMaxBytes: bytes}},
				}},
			})
			if err == nil && response.ThrottleTimeMs == 0 {
				return fmt.Errorf("broker %d does not throttle", leader)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
