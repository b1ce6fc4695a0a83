// Package apikey makes, checks and revokes API keys. Only their hashes are kept: in the table, which is the
// truth, and in the topic overrides, so that an edge can check one while the table is down.
package apikey

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/overrides"
)

// AdminName is the name of the key given by --admin-key, and so the owner of its links.
const AdminName = "admin"

const (
	// A token is the prefix, the key's name, an underscore and a secret of 128 bits.
	tokenPrefix = "sl_"
	// listName can't be an owner's name, so the index by owner lists the keys too.
	listName   = "#keys"
	itemPrefix = "#key:"
	pageSize   = 1000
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
	return table.Address{Partition: itemPrefix + name, Sort: "key"}
}

// Get reads a key consistently, or returns table.ErrNotFound.
func (r Ring) Get(ctx context.Context, name string) (*event.APIKey, error) {
	item, err := r.Table.Get(ctx, addressOf(name))
	if err != nil {
		return nil, err
	}
	return decode(item)
}

// List returns every key, newest first. It may lag. A key whose item is unreadable still works as known has it, so it is
// listed like that.
func (r Ring) List(ctx context.Context, known *overrides.Set, alarm table.Alarm) ([]*event.APIKey, error) {
	var keys []*event.APIKey
	for cursor := ""; ; {
		page, err := r.Table.ByOwner(ctx, listName, cursor, pageSize)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			key, err := decode(item)
			if alarm.Notice(err) {
				key = known.Key(strings.TrimPrefix(item.Address.Partition, itemPrefix))
			}
			if key != nil {
				keys = append(keys, key)
			}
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
	item, err := table.GetToReplace(ctx, r.Table, addressOf(name))
	if err != nil {
		return nil, err
	}
	key, err := decode(item)
	if errors.Is(err, table.ErrUndecodable) && known != nil { // damage must not keep a key alive
		key = proto.CloneOf(known)
		key.Version, key.Revoked = max(known.Version, item.Version)+1, true
		return r.Put(ctx, key)
	}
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

// Put stores key unless the table has a later version or a sound copy of that one, and returns the one that the table has.
func (r Ring) Put(ctx context.Context, key *event.APIKey) (*event.APIKey, error) {
	value, err := event.Marshal(Event(key))
	if err != nil {
		return nil, err
	}
	item := table.Item{
		Address: addressOf(key.Name), Version: key.Version, Created: time.UnixMicro(key.CreatedMicros), ListedFor: listName, Data: value,
	}
	if item, err = table.PutSound(ctx, r.Table, item, decode); err != nil {
		return nil, err
	}
	return decode(item)
}

func decode(item table.Item) (*event.APIKey, error) {
	if item.Unreadable != nil {
		return nil, item.Unreadable
	}
	if item.Version == 0 {
		return nil, table.ErrNotFound
	}
	e, err := event.Unmarshal(item.Data)
	if e.GetApiKey() == nil {
		return nil, table.Unreadable(item.Address, cmp.Or(err, event.ErrCorrupt))
	}
	return e.GetApiKey(), nil
}
