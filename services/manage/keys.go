package manage

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/apikey"
	"github.com/shortline-dev/shortline/services/internal/web/httpd"
)

const (
	roleAdmin = "admin"
	roleUser  = "user"

	unpublishedKey = "The change is saved, but the event log did not take it yet. Other services learn of it from the table within a minute."
)

type keyJSON struct {
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	Revoked   bool      `json:"revoked"`
	// Key is in the answer to its creation only.
	Key     string `json:"key,omitempty"`
	Warning string `json:"warning,omitempty"`
}

func roleOf(admin bool) string {
	if admin {
		return roleAdmin
	}
	return roleUser
}

func keyJSONOf(key *event.APIKey) keyJSON {
	return keyJSON{Name: key.Name, Role: roleOf(key.Admin), CreatedAt: time.UnixMicro(key.CreatedMicros).UTC(), Revoked: key.Revoked}
}

func (s *service) keys() apikey.Ring { return apikey.Ring{Table: s.table} }

func (s *service) me(_ context.Context, r request) (int, any, error) {
	return fasthttp.StatusOK, map[string]string{"name": r.caller.Name, "role": roleOf(r.caller.Admin), "base_url": s.Policy.BaseURL}, nil
}

func (s *service) listKeys(ctx context.Context, _ request) (int, any, error) {
	keys, err := s.keys().List(ctx)
	shown := []keyJSON{}
	for _, key := range keys {
		shown = append(shown, keyJSONOf(key))
	}
	return fasthttp.StatusOK, map[string]any{"keys": shown}, err
}

func (s *service) createKey(ctx context.Context, r request) (int, any, error) {
	var asked struct {
		Name string `json:"name"`
		Role string `json:"role"`
	}
	if err := decode(r.http.PostBody(), &asked); err != nil {
		return 0, nil, err
	}
	name := strings.ToLower(asked.Name)
	if !link.IsOwner(name) {
		return 0, nil, badRequest("A key's name must be %s.", link.OwnerRule)
	}
	if asked.Role != "" && asked.Role != roleUser && asked.Role != roleAdmin {
		return 0, nil, badRequest("The role must be user or admin.")
	}
	key, token, err := s.keys().Create(ctx, name, asked.Role == roleAdmin, s.overrides.Key(name).GetVersion(), s.now())
	if errors.Is(err, apikey.ErrNameTaken) {
		return 0, nil, conflict("A key named %q is in use. Revoke it first to replace it.", name)
	}
	if err != nil {
		return 0, nil, err
	}
	shown := s.publishKey(ctx, r, key)
	shown.Key = token
	return fasthttp.StatusCreated, shown, nil
}

func (s *service) revokeKey(ctx context.Context, r request) (int, any, error) {
	name := strings.ToLower(r.name)
	if name == apikey.AdminName {
		return 0, nil, conflict("The key named admin is the setting --admin-key. Change that, and restart.")
	}
	key, err := s.keys().Revoke(ctx, name, s.overrides.Key(name))
	if errors.Is(err, table.ErrNotFound) {
		return 0, nil, httpd.NewProblem(fasthttp.StatusNotFound, "No key has this name.")
	}
	if err != nil {
		return 0, nil, err
	}
	if shown := s.publishKey(ctx, r, key); shown.Warning != "" {
		return fasthttp.StatusAccepted, shown, nil
	}
	return fasthttp.StatusNoContent, nil, nil
}

func (s *service) publishKey(ctx context.Context, r request, key *event.APIKey) keyJSON {
	shown := keyJSONOf(key)
	s.logger.Info("API key", "name", key.Name, "role", shown.Role, "revoked", key.Revoked, "by", r.caller.Name)
	s.overrides.Apply(apikey.Event(key))
	if !s.outbox.Try(ctx, s.log.Message(eventlog.Overrides, key.Name, apikey.Event(key))) {
		shown.Warning = unpublishedKey
	}
	return shown
}
