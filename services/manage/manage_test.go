package manage_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/apikey"
	dt "github.com/shortline-dev/shortline/services/internal/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/manage"
)

// These tests break the backends. The API's ordinary answers are tested with the whole program.

type api func(key, method, path, body string) dt.Answer

const admin = "admin-key"

func serve(b *dt.Backends, p *dt.Process) api {
	s := p.Serve(func(mux *httpd.Mux) {
		manage.Register(mux, p.Deployment, manage.Config{Codes: b.Codes, Keys: apikey.NewChecker(p.Store, p.Overrides, admin)})
	})
	return func(key, method, path, body string) dt.Answer {
		return s.Do(method, "/api/v1"+path, body, "Authorization: Bearer "+key)
	}
}

func TestAnAliasCannotTakeAPendingCode(t *testing.T) {
	b := dt.New(t)
	p := b.Join()
	call, one, other := serve(b, p), b.Command("https://example.com/1"), b.Command("https://example.com/2")
	b.Send(one)
	b.Send(other)
	claim := func(code string) string { return fmt.Sprintf(`{"url":"https://example.com/thief","alias":%q}`, code) }
	assert.Equal(t, 409, call(admin, "POST", "/links", claim(one.Code)).Status)
	assert.Contains(t, call(admin, "POST", "/batch", `{"links":[`+claim(other.Code)+`]}`).Body, `"status":409`)
	assert.Equal(t, 201, call(admin, "POST", "/links", claim("elevenChars")).Status, "with no writer")

	p.Break(dt.Log...)
	assert.Equal(t, 503, call(admin, "POST", "/links", claim("elevenMore1")).Status)
	assert.Equal(t, 201, call(admin, "POST", "/links", claim("short")).Status)
}

func TestAPendingLinkCanBeTakenDownWithNoWriter(t *testing.T) {
	b := dt.New(t)
	command := b.Command("https://example.com/")
	b.Send(command)
	require.Equal(t, 204, serve(b, b.Join())(admin, "PUT", "/takedowns/"+command.Code, "").Status)
	outcome, err := b.Links.StoreHash(t.Context(), command)
	require.NoError(t, err)
	assert.True(t, outcome.Link.TakenDown)
}

func TestAChangeThatIsNotPublishedSaysSoAndIsPublishedLater(t *testing.T) {
	b := dt.New(t)
	p := b.Join(dt.Append)
	call := serve(b, p)
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", "/links", `{"url":"example.com","alias":"a"}`, 201}, {"PATCH", "/links/a", `{"title":"t"}`, 202},
		{"PUT", "/takedowns/a", "", 202}, {"DELETE", "/links/a", "", 202},
	} {
		answer := call(admin, c.method, c.path, c.body)
		assert.Equal(t, c.status, answer.Status, c.method)
		assert.Contains(t, answer.Text("warning"), "event log")
	}
	edge := b.Join()
	p.Mend(dt.Append)
	dt.Await(t, "the outbox", func() bool { return len(b.Records(eventlog.Links)) == 4 && edge.Overrides.Takedown("a").TakenDown })
}

func TestKeysAreCheckedWithEitherBackendDown(t *testing.T) {
	b := dt.New(t)
	key := serve(b, b.Join())(admin, "POST", "/keys", `{"name":"team"}`).Text("key")
	assert.Equal(t, 200, serve(b, b.Join(dt.Table...))(key, "GET", "/me", "").Status)
	withoutLog := serve(b, b.Join(dt.Log...))
	dt.Await(t, "the key from the table", func() bool { return withoutLog(key, "GET", "/me", "").Status == 200 })

	blind := b.Join(dt.Log...)
	blind.Break(dt.Table...)
	assert.Equal(t, 503, serve(b, blind)(key, "GET", "/me", "").Status)

	// The revocation's event is lost, so the other service must learn of it from the table.
	other := serve(b, b.Join())
	require.Equal(t, 202, serve(b, b.Join(dt.Append))(admin, "DELETE", "/keys/team", "").Status)
	assert.Equal(t, 401, other(key, "GET", "/me", "").Status)
	for _, record := range b.Records(eventlog.Overrides) {
		assert.NotContains(t, string(record.Value), key)
	}
}

func TestAUserCannotTakeWhatLeadsElsewhere(t *testing.T) {
	b := dt.New(t)
	call := serve(b, b.Join())
	key := call(admin, "POST", "/keys", `{"name":"team"}`).Text("key")
	rehearsed := call(key, "POST", "/batch", `{"dry_run":true,"links":[{"kind":"hash","url":"example.com"}]}`).Body
	assert.Contains(t, rehearsed, `"status":201`)
	assert.NotContains(t, rehearsed, b.Codes.Code("https://example.com/"))

	require.Equal(t, 201, call(admin, "POST", "/links", `{"url":"example.com","alias":"sale"}`).Status)
	const shadow = `{"url":"other.example","code":"SALE"}`
	assert.Equal(t, 409, call(key, "POST", "/links", shadow).Status)
	assert.Contains(t, call(key, "POST", "/batch", `{"dry_run":true,"links":[`+shadow+`]}`).Body, `"status":409`)
	assert.Equal(t, 201, call(admin, "POST", "/links", shadow).Status)
}

func TestARefusedAliasLeavesItsOtherSpellingsFree(t *testing.T) {
	b := dt.New(t)
	call := serve(b, b.Join())
	require.Equal(t, 201, call(admin, "POST", "/links", `{"url":"example.com","code":"Blog"}`).Status)
	assert.Equal(t, 409, call(admin, "POST", "/links", `{"url":"other.example","alias":"Blog"}`).Status)
	assert.Equal(t, 201, call(admin, "POST", "/links", `{"url":"other.example","alias":"blog"}`).Status)
}

func TestATakedownThatIsHalfStoredIsPublished(t *testing.T) {
	b := dt.New(t)
	p, command := b.Join(), b.Command("https://example.com/")
	_, err := b.Links.StoreHash(t.Context(), command)
	require.NoError(t, err)
	p.On(dt.Put, func(_ context.Context, subject string, do func() error) error {
		if subject != command.Code {
			return dt.ErrDown
		}
		return do()
	})
	assert.Equal(t, 503, serve(b, p)(admin, "PUT", "/takedowns/"+command.Code, "").Status)
	assert.True(t, b.Join().Overrides.Takedown(command.Code).TakenDown)
}
