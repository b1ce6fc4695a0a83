// Package apikey makes, checks and revokes API keys. Only their hashes are kept: in the table, which is the
// truth, and in the topic overrides, so that an edge can check one while the table is down.
package apikey

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
)

// AdminName is the name of the key given by --admin-key, and so the owner of its links.
const AdminName = "admin"

const (
	// A token is the prefix, the key's name, an underscore and a secret of 128 bits.
	tokenPrefix = "sl_"
	// listName can't be an owner's name, so the index by owner lists the keys too.
	listName = "#keys"
	pageSize = 1000
)

// ErrNameTaken means that a key of this name is in use.
var ErrNameTaken = errors.New("a key of this name is in use")

// Event is the key's record in the topic overrides.
func Event(key *event.APIKey) *event.Event {
	return &event.Event{Body: &event.Event_ApiKey{ApiKey: key}}
}

// Ring keeps keys in a table.
type Ring struct{ Table table.Table }

func addressOf(name string) table.Address {
	return table.Address{Partition: "#key:" + name, Sort: "key"}
}

// Get reads a key consistently, or returns table.ErrNotFound.
func (r Ring) Get(ctx context.Context, name string) (*event.APIKey, error) {
	item, err := r.Table.Get(ctx, addressOf(name))
	if err != nil {
		return nil, err
	}
	return decode(item)
}

// List returns every key, newest first. It may lag.
func (r Ring) List(ctx context.Context) ([]*event.APIKey, error) {
	var keys []*event.APIKey
	for cursor := ""; ; {
		page, err := r.Table.ByOwner(ctx, listName, cursor, pageSize)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			key, err := decode(item)
			if err != nil {
				return nil, err
			}
			keys = append(keys, key)
		}
		if cursor = page.Next; cursor == "" {
			return keys, nil
		}
	}
}

// Create makes a key, with a version above known, and returns its token. The name of a key that is revoked or has
// expired can be used again.
func (r Ring) Create(ctx context.Context, grant link.Caller, expiresMicros int64, known uint64, now time.Time) (key *event.APIKey, token string, err error) {
	name := grant.Name
	old, err := r.Get(ctx, name)
	switch {
	case err != nil && !errors.Is(err, table.ErrNotFound):
		return nil, "", err
	case name == AdminName, old != nil && !old.Revoked && !hasExpired(old, now):
		return nil, "", ErrNameTaken
	}
	token = tokenPrefix + name + "_" + rand.Text()
	sum := sha256.Sum256([]byte(token))
	key = newKey(grant, expiresMicros, sum[:])
	key.Version, key.CreatedMicros = max(old.GetVersion(), known)+1, now.UnixMicro()
	stored, err := r.Put(ctx, key)
	if err == nil && string(hashOf(stored)) != string(sum[:]) {
		return nil, "", ErrNameTaken
	}
	return key, token, err
}

// Revoke ends a key, or returns table.ErrNotFound. Known is the key as the log has it, if it does: a table that
// was restored from a backup may be behind.
func (r Ring) Revoke(ctx context.Context, name string, known *event.APIKey) (*event.APIKey, error) {
	key, err := r.Get(ctx, name)
	if (err == nil || errors.Is(err, table.ErrNotFound)) && known.GetVersion() > key.GetVersion() {
		key, err = proto.CloneOf(known), nil
	}
	if err != nil {
		return nil, err
	}
	if !key.Revoked {
		key.Version, key.Revoked = key.Version+1, true
	}
	return r.Put(ctx, key)
}

// Put stores key unless the table has that version or a later one, and returns the one that the table has.
func (r Ring) Put(ctx context.Context, key *event.APIKey) (*event.APIKey, error) {
	value, err := event.Marshal(Event(key))
	if err != nil {
		return nil, err
	}
	item := table.Item{
		Address: addressOf(key.Name), Version: key.Version, Created: time.UnixMicro(key.CreatedMicros), ListedFor: listName, Data: value,
	}
	if item, _, err = table.PutNewer(ctx, r.Table, item); err != nil {
		return nil, err
	}
	return decode(item)
}

func decode(item table.Item) (*event.APIKey, error) {
	e, err := event.Unmarshal(item.Data)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", item.Address.Partition, err)
	}
	if e.GetApiKey() == nil {
		return nil, fmt.Errorf("read %s: %w", item.Address.Partition, event.ErrCorrupt)
	}
	return e.GetApiKey(), nil
}
