package manage_test

import (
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
	dt.Await(t, "the revocation", func() bool { return other(key, "GET", "/me", "").Status == 401 })
	for _, record := range b.Records(eventlog.Overrides) {
		assert.NotContains(t, string(record.Value), key)
	}
}
