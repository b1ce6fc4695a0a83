package faults

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

// fault breaks something, calls hold, and mends it.
type fault struct {
	name string
	// row is the row of the table of outages that must hold meanwhile, or "".
	row string
	// reach says how late a change may show meanwhile.
	reach  Reach
	inject func(hold func()) error
}

// The faults that the run treats apart from the rest.
const (
	fetchQuota   = "replay under a fetch quota"
	deleteTopics = "delete the topics"
	wipeCluster  = "wipe every broker"
)

func (f fault) destroysTopics() bool { return f.name == deleteTopics || f.name == wipeCluster }

// catalogue lists every fault. A schedule is the catalogue, shuffled, over and over.
func (tr *traffic) catalogue(ctx context.Context, random *rand.Rand) []fault {
	c := tr.cluster
	all := slices.Concat(c.shorten, c.follow, c.writers, c.manage)
	killOne := func(of []*service) func(func()) error {
		return func(hold func()) error { return c.whileKilled(hold, pick(random, of)) }
	}
	pauseOne := func(of []*service) func(func()) error {
		return func(hold func()) error { return whilePaused(hold, pick(random, of)) }
	}
	wires := func(kafka, table rig.WireState) func(func()) error {
		return func(hold func()) error { return c.whileWired(kafka, table, func() error { hold(); return nil }) }
	}
	// The edges are stopped while their log is up, so that they can publish their last clicks.
	startWithout := func(kafka, table rig.WireState) func(func()) error {
		return func(hold func()) error {
			shorten, follow := pick(random, c.shorten), pick(random, c.follow)
			if err := errors.Join(c.stop(shorten), c.stop(follow)); err != nil {
				return err
			}
			return c.whileWired(kafka, table, func() error {
				defer hold()
				return errors.Join(c.start(shorten), c.start(follow))
			})
		}
	}
	return []fault{
		{"kill a shorten edge", "", KafkaInReach, killOne(c.shorten)},
		{"kill a follow edge", "", KafkaInReach, killOne(c.follow)},
		{"kill a writer", "", KafkaInReach, killOne(c.writers)},
		{"kill a manage service", "", KafkaInReach, killOne(c.manage)},
		{"kill both writers", "writer", KafkaInReach, func(hold func()) error { return c.whileKilled(hold, c.writers...) }},
		{"pause an edge", "", NeitherBackend, pauseOne(slices.Concat(c.shorten, c.follow))},
		{"pause a writer until its partitions move", "", KafkaInReach, func(func()) error {
			return whilePaused(func() { time.Sleep(10 * time.Second) }, pick(random, c.writers))
		}},
		{"restart every service in turn", "", KafkaInReach, func(func()) error { return c.restartEach(all) }},
		{"rebalance", "", KafkaInReach, func(hold func()) error { return c.rebalance(hold) }},
		{"kill the leader of a partition", "", KafkaImpaired, func(hold func()) error { return c.killLeader(ctx, random.IntN(partitions), hold) }},
		{"pause a broker", "", KafkaImpaired, func(hold func()) error {
			return around(ctx, hold, pick(random, c.kafka.Brokers), (*backends.Server).Pause, (*backends.Server).Resume)
		}},
		{"kill and restart every broker", "Kafka", KafkaImpaired, func(hold func()) error {
			err := c.kafka.Each(ctx, (*backends.Server).Kill)
			hold()
			return errors.Join(err, c.kafka.Each(ctx, (*backends.Server).Start))
		}},
		{"cut a leader off from the controllers", "", KafkaImpaired, func(hold func()) error { return tr.strandLeader(ctx, random.IntN(partitions), hold) }},
		{"wipe a broker", "", KafkaImpaired, func(hold func()) error { return c.wipeLeader(ctx, random.IntN(partitions), hold) }},
		{wipeCluster, "Kafka", KafkaImpaired, func(hold func()) error { return tr.wipeCluster(ctx, hold) }},
		{deleteTopics, "", KafkaImpaired, func(func()) error { return tr.deleteTopics(ctx) }},
		{fetchQuota, "", KafkaImpaired, func(func()) error { return tr.replayUnderQuota(ctx) }},
		{"kill and restart the table", "DynamoDB", KafkaInReach, func(hold func()) error {
			return around(ctx, hold, c.table.Server, (*backends.Server).Kill, (*backends.Server).Start)
		}},
		{"kill and restart ClickHouse", "ClickHouse", KafkaInReach, func(hold func()) error {
			return around(ctx, hold, c.clickHouse.Server, (*backends.Server).Kill, (*backends.Server).Start)
		}},
		// ClickHouse then stores what the writers had sent, which the next ones send again.
		{"freeze ClickHouse and kill both writers", "ClickHouse", KafkaInReach, func(hold func()) (killErr error) {
			err := around(ctx, func() {
				hold()
				killErr = c.whileKilled(func() {}, c.writers...)
			}, c.clickHouse.Server, (*backends.Server).Pause, (*backends.Server).Resume)
			return errors.Join(err, killErr)
		}},
		{"cut the wires to Kafka", "Kafka", KafkaImpaired, wires(rig.Cut, rig.Clear)},
		{"silence the wires to Kafka", "Kafka", KafkaImpaired, wires(rig.Silent, rig.Clear)},
		{"slow the wires to Kafka", "", KafkaImpaired, wires(rig.Slow, rig.Clear)},
		{"silence the wire to the table", "DynamoDB", KafkaInReach, wires(rig.Clear, rig.Silent)},
		{"slow the wire to the table", "", KafkaInReach, wires(rig.Clear, rig.Slow)},
		{"cut and silence the wires to both", "both", NeitherBackend, wires(rig.Cut, rig.Silent)},
		{"start edges without Kafka", "Kafka", KafkaImpaired, startWithout(rig.Cut, rig.Clear)},
		{"start edges without the table", "DynamoDB", KafkaInReach, startWithout(rig.Clear, rig.Cut)},
		{"lose the table as Kafka returns, and restart the edges", "", KafkaImpaired, func(hold func()) error {
			// The writers get no chance to relay the changes that were made without Kafka.
			c.setKafkaWires(rig.Cut)
			hold()
			hold()
			return c.whileWired(rig.Clear, rig.Cut, func() error {
				defer hold()
				return c.restartEach(c.follow)
			})
		}},
		{"throttle the table", "", KafkaInReach, func(hold func()) error {
			c.tableProxy.throttled.Store(true)
			defer c.tableProxy.throttled.Store(false)
			hold()
			return nil
		}},
		{"cut a manage service off from Kafka and stop it", "", KafkaImpaired, func(func()) error { return tr.strandChanges() }},
		{"cut an edge off from Kafka", "", KafkaImpaired, func(func()) error { return tr.strandEdge(pick(random, []rig.WireState{rig.Cut, rig.Silent})) }},
		{"repeat old creates to a new edge with a slow table", "", KafkaInReach, func(func()) error { return tr.repeatOldCreates() }},
		{"add corrupt records", "", KafkaInReach, func(func()) error { return c.corrupt(ctx, random.IntN(partitions)) }},
		{"produce old records again", "", KafkaInReach, func(func()) error { return c.duplicate(ctx) }},
	}
}

func around(ctx context.Context, hold func(), s *backends.Server, do, undo func(*backends.Server, context.Context) error) error {
	err := do(s, ctx)
	hold()
	return errors.Join(err, undo(s, ctx))
}

func (c *cluster) whileKilled(hold func(), services ...*service) (err error) {
	for _, s := range services {
		c.kill(s)
	}
	hold()
	for _, s := range services {
		err = errors.Join(err, c.start(s))
	}
	return err
}

func whilePaused(hold func(), services ...*service) (err error) {
	for _, s := range services {
		s.interruptions.Add(1)
		err = errors.Join(err, s.Pause())
	}
	hold()
	for _, s := range services {
		err = errors.Join(err, s.Resume())
		s.interruptions.Add(1)
	}
	return err
}

func (c *cluster) whileWired(kafka, table rig.WireState, do func() error) error {
	c.setKafkaWires(kafka)
	c.tableWire.Set(table)
	defer c.setKafkaWires(rig.Clear)
	defer c.tableWire.Set(rig.Clear)
	return do()
}

func (c *cluster) restartEach(services []*service) error {
	for _, s := range services {
		if err := errors.Join(c.stop(s), c.start(s)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) rebalance(hold func()) error {
	third := c.Add("writer")
	if err := third.Start(); err != nil {
		return err
	}
	hold()
	return third.Stop()
}

// killLeader keeps the broker down until another leads.
func (c *cluster) killLeader(ctx context.Context, index int, hold func()) error {
	leader, err := c.leaderOf(ctx, 1, eventlog.Commands, index)
	if err != nil {
		return err
	}
	var elected error
	err = around(ctx, func() {
		elected = rig.Await(func() error {
			_, err := c.Log.End(ctx, eventlog.Partition{Topic: eventlog.Commands, Index: index})
			return err
		})
		hold()
	}, c.kafka.Brokers[leader-1], (*backends.Server).Kill, (*backends.Server).Start)
	return errors.Join(err, elected)
}

func (c *cluster) corrupt(ctx context.Context, index int) error {
	ctx, cancel := context.WithTimeout(ctx, rig.Patience)
	defer cancel()
	var errs []error
	for _, topic := range []eventlog.Topic{eventlog.Commands, eventlog.Links, eventlog.Clicks, eventlog.Overrides, eventlog.Versions} {
		p := eventlog.Partition{Topic: topic, Index: index % topic.Partitions(partitions)}
		errs = append(errs, c.Log.Append(ctx, p, eventlog.Record{Key: []byte("corrupt"), Value: []byte("\xff not an event")}))
	}
	return errors.Join(errs...)
}

// duplicate does what a producer does when an ack is lost, only later and out of order.
func (c *cluster) duplicate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, rig.Patience)
	defer cancel()
	const count = 60
	topics := []eventlog.Topic{eventlog.Commands, eventlog.Links, eventlog.Clicks}
	return rig.Each(len(topics)*partitions, 8, func(i int) error {
		p := eventlog.Partition{Topic: topics[i/partitions], Index: i % partitions}
		var records []eventlog.Record
		err := rig.Await(func() error {
			end, err := c.Log.End(ctx, p)
			if err == nil {
				records, _, err = c.Log.Read(ctx, p, end.At(max(end.Offset-count, 0)))
			}
			return err
		})
		for _, record := range slices.Backward(records) {
			err = errors.Join(err, c.Log.Append(ctx, p, eventlog.Record{Key: record.Key, Value: record.Value}))
		}
		return err
	})
}
