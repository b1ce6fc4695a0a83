package proxytest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

const examplePage = "https://example.com/"

// Serves checks that a deployment works through the proxy. Its services have Flags. All three proxies may check one
// deployment, as each makes links and a domain with its own name.
func Serves(t *testing.T, p *Proxy) {
	p.checkURLCases(t)
	p.checkForm(t)
	p.checkLongestLocation(t)
	p.checkCodes(t)
	p.checkLargestBatch(t)
	p.checkDomain(t)
	p.checkOtherAPIs(t)
	for _, path := range []string{"/", "/?from=ad", "/manage", "/manage/main.js", "/openapi.yaml"} {
		assert.Equal(t, http.StatusOK, p.Get(path).Status, path)
	}
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text) // any string encodes
	return encoded
}

// checkURLCases shortens each URL from a body, from a query and from the request's own path, and follows its link.
func (p *Proxy) checkURLCases(t *testing.T) {
	content, err := os.ReadFile(filepath.Join(rig.Root(), "schemas", "url-cases.json"))
	require.NoError(t, err)
	var cases []struct{ Input, Location string }
	require.NoError(t, json.Unmarshal(content, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		answers := map[string]rig.Answer{
			"body":  p.Do(http.MethodPost, Host, "/shorten", fmt.Sprintf(`{"url":%s}`, quoted(c.Input))),
			"query": p.Get("/shorten?url=" + url.QueryEscape(c.Input)),
		}
		// No request can have a space in its target. Clients send no fragment either, and Caddy would escape its "#".
		if !strings.Contains(c.Input, " ") && (p.Name != Caddy || !strings.Contains(c.Input, "#")) {
			answers["path"] = p.Get("/shorten/" + c.Input)
		}
		for from, answer := range answers {
			var made struct{ URL string }
			require.NoError(t, json.Unmarshal(answer.Body, &made), "%.100s in the %s: %d %s", c.Input, from, answer.Status, answer.Body)
			if c.Location == "" {
				assert.Equal(t, http.StatusBadRequest, answer.Status, "%s in the %s", c.Input, from)
			} else if assert.Equal(t, c.Location, made.URL, "in the %s", from) {
				assert.NoError(t, p.Get("/"+answer.Code()).Is(http.StatusFound, c.Location))
			}
		}
	}
}

// checkForm goes as a browser does, from the form's post to the result's page, which another service shows.
func (p *Proxy) checkForm(t *testing.T) {
	long := examplePage + "form-" + p.Name
	sent := p.Do(http.MethodPost, Host, "/shorten?from=form", "url="+url.QueryEscape(long), "Accept: text/html")
	require.Equal(t, http.StatusSeeOther, sent.Status)
	result := string(p.Get(sent.Location, "Accept: text/html").Body)
	assert.Contains(t, result, "Your short link")
	assert.Contains(t, result, long)
}

func (p *Proxy) checkLongestLocation(t *testing.T) {
	const maxLocation = 48 << 10
	longest := examplePage + strings.Repeat("x", canonical.MaxLength-len(examplePage))
	hash := p.Do(http.MethodPost, Host, "/shorten", fmt.Sprintf(`{"url":%q}`, longest))
	assert.NoError(t, p.Get("/"+hash.Code()).Is(http.StatusFound, longest))

	// A request's head holds 16 KiB, so a query fills the rest only with bytes that grow as they are escaped.
	code := p.API(http.StatusCreated, "POST", "/links", fmt.Sprintf(`{"url":%q,"forward_query":true}`, longest)).Code()
	const accents = 500
	padding := strings.Repeat("y", maxLocation-len(longest)-len("?q=")-accents*len("%C3%A9"))
	answer := p.Get("/" + code + "?q=" + padding + strings.Repeat("é", accents))
	assert.NoError(t, answer.Is(http.StatusFound, longest+"?q="+padding+strings.Repeat("%C3%A9", accents)))
	assert.Len(t, answer.Location, maxLocation)
}

func (p *Proxy) checkCodes(t *testing.T) {
	for i, alias := range []string{"docs/v1.2/intro", "report.pdf", "🎉", "👩‍👩‍👧/café", "apis/x"} {
		alias, want := alias+p.Name, fmt.Sprint(examplePage, i)
		p.API(http.StatusCreated, "POST", "/links", fmt.Sprintf(`{"alias":%s,"url":%q,"forward_query":true}`, quoted(alias), want))
		path := "/" + (&url.URL{Path: alias}).EscapedPath()
		for _, target := range []string{path, "/" + alias, "/" + url.PathEscape(alias), "/follow/https://" + Host + path} {
			assert.NoError(t, p.Get(target).Is(http.StatusFound, want), target)
		}
		const query = "flag&a=b+c&0=d%20e;f&off=50%"
		for _, target := range []string{path + "?" + query, path + "&flag&a=b+c&0=d%20e"} {
			assert.NoError(t, p.Get(target).Is(http.StatusFound, want+"?"+target[len(path)+1:]), target)
		}
		assert.Equal(t, http.StatusOK, p.Get(path+"+").Status, alias)
		assert.Equal(t, alias, p.API(http.StatusOK, "GET", "/links/"+url.PathEscape(alias), "").Code())
		p.API(http.StatusOK, "GET", "/links/"+url.PathEscape(alias)+"/stats", "")
	}
}

func (p *Proxy) checkLargestBatch(t *testing.T) {
	const maxBatchBytes = 4 << 20
	last := fmt.Sprintf(`{"url":%q,"alias":"last-%s"}]}`, examplePage, p.Name)
	batch := `{"links":[` + strings.Repeat(" ", maxBatchBytes-len(`{"links":[`)-len(last)) + last
	p.API(http.StatusOK, "POST", "/batch", batch)
	assert.NoError(t, p.Get("/last-"+p.Name).Is(http.StatusFound, examplePage))
}

func (p *Proxy) checkDomain(t *testing.T) {
	host, alias := p.Name+".example", "sale-"+p.Name
	p.API(http.StatusCreated, "PUT", "/domains/"+host, `{"root_url":"https://example.com/home","well_known":{"security.txt":"Contact: us"}}`)
	for _, domain := range []string{Host, host} {
		p.API(http.StatusCreated, "POST", "/links", fmt.Sprintf(`{"domain":%q,"alias":%q,"url":%q}`, domain, alias, examplePage+domain))
	}
	require.NoError(t, rig.Await(func() error { return p.Get("/.domain-check?domain="+host).Is(http.StatusOK, "") }))
	for domain, forged := range map[string]string{Host: host, host: Host} {
		assert.NoError(t, p.Do("GET", domain, "/"+alias, "", "X-Forwarded-Host: "+forged).Is(http.StatusFound, examplePage+domain))
	}
	assert.NoError(t, p.Do("GET", host, "/", "").Is(http.StatusFound, examplePage+"home"))
	assert.Equal(t, "Contact: us", string(p.Do("GET", host, "/.well-known/security.txt", "").Body))
}

func (p *Proxy) checkOtherAPIs(t *testing.T) {
	assert.NoError(t, p.Get("/rest/v3/short-urls", "X-Api-Key: "+rig.AdminKey).Is(http.StatusOK, ""))
	assert.NoError(t, p.Get("/yourls-api.php?action=version&signature="+rig.AdminKey).Is(http.StatusOK, ""))
	// Another proxy may have made it already, so only the redirect is checked.
	p.Do("POST", Host, "/api/v1/links", fmt.Sprintf(`{"alias":"rest","url":%q}`, examplePage), "Authorization: Bearer "+rig.AdminKey)
	assert.NoError(t, p.Get("/rest").Is(http.StatusFound, examplePage))
}
