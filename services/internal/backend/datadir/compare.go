package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/boltfile"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// half is what the log or the table says of itself. It is zero for a blank file.
type half struct {
	boltfile.Standing
	torn     bool
	settings *event.Settings
}

func (h half) paired() bool { return h.Pair != [16]byte{} }

// compare decides whether the log and the table belong together, and whether either lacks what the other has.
func (f *Found) compare(ctx context.Context) error {
	d := f.dir
	table, err := d.tableHalf(ctx)
	if err != nil {
		return err
	}
	log, otherSettings, err := d.logHalf(table.settings)
	if err != nil {
		return err
	}
	f.settings, f.pair = table.settings, table.Pair
	if log.settings.GetVersion() > table.settings.GetVersion() {
		f.settings = log.settings
	}
	if table.settings == nil && log.paired() || !table.paired() {
		f.pair = log.Pair
	}
	switch {
	case f.settings == nil && d.has(damagedFile):
		d.TableGap, d.LogGap = d.lack(tableFile), d.lack(logFile)
		return nil
	case f.settings == nil && d.wasUsed():
		return d.lostBoth()
	case otherSettings, log.settings != nil && table.settings != nil && log.paired() && table.paired() && log.Pair != table.Pair:
		return d.strangers()
	}
	d.TableGap, d.LogGap = d.gap(tableFile, table, log), d.gap(logFile, log, table)
	if d.TableGap != "" || table.paired() && log.paired() || f.settings == nil || d.Log == nil {
		return nil
	}
	// Version 1 counts no commits, so only the contents can show that its table is an old copy.
	behind, err := d.lacksNewestLink(ctx)
	if behind || log.settings.GetVersion() > table.settings.GetVersion() {
		d.TableGap = olderThan(logFile)
	}
	return err
}

// gap says why the file name, which is own, lacks what its peer has, or returns "".
func (d *Dir) gap(name string, own, peer half) string {
	other := map[string]string{logFile: tableFile, tableFile: logFile}[name]
	// A first start records the settings in the table and then in the log, and may have been killed between the two.
	settingUp := name == logFile && own.paired() && own.Pair == peer.Pair
	switch {
	case own.Incomplete:
		return "is not yet filled from " + other
	case peer.settings == nil:
		return ""
	case own.settings == nil && !settingUp:
		return d.lack(name)
	case own.torn:
		return "is damaged at its head, and may lack its last change"
	case own.Commits < peer.PeerCommits:
		return olderThan(other)
	}
	return ""
}

func olderThan(name string) string { return "is older than " + name }

func (d *Dir) lack(name string) string {
	if d.has(name) {
		return "is empty"
	}
	return "is missing"
}

func (d *Dir) tableHalf(ctx context.Context) (half, error) {
	if d.Table == nil {
		return half{}, nil
	}
	h := half{Standing: d.Table.File().Standing(), torn: d.Table.File().Torn()}
	item, err := d.Table.Get(ctx, table.SettingsAddress)
	if errors.Is(err, table.ErrNotFound) {
		return h, nil
	}
	if err != nil {
		return h, err
	}
	e, err := event.Unmarshal(item.Data)
	if errors.Is(err, event.ErrNewer) {
		return h, fmt.Errorf("read the settings in %s: %w", d.file(tableFile), err)
	}
	if h.settings = e.GetSettings(); h.settings == nil {
		return h, &boltfile.DamageError{Path: d.file(tableFile), Cause: "its settings are unreadable"}
	}
	return h, nil
}

// logHalf also reports whether the log has other settings than the table's under the same version.
func (d *Dir) logHalf(inTable *event.Settings) (h half, other bool, err error) {
	if d.Log == nil {
		return h, false, nil
	}
	h = half{Standing: d.Log.File().Standing(), torn: d.Log.File().Torn()}
	var newer error
	err = d.Log.Backwards(eventlog.Overrides, func(value []byte) bool {
		e, err := event.Unmarshal(value)
		if errors.Is(err, event.ErrNewer) {
			newer = fmt.Errorf("read %s: %w", d.file(logFile), err)
		}
		if settings := e.GetSettings(); settings != nil {
			other = other || settings.Version == inTable.GetVersion() && settings.Fingerprint != inTable.GetFingerprint()
			if settings.Version > h.settings.GetVersion() {
				h.settings = settings
			}
		}
		return true
	})
	return h, other, cmp.Or(err, newer)
}

// lacksNewestLink relies on a link being stored before it is published. It passes over owned links, which a purge
// deletes from the table.
func (d *Dir) lacksNewestLink(ctx context.Context) (bool, error) {
	newest := new(link.Link)
	err := d.Log.Backwards(eventlog.Links, func(value []byte) bool {
		l, corrupt := link.Decode(value)
		if corrupt == nil && !l.Owned() {
			newest = l
		}
		return newest.Code == ""
	})
	if err != nil || newest.Code == "" {
		return false, err
	}
	item, err := d.Table.Get(ctx, table.CodeAddress(newest.ID().String()))
	if errors.Is(err, table.ErrNotFound) {
		return true, nil
	}
	return err == nil && item.Version < newest.Version, err
}
