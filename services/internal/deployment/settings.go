package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/store"
)

var settingsKey = store.Key{Partition: "#settings", Sort: "settings"}

// Setup records the settings in both backends, whose topics and table exist, and joins the deployment. It is
// safe to repeat, and copies the settings to a backend that has lost them.
func (d *Deployment) Setup(ctx context.Context, partitions int, codes *shortcode.Generator, allowChange bool) error {
	if err := d.tail.CatchUp(ctx); err != nil {
		return err
	}
	published := d.tail.Settings().GetVersion()
	stored, err := d.storedSettings(ctx)
	if err != nil {
		return err
	}
	if stored != nil {
		d.Overrides.Apply(stored)
	}
	settings, err := settle(d.Overrides.Settings(), partitions, codes, allowChange)
	if err != nil {
		return err
	}
	d.Bus.SetPartitions(partitions)
	e := &event.Event{Body: &event.Event_Settings{Settings: settings}}
	if version := stored.GetSettings().GetVersion(); version < settings.Version {
		err := d.putSettings(ctx, settings, version)
		if _, lost := errors.AsType[*store.ConflictError](err); lost {
			// Another process got in first. Each round is that one's progress, so this ends.
			return d.Setup(ctx, partitions, codes, allowChange)
		}
		if err != nil {
			return err
		}
	}
	if published < settings.Version {
		if err := d.Bus.Publish(ctx, eventlog.Overrides, settingsKey.Partition, e); err != nil {
			return err
		}
	}
	d.Overrides.Apply(e)
	return nil
}

func (d *Deployment) putSettings(ctx context.Context, settings *event.Settings, replaces uint64) error {
	value, err := event.Marshal(&event.Event{Body: &event.Event_Settings{Settings: settings}})
	if err != nil {
		return err
	}
	return d.Store.Put(ctx, store.Item{Key: settingsKey, Version: settings.Version, Data: value}, replaces)
}

// RestoreSettings copies the settings to a table that has none.
func (d *Deployment) RestoreSettings(ctx context.Context) error {
	err := d.putSettings(ctx, d.Overrides.Settings(), 0)
	if _, present := errors.AsType[*store.ConflictError](err); present {
		return nil
	}
	return err
}

// CheckSecret makes sure that codes are the deployment's. With allowChange it makes them so, for which both
// backends must be up.
func (d *Deployment) CheckSecret(ctx context.Context, codes *shortcode.Generator, allowChange bool) error {
	switch {
	case d.Overrides.Settings().Fingerprint == codes.Fingerprint():
		return nil
	case !allowChange:
		return otherSecret(d.Overrides.Settings(), codes)
	}
	return d.Setup(ctx, d.Bus.Count(), codes, true)
}

// settle returns the settings to record: old itself, if nothing has changed.
func settle(old *event.Settings, partitions int, codes *shortcode.Generator, allowChange bool) (*event.Settings, error) {
	switch {
	case old != nil && int(old.Partitions) != partitions:
		return nil, fmt.Errorf("this deployment has %d partitions, not %d, and the count can't change", old.Partitions, partitions)
	case old.GetFingerprint() == codes.Fingerprint():
		return old, nil
	case old != nil && !allowChange:
		return nil, otherSecret(old, codes)
	}
	lengths := slices.Clone(old.GetCodeLengths())
	if length := uint32(codes.Length()); !slices.Contains(lengths, length) {
		lengths = append(lengths, length)
	}
	return &event.Settings{
		Version: old.GetVersion() + 1, Partitions: uint32(partitions), Fingerprint: codes.Fingerprint(), CodeLengths: lengths,
	}, nil
}

// otherSecret names the flag that makes codes differ from the deployment's, as far as the settings show it.
func otherSecret(settings *event.Settings, codes *shortcode.Generator) error {
	const harm = "the same URL would get another code; if that is meant, add --allow-secret-change"
	switch lengths := settings.GetCodeLengths(); {
	case len(lengths) != 1:
		return errors.New("--secret or --code-length is not this deployment's, so " + harm)
	case int(lengths[0]) != codes.Length():
		return fmt.Errorf("this deployment needs --code-length=%d; with %d, %s", lengths[0], codes.Length(), harm)
	}
	return errors.New("--secret is not this deployment's, so " + harm)
}

// storedSettings returns nil if the table has none.
func (d *Deployment) storedSettings(ctx context.Context) (*event.Event, error) {
	item, err := d.Store.Get(ctx, settingsKey)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	e, err := event.Unmarshal(item.Data)
	if err != nil {
		return nil, fmt.Errorf("read the settings in the table: %w", err)
	}
	return e, nil
}
