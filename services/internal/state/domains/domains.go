// Package domains keeps the domains in the table, which is the truth. They are in the topic overrides too, so that
// every service learns of a change at once, and can start with either backend down.
package domains

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/domain"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
	"github.com/shortline-dev/shortline/services/internal/tool/retry"
)

const (
	// maxDomains, with the removed ones, keeps the roll within one item whatever the hosts' lengths.
	maxDomains  = 1000
	readsAtOnce = 32
	itemSort    = "domain"
	// refreshInterval is the longest that a change goes unseen while the log is down, or after its event was lost.
	refreshInterval = 10 * time.Second
)

// The roll is one item with every host and its version. An index could list the domains too, but it may lag, and an
// edge that misses a domain would answer its visitors with the default domain's links.
var rollAddress = table.Address{Partition: "#domains", Sort: "roll"}

type roll map[string]uint64

func addressOf(host string) table.Address {
	return table.Address{Partition: "#domain:" + host, Sort: itemSort}
}

// Register is a deployment's domains. It tells Known of each that it reads or writes.
type Register struct {
	Table table.Table
	Known *overrides.Set
	Alarm table.Alarm
}

// Message is the domain's record in the topic overrides.
func Message(log *eventlog.Client, d *event.Domain) eventlog.Message {
	return log.Message(eventlog.Overrides, addressOf(d.Host).Partition, domain.Event(d))
}

// Change stores what change makes of a domain, which is nil if there is none yet, unless that is what is stored already.
func (r Register) Change(ctx context.Context, host string, change func(old *event.Domain) (*event.Domain, error)) (next *event.Domain, err error) {
	known, err := table.GetOrZero(ctx, r.Table, addressOf(host))
	if err != nil {
		return nil, err
	}
	_, _, err = table.Modify(ctx, r.Table, known, func(item table.Item) (*table.Item, error) {
		if err := r.Observe(item); err != nil {
			return nil, err
		}
		// The log may know a later version than a table that was restored from a backup.
		old := r.Known.Domains()[host]
		if next, err = change(old); err != nil {
			return nil, err
		}
		if next.Version = old.GetVersion(); !proto.Equal(next, old) {
			next.Version++
		}
		if next.Version == item.Version {
			return nil, nil
		}
		return r.prepare(ctx, next)
	})
	if err != nil {
		return nil, err
	}
	r.Known.Apply(domain.Event(next))
	return next, nil
}

// Restore stores d unless the table has a later version, or a sound copy of that one.
func (r Register) Restore(ctx context.Context, d *event.Domain) error {
	item, err := r.prepare(ctx, d)
	if err == nil {
		_, err = table.PutSound(ctx, r.Table, *item, decode)
	}
	return err
}

// prepare puts a version on the roll before its item is stored, so that no stored version can be missed. If the item
// then isn't stored, each refresh only reads the old one again.
func (r Register) prepare(ctx context.Context, d *event.Domain) (*table.Item, error) {
	_, _, err := table.Modify(ctx, r.Table, table.Item{}, func(item table.Item) (*table.Item, error) {
		hosts, err := rollOf(item)
		mended := r.Alarm.Notice(err) && r.Known.Complete()
		if mended { // the log has every domain too
			hosts, err = roll{}, nil
			for host, known := range r.Known.Domains() {
				hosts[host] = known.Version
			}
		}
		switch {
		case err != nil || hosts[d.Host] >= d.Version && !mended:
			return nil, err
		case hosts[d.Host] == 0 && len(hosts) >= maxDomains:
			return nil, link.Refuse(link.ErrConflict, "A deployment may have %d domains, with those that were removed.", maxDomains)
		}
		hosts[d.Host] = max(hosts[d.Host], d.Version)
		data, err := cbor.Marshal(hosts)
		return &table.Item{Address: rollAddress, Version: item.Version + 1, Data: data}, err
	})
	if err != nil {
		return nil, err
	}
	data, err := event.Marshal(domain.Event(d))
	return &table.Item{Address: addressOf(d.Host), Version: d.Version, Data: data}, err
}

// Refresh reads each domain of which the table has a later version than Known. An unreadable one is an error, but
// doesn't keep the others from being read.
func (r Register) Refresh(ctx context.Context) (err error) {
	defer func() { r.Alarm.Notice(err) }()
	item, err := table.GetOrZero(ctx, r.Table, rollAddress)
	if err != nil {
		return fmt.Errorf("read the domains: %w", err)
	}
	hosts, err := rollOf(item)
	if err != nil {
		return err
	}
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for host, version := range hosts {
		if version <= r.Known.Domains()[host].GetVersion() {
			continue
		}
		reads.Go(func() error {
			item, err := table.GetOrZero(ctx, r.Table, addressOf(host))
			if err != nil {
				return fmt.Errorf("read the domain %s: %w", host, err)
			}
			return r.Observe(item)
		})
	}
	return reads.Wait()
}

// Run refreshes until ctx ends. A failure is left to the next round: the log brings the same news, and the calls that
// need the table report its outage.
func (r Register) Run(ctx context.Context) { retry.Poll(ctx, refreshInterval, r.Refresh) }

// Observe tells Known of the domain in an item. It ignores an item of any other kind.
func (r Register) Observe(item table.Item) error {
	if item.Address.Sort != itemSort {
		return nil
	}
	e, err := decode(item)
	if err == nil {
		r.Known.Apply(e)
	}
	return err
}

func decode(item table.Item) (*event.Event, error) {
	e, err := event.Unmarshal(item.Data)
	if e.GetDomain() == nil {
		return nil, table.Unreadable(item.Address, cmp.Or(err, event.ErrCorrupt))
	}
	return e, nil
}

func rollOf(item table.Item) (roll, error) {
	hosts := roll{}
	if item.Version == 0 {
		return hosts, nil
	}
	if err := cbor.Unmarshal(item.Data, &hosts); err != nil {
		return nil, table.Unreadable(item.Address, err)
	}
	return hosts, nil
}
