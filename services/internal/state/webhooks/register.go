// Package webhooks keeps webhooks in the table, and pushes the event feed to their receivers.
package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/feed"
)

const (
	// maxHooks is low because each one reads the log, and the table, for itself.
	maxHooks = 20
	keyBytes = 32
)

// One item has all the webhooks, so that one consistent read finds them, and only manage writes it. Each has an item
// for its progress too, which only the writer writes. Both hold JSON.
var rollAddress = table.Address{Partition: "#webhooks", Sort: "roll"}

func progressAddress(id string) table.Address {
	return table.Address{Partition: "#webhook:" + id, Sort: "progress"}
}

// Hook is a webhook. It never changes. Its JSON is a stored format.
type Hook struct {
	ID      string    `json:"id"`
	URL     string    `json:"url"`
	Key     []byte    `json:"key"`
	Created time.Time `json:"created"`
	// Start is its cursor until it has a Progress.
	Start string `json:"start"`
}

// Progress is how a webhook's deliveries stand. Its JSON is a stored format.
type Progress struct {
	// Cursor is after the last event that the receiver has acknowledged.
	Cursor      string    `json:"cursor"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Failures counts the tries that have failed in a row.
	Failures    int       `json:"failures,omitempty"`
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
	// BehindSince is when the receiver last had every event, and is zero while it has.
	BehindSince time.Time `json:"behind_since,omitzero"`
	// Overtaken is when the log was last found to have lost the webhook's place.
	Overtaken time.Time `json:"overtaken,omitzero"`
}

// Register is a deployment's webhooks.
type Register struct{ Table table.Table }

// List returns them all, newest first.
func (r Register) List(ctx context.Context) ([]Hook, error) {
	item, err := table.GetOrZero(ctx, r.Table, rollAddress)
	if err != nil {
		return nil, fmt.Errorf("read the webhooks: %w", err)
	}
	return hooksOf(item)
}

// Add stores a webhook with a new ID and key, for a URL that a Policy has checked.
func (r Register) Add(ctx context.Context, url string, start feed.Cursor, now time.Time) (Hook, error) {
	const idLength = 16
	hook := Hook{ID: "wh_" + strings.ToLower(rand.Text()[:idLength]), URL: url, Key: make([]byte, keyBytes), Created: stamp(now), Start: start.String()}
	rand.Read(hook.Key)
	return hook, r.change(ctx, func(hooks []Hook) ([]Hook, error) {
		switch {
		case indexOf(hooks, hook.ID) >= 0: // a put whose answer was lost, and that the table's client sent again
			return hooks, nil
		case len(hooks) >= maxHooks:
			return nil, link.Refuse(link.ErrConflict, "A deployment may have %d webhooks. Delete one first.", maxHooks)
		}
		return slices.Insert(hooks, 0, hook), nil
	})
}

// Remove returns the webhook that it has removed, or table.ErrNotFound.
func (r Register) Remove(ctx context.Context, id string) (removed Hook, err error) {
	err = r.change(ctx, func(hooks []Hook) ([]Hook, error) {
		if i := indexOf(hooks, id); i >= 0 {
			removed = hooks[i]
			return slices.Delete(hooks, i, i+1), nil
		}
		if removed.ID == "" {
			return nil, table.ErrNotFound
		}
		return hooks, nil
	})
	return removed, err
}

// change stores what edit makes of the webhooks, if that adds or removes one.
func (r Register) change(ctx context.Context, edit func([]Hook) ([]Hook, error)) error {
	known, err := table.GetOrZero(ctx, r.Table, rollAddress)
	if err != nil {
		return err
	}
	_, _, err = table.Modify(ctx, r.Table, known, func(item table.Item) (*table.Item, error) {
		hooks, err := hooksOf(item)
		if err != nil {
			return nil, err
		}
		next, err := edit(hooks)
		if err != nil || len(next) == len(hooks) {
			return nil, err
		}
		data, err := json.Marshal(next)
		return &table.Item{Address: rollAddress, Version: item.Version + 1, Data: data}, err
	})
	return err
}

// Progress reads how a webhook's deliveries stand.
func (r Register) Progress(ctx context.Context, hook Hook) (Progress, error) {
	item, err := table.GetOrZero(ctx, r.Table, progressAddress(hook.ID))
	if err != nil {
		return Progress{}, err
	}
	return progressOf(hook, item)
}

func hooksOf(item table.Item) (hooks []Hook, _ error) {
	if item.Version == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(item.Data, &hooks); err != nil {
		return nil, table.Unreadable(item.Address, err)
	}
	return hooks, nil
}

func progressOf(hook Hook, item table.Item) (progress Progress, _ error) {
	if item.Version == 0 {
		return Progress{Cursor: hook.Start}, nil
	}
	if err := json.Unmarshal(item.Data, &progress); err != nil {
		return Progress{}, fmt.Errorf("read the progress of the webhook %s: %w: %w", hook.ID, table.ErrUndecodable, err)
	}
	return progress, nil
}

func indexOf(hooks []Hook, id string) int {
	return slices.IndexFunc(hooks, func(hook Hook) bool { return hook.ID == id })
}

// stamp returns a time as it is stored and shown.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }
