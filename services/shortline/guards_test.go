package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

const (
	secretURL = "https://example.com/the-secret"
	asForm    = "Content-Type: application/x-www-form-urlencoded"
)

// quickHash is as an import would bring it, and quick to check even under the race detector.
func quickHash(t *testing.T, password string) string {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	require.NoError(t, err)
	return string(hash)
}

// assertHidden asks for a link in every way but a visit.
func (s server) assertHidden(code string) {
	s.t.Helper()
	for _, request := range [][]string{
		{"HEAD", "/" + code, desktop}, {"GET", "/" + code + "+", desktop}, {"GET", "/follow/" + code, desktop, "Accept: application/json"},
		{"GET", "/" + code + "+", desktop, "Accept: application/json"}, {"GET", "/qr/" + code + ".svg"}, {"GET", "/" + code},
		{"GET", "/" + code, "User-Agent: WhatsApp/2.23.20.0 A"}, {"GET", "/follow/" + code, "User-Agent: Slackbot-LinkExpanding 1.0"},
		{"GET", "/" + code, desktop, "Sec-Purpose: prefetch;prerender"}, {"GET", "/" + code, desktop, "Purpose: prefetch"}, {"POST", "/" + code, desktop},
	} {
		answer := s.do(request[0], request[1], "", request[2:]...)
		assert.NotContains(s.t, fmt.Sprint(answer), "the-secret", request)
		if !strings.HasPrefix(request[1], "/qr/") {
			assert.Equal(s.t, "no-store", answer.Header.Get("Cache-Control"), request)
		}
	}
}

func TestAPassword(t *testing.T) {
	onBothBackends(t, func(t *testing.T, s server) {
		const fields = `"alias":"p","url":"` + secretURL + `","forward_query":true,"password":`
		made := s.create(fields + `"sésame"`)
		assert.Equal(t, true, made.Field("has_password"))
		s.api(adminKey, 200, "POST", "/links", `{`+fields+`"sésame"}`)
		s.api(adminKey, 409, "POST", "/links", `{`+fields+`null}`)
		edited := s.api(adminKey, 200, "PATCH", "/links/p", `{"title":"A title"}`)
		assert.Equal(t, true, edited.Field("has_password"), "an edit of the title keeps it")
		for _, answer := range []dt.Answer{made, edited, s.api(adminKey, 200, "GET", "/links/p", "")} {
			assert.NotRegexp(t, `sésame|\$2a\$|"password`, answer.Body)
		}
		s.assertHidden("p")
		asked := s.do("GET", "/p", "", desktop)
		assert.Equal(t, 403, asked.Status)
		assert.Contains(t, asked.Body, `name="password"`)
		assert.NotContains(t, asked.Header.Get("Content-Security-Policy"), "form-action", "a browser would refuse the redirect")
		for body, contentType := range map[string]string{
			"password=s%C3%A9same": asForm, "password=se%CC%81same": asForm, `{"password":"sésame"}`: "Content-Type: application/json",
			"--b\r\nContent-Disposition: form-data; name=password\r\n\r\nsésame\r\n--b--\r\n": "Content-Type: multipart/form-data; boundary=b",
		} {
			opened := s.do("POST", "/P?x=1", body, contentType)
			assert.Equal(t, []any{303, secretURL + "?x=1", "no-store"}, []any{opened.Status, outcome(opened), opened.Header.Get("Cache-Control")}, body)
		}
		assert.Equal(t, 403, s.do("POST", "/p?password=s%C3%A9same", "visit=1", asForm).Status)

		var exported struct{ Links []map[string]any }
		require.NoError(t, json.Unmarshal([]byte(s.api(adminKey, 200, "GET", "/export", "").Body), &exported))
		assert.Regexp(t, `^\$2a\$10\$`, exported.Links[0]["password_hash"])
		s.api(adminKey, 200, "PATCH", "/links/p", `{"password":null}`)
		s.awaitShowing("p", secretURL)
	}, "--redirect-status=308", "--redirect-max-age=1h")
}

func TestGuessesAreLimitedByClientAndByLink(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", append(embeddedFlags(t), "--trusted-proxies=127.0.0.1")...)
	for _, alias := range []string{"a", "b"} {
		s.create(`"alias":%q,"url":%q,"password_hash":%q`, alias, secretURL, quickHash(t, "right"))
	}
	guess := func(code string, client int, password string) int {
		return s.do("POST", "/"+code, "password="+password, asForm, fmt.Sprint("X-Forwarded-For: 2001:db8:", client, "::1")).Status
	}
	for range 30 {
		require.Equal(t, 303, guess("a", 1, "right"), "a right password costs nothing")
	}
	dt.Await(t, "the client's limit", func() bool { return guess("a", 1, "wrong") == 429 })
	assert.Equal(t, []int{429, 429, 303}, []int{guess("a", 1, "right"), guess("b", 1, "right"), guess("a", 2, "right")})
	client := 10
	dt.Await(t, "the link's limit", func() bool { client++; return guess("a", client, "wrong") == 429 })
	assert.Equal(t, 303, guess("b", client, "right"))
}

func TestAStartAndLimitedVisits(t *testing.T) {
	onBothBackends(t, func(t *testing.T, s server) {
		s.create(`"alias":"soon","url":%q,"starts_at":"2100-03-04T05:06:07+01:00"`, secretURL)
		s.assertHidden("soon")
		early := s.do("GET", "/soon", "", desktop)
		assert.Equal(t, 403, early.Status)
		assert.Contains(t, early.Body, "4 March 2100 at 04:06:07 UTC")
		assert.Equal(t, 200, s.do("GET", "/qr/soon.svg", "").Status, "a poster is printed before the start")
		s.api(adminKey, 200, "PATCH", "/links/soon", `{"starts_at":"2001-01-01T00:00:00Z"}`)
		s.awaitShowing("soon", secretURL)

		visit := func(code string) any { return outcome(s.do("GET", "/"+code, "", desktop)) }
		code := s.api(adminKey, 200, "POST", "/links", `{"external_id":"1","url":"`+secretURL+`","max_visits":2}`).Text("code")
		s.assertHidden(code)
		assert.Equal(t, secretURL, outcome(s.do("POST", "/"+code, "visit=1", asForm)), "a person who was taken for a bot presses the button")
		assert.Equal(t, []any{secretURL, 410, 410}, []any{visit(code), visit(code), s.shows(code)})
		assert.Equal(t, 2.0, s.api(adminKey, 200, "GET", "/links/"+code, "").Field("visits"))
		s.api(adminKey, 200, "PATCH", "/links/"+code, `{"max_visits":3,"expired_url":"example.com/next"}`)
		s.awaitShowing(code, 200)
		assert.Equal(t, []any{secretURL, "https://example.com/next"}, []any{visit(code), visit(code)})

		s.create(`"alias":"both","url":%q,"max_visits":5,"visits":4,"password_hash":%q`, secretURL, quickHash(t, "right"))
		s.assertHidden("both")
		open := func(password string) any { return outcome(s.do("POST", "/both", "password="+password, asForm)) }
		assert.Equal(t, []any{403, 403, secretURL, 410, 410}, []any{visit("both"), open("wrong"), open("right"), open("right"), visit("both")})
	}, "--redirect-max-age=1h")
}
