package manage_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/internal/cli/clitest"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

func TestARefusalHasItsCodeAndField(t *testing.T) {
	b := dt.New(t)
	call := serveAdmin(b, b.Join())
	hash := b.Command("https://example.com/hash")
	b.Send(hash)
	for _, alias := range []string{"a", "deleted", "erased"} {
		require.Equal(t, 201, call("POST", "/links", `{"url":"example.com","alias":"`+alias+`"}`).Status)
	}
	require.Equal(t, 204, call("DELETE", "/links/deleted", "").Status)
	require.Equal(t, 204, call("DELETE", "/links/erased?erase=true", "").Status)
	require.Equal(t, 201, call("PUT", "/domains/go.example", "").Status)
	for _, c := range []struct{ request, body, want string }{
		{"POST /links", `[`, "400 invalid_request"},
		{"POST /links", `{"url":"example.com","expires":1}`, "400 unknown_field expires"},
		{"POST /links", `{"url":"example.com","title":1}`, "400 invalid_field title"},
		{"POST /links", `{"url":"ftp://example.com"}`, "400 invalid_url url"},
		{"POST /links", `{"url":"example.com","alias":"api"}`, "400 code_reserved alias"},
		{"POST /links", `{"url":"other.example","alias":"A"}`, "409 code_taken alias"},
		{"POST /links", `{"url":"other.example","code":"a"}`, "409 code_taken code"},
		{"PATCH /links/a", `{"rules":[{"os":["beos"],"url":"example.com"}]}`, "400 invalid_field rules[0].os"},
		{"PATCH /links/a", `{"rules":[{"os":["ios"],"url":""}]}`, "400 invalid_url rules[0].url"},
		{"PATCH /links/a", `{"expired_url":"https://example,com"}`, "400 mistyped_url expired_url"},
		{"PATCH /links/" + hash.Code, `{}`, "409 hash_link"},
		{"GET /links/none", "", "404 not_found"},
		{"GET /links/a?domain=none.example", "", "404 domain_not_found"},
		{"GET /links/deleted", "", "410 link_deleted"},
		{"GET /links/erased", "", "410 link_erased"},
		{"GET /links?since=soon", "", "400 invalid_parameter since"},
		{"GET /links?cursor=!", "", "400 invalid_parameter cursor"},
		{"PUT /domains/go.example", `{"root_url":"go.example/a"}`, "400 own_url root_url"},
		{"PUT /blocks?pattern=a*b.example", "", "400 invalid_parameter pattern"},
		{"POST /keys", `{"name":"admin"}`, "409 name_taken name"},
		{"GET /nothing", "", "404 not_found"},
		{"PUT /me", "", "405 method_not_allowed"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		answer := call(method, path, c.body, "Prefer: handling=strict")
		got := fmt.Sprintf("%d %s %s", answer.Status, answer.Text("code"), answer.Text("field"))
		assert.Equal(t, c.want, strings.TrimSpace(got), "%s %s: %s", c.request, c.body, answer.Body)
	}
}

func TestAMinimalBatchLeavesOutOnlyTheSettingsOfNewLinks(t *testing.T) {
	b := dt.New(t)
	c, err := client.New("http://"+serveAll(b, b.Join()).Addr, admin, client.WithTransport(&http.Transport{DisableKeepAlives: true}))
	require.NoError(t, err)
	asked := client.NewLink{URL: clitest.Mistyped, Alias: "a", Title: "Kept", ExternalID: "7"}
	results, err := c.Minimal().CreateBatch(t.Context(), []client.NewLink{asked, asked})
	require.NoError(t, err)
	made, repeated := results[0], results[1]
	assert.Equal(t, []int{201, 200}, []int{made.Status, repeated.Status})
	assert.Equal(t, "Kept", repeated.Link.Title)
	require.NotEmpty(t, repeated.Link.Warnings)
	assert.Equal(t, client.Link{
		Code: "a", ShortURL: repeated.Link.ShortURL, URL: repeated.Link.URL, ExternalID: "7",
		Warning: repeated.Link.Warning, Warnings: repeated.Link.Warnings,
	}, made.Link)

	asked.Alias, asked.ExternalID = "b", ""
	results, err = c.CreateBatch(t.Context(), []client.NewLink{asked})
	require.NoError(t, err)
	assert.Equal(t, "Kept", results[0].Link.Title, "the first client is unchanged")
}

func TestTheClientGetsCodesWarningsAndETags(t *testing.T) {
	b := dt.New(t)
	p := b.Join()
	c, err := client.New("http://"+serveAll(b, p).Addr, admin, client.WithTransport(&http.Transport{DisableKeepAlives: true}))
	require.NoError(t, err)
	ctx := t.Context()
	_, err = c.Create(ctx, client.NewLink{URL: "example.com", Alias: "a"})
	require.NoError(t, err)
	read, err := c.Get(ctx, "a")
	require.NoError(t, err)
	etag := read.ETag

	taken := client.NewLink{URL: "other.example", Alias: "a"}
	_, err = c.Create(ctx, taken)
	var refusal *client.Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, []string{"code_taken", "alias"}, []string{refusal.Code, refusal.Field})
	results, err := c.CreateBatch(ctx, []client.NewLink{taken})
	require.NoError(t, err)
	assert.Equal(t, client.Result{Status: 409, Detail: refusal.Detail, Code: "code_taken", Field: "alias"}, results[0])

	p.Break(dt.Append)
	edited, err := c.IfMatch(etag).Edit(ctx, "a", client.Edit{URL: new("https://example,com")})
	require.NoError(t, err)
	warnings := edited.Warnings
	require.Len(t, warnings, 2)
	assert.Equal(t, []string{"not_published", "mistyped_url", "url"}, []string{warnings[0].Code, warnings[1].Code, warnings[1].Field})
	assert.Equal(t, warnings[0].Detail+" "+warnings[1].Detail, edited.Warning)

	for _, stale := range []string{etag, ""} {
		_, err = c.IfMatch(stale).Delete(ctx, "a")
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, "precondition_failed", refusal.Code)
	}
}
