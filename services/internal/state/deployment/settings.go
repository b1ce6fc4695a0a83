package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/pkg/shortcode"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
)

func settingsEvent(settings *event.Settings) *event.Event {
	return &event.Event{Body: &event.Event_Settings{Settings: settings}}
}

// Setup records the settings in both backends, whose topics and table exist, and joins the deployment. It is
// safe to repeat, and copies the settings to a backend that has lost them.
func (d *Deployment) Setup(ctx context.Context, partitions int, codes *shortcode.Generator, allowChange bool) error {
	d.Log.SetPartitions(partitions)
	return d.record(ctx, func(old *event.Settings) (*event.Settings, error) { return settle(old, partitions, codes, allowChange) })
}

// RecordPurging tells the services whether the table deletes items by itself.
func (d *Deployment) RecordPurging(ctx context.Context, on bool) error {
	return d.record(ctx, func(old *event.Settings) (*event.Settings, error) {
		next := proto.CloneOf(old)
		if old.TablePurges != on {
			next.TablePurges, next.Version = on, old.Version+1
		}
		return next, nil
	})
}

// record stores and publishes what change makes of the newest settings that either backend has.
func (d *Deployment) record(ctx context.Context, change func(*event.Settings) (*event.Settings, error)) error {
	if err := d.tail.CatchUp(ctx); err != nil {
		return err
	}
	known, err := table.GetOrZero(ctx, d.Table, table.SettingsAddress)
	if err != nil {
		return err
	}
	var settings *event.Settings
	_, _, err = table.Modify(ctx, d.Table, known, func(item table.Item) (*table.Item, error) {
		stored, err := settingsOf(item)
		if err != nil {
			return nil, err
		}
		d.Overrides.Apply(settingsEvent(stored))
		if settings, err = change(d.Overrides.Settings()); err != nil || settings.Version == item.Version {
			return nil, err
		}
		return new(d.settingsItem(settings)), nil
	})
	if err != nil {
		return err
	}
	d.Overrides.Apply(settingsEvent(settings))
	if d.tail.Settings().GetVersion() < settings.Version {
		return d.Log.Send(ctx, d.settingsMessage(settings))
	}
	return nil
}

func (d *Deployment) settingsMessage(settings *event.Settings) eventlog.Message {
	return d.Log.Message(eventlog.Overrides, table.SettingsAddress.Partition, settingsEvent(settings))
}

func (d *Deployment) settingsItem(settings *event.Settings) table.Item {
	return table.Item{Address: table.SettingsAddress, Version: settings.Version, Data: d.settingsMessage(settings).Value}
}

// RestoreSettings copies the settings to a table that lacks them.
func (d *Deployment) RestoreSettings(ctx context.Context) error {
	_, _, err := table.PutNewer(ctx, d.Table, d.settingsItem(d.Overrides.Settings()))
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
	return d.Setup(ctx, d.Log.Count(), codes, true)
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
		TablePurges: old.GetTablePurges(),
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
func (d *Deployment) storedSettings(ctx context.Context) (*event.Settings, error) {
	item, err := table.GetOrZero(ctx, d.Table, table.SettingsAddress)
	if err != nil {
		return nil, err
	}
	return settingsOf(item)
}

func settingsOf(item table.Item) (*event.Settings, error) {
	if item.Version == 0 {
		return nil, nil
	}
	e, err := event.Unmarshal(item.Data)
	if err != nil {
		return nil, fmt.Errorf("read the settings in the table: %w", err)
	}
	return e.GetSettings(), nil
}
