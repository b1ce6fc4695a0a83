package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Role is what a key may do.
type Role string

// A User reaches only its own links. An Admin reaches all, and manages takedowns, keys and backups.
const (
	User  Role = "user"
	Admin Role = "admin"
)

// Key is an API key. Its name is the owner of its links.
type Key struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	Revoked   bool      `json:"revoked"`
	// Token is filled by CreateKey alone: the server keeps only its hash.
	Token string `json:"key"`
}

// Me returns the Name and Role of the client's own key.
func (c *Client) Me(ctx context.Context) (Key, error) { return get[Key](ctx, c, "/api/v1/me") }

// CreateKey makes a key. One with the name of a revoked key gets that key's links.
func (c *Client) CreateKey(ctx context.Context, name string, role Role) (key Key, err error) {
	body := map[string]any{"name": name, "role": role}
	err = c.do(ctx, call{method: http.MethodPost, path: "/api/v1/keys", body: body, result: &key, once: true})
	return key, err
}

// Keys returns every key but the one of the server's settings, newest first.
func (c *Client) Keys(ctx context.Context) ([]Key, error) {
	answer, err := get[struct{ Keys []Key }](ctx, c, "/api/v1/keys")
	return answer.Keys, err
}

// RevokeKey ends a key. Its links go on working. The warning is as in Link.
func (c *Client) RevokeKey(ctx context.Context, name string) (warning string, err error) {
	return c.change(ctx, http.MethodDelete, "/api/v1/keys/"+url.PathEscape(name))
}

// TakeDown makes any link answer 410. The warning is as in Link.
func (c *Client) TakeDown(ctx context.Context, code string) (warning string, err error) {
	return c.change(ctx, http.MethodPut, "/api/v1/takedowns/"+url.PathEscape(code))
}

// PutBack undoes TakeDown.
func (c *Client) PutBack(ctx context.Context, code string) (warning string, err error) {
	return c.change(ctx, http.MethodDelete, "/api/v1/takedowns/"+url.PathEscape(code))
}

// Backup writes a zip file of the server's data folder, secret included, to w. After an error, what w got is
// no backup.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.do(ctx, call{method: http.MethodGet, path: "/api/v1/backup", result: w})
}
