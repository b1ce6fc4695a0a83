// Package apikey makes, checks and revokes API keys. Only their hashes are kept: in the table, which is the
// truth, and in the topic overrides, so that an edge can check one while the table is down.
package apikey

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/store"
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

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9.@-]{0,63}$`)

// ErrNameTaken means that a key of this name is in use.
var ErrNameTaken = errors.New("a key of this name is in use")

// NameRule says in words what IsName takes.
const NameRule = "1 to 64 lower-case letters, digits, dots, dashes or @, starting with a letter or a digit"

// IsName reports whether a key can have this name.
func IsName(name string) bool { return validName.MatchString(name) }

// Event is the key's record in the topic overrides.
func Event(key *event.APIKey) *event.Event {
	return &event.Event{Body: &event.Event_ApiKey{ApiKey: key}}
}

// Table keeps keys in a store.
type Table struct{ Store store.Store }

func itemKey(name string) store.Key { return store.Key{Partition: "#key:" + name, Sort: "key"} }

// Get reads a key consistently, or returns store.ErrNotFound.
func (t Table) Get(ctx context.Context, name string) (*event.APIKey, error) {
	item, err := t.Store.Get(ctx, itemKey(name))
	if err != nil {
		return nil, err
	}
	return decode(item)
}

// List returns every key, newest first. It may lag.
func (t Table) List(ctx context.Context) ([]*event.APIKey, error) {
	var keys []*event.APIKey
	for cursor := ""; ; {
		page, err := t.Store.ByOwner(ctx, listName, cursor, pageSize)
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

// Create makes a key, with a version above known, and returns its token. The name of a revoked key can be used
// again, and its links come with it.
func (t Table) Create(ctx context.Context, name string, admin bool, known uint64) (key *event.APIKey, token string, err error) {
	old, err := t.Get(ctx, name)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return nil, "", err
	case name == AdminName, old != nil && !old.Revoked:
		return nil, "", ErrNameTaken
	}
	token = tokenPrefix + name + "_" + rand.Text()
	sum := sha256.Sum256([]byte(token))
	key = &event.APIKey{
		Name: name, Version: max(old.GetVersion(), known) + 1, Sha256: sum[:], Admin: admin, CreatedMicros: time.Now().UnixMicro(),
	}
	stored, err := t.Put(ctx, key)
	if err == nil && string(stored.Sha256) != string(key.Sha256) {
		return nil, "", ErrNameTaken
	}
	return key, token, err
}

// Revoke ends a key, or returns store.ErrNotFound. Known is the key as the log has it, if it does: a table that
// was restored from a backup may be behind.
func (t Table) Revoke(ctx context.Context, name string, known *event.APIKey) (*event.APIKey, error) {
	key, err := t.Get(ctx, name)
	if (err == nil || errors.Is(err, store.ErrNotFound)) && known.GetVersion() > key.GetVersion() {
		key, err = proto.CloneOf(known), nil
	}
	if err != nil {
		return nil, err
	}
	if !key.Revoked {
		key.Version, key.Revoked = key.Version+1, true
	}
	return t.Put(ctx, key)
}

// Put stores key unless the table has that version or a later one, and returns the one that the table has.
func (t Table) Put(ctx context.Context, key *event.APIKey) (*event.APIKey, error) {
	value, err := event.Marshal(Event(key))
	if err != nil {
		return nil, err
	}
	item := store.Item{
		Key: itemKey(key.Name), Version: key.Version, Created: time.UnixMicro(key.CreatedMicros), ListedFor: listName, Data: value,
	}
	// The stored version rises with each round, and the loop ends when it reaches the key's.
	for replaces := uint64(0); ; {
		err := t.Store.Put(ctx, item, replaces)
		conflict, ok := errors.AsType[*store.ConflictError](err)
		if !ok {
			return key, err
		}
		if replaces = conflict.Existing.Version; replaces >= key.Version {
			return decode(conflict.Existing)
		}
	}
}

func decode(item store.Item) (*event.APIKey, error) {
	e, err := event.Unmarshal(item.Data)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", item.Key.Partition, err)
	}
	if e.GetApiKey() == nil {
		return nil, fmt.Errorf("read %s: %w", item.Key.Partition, event.ErrCorrupt)
	}
	return e.GetApiKey(), nil
}
