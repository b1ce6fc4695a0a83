package canonical_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/canonical"
)

func TestSharedCases(t *testing.T) {
	data, err := os.ReadFile("../../schemas/url-cases.json")
	require.NoError(t, err)
	var cases []struct {
		Kind, Input, Location string
		Refuse                bool
	}
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Kind, func(t *testing.T) {
			got, err := canonical.URL(c.Input)
			if c.Refuse {
				require.ErrorIs(t, err, canonical.ErrRefused)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.Location, got)
		})
	}
}

func TestAccepted(t *testing.T) {
	for _, c := range []struct{ input, want string }{
		// No scheme.
		{"Example.com", "https://example.com/"},
		{"example.com.", "https://example.com./"},
		{"example.com:443", "https://example.com/"},
		{"example.com:80?a", "https://example.com:80/?a"},
		{"www.example.com?x=a:b", "https://www.example.com/?x=a:b"},
		{"example.com#a@b", "https://example.com/#a@b"},
		{"example.com/@me/a b", "https://example.com/@me/a%20b"},
		{"http.example.com:81", "https://http.example.com:81/"},
		{"my_team.example.com:81", "https://my_team.example.com:81/"},
		{"//example.com", "https://example.com/"},
		{"192.0.2.1:8080/a", "https://192.0.2.1:8080/a"},
		{"[2001:DB8::1]:8080/a", "https://[2001:db8::1]:8080/a"},
		{"Bücher.example:8080/neu", "https://xn--bcher-kva.example:8080/neu"},
		{"пример.рф", "https://xn--e1afmkfd.xn--p1ai/"},
		// What copying and pasting adds.
		{"\ufeff\u00a0https://example.com/a\u200b\u3000\u2060\r\n", "https://example.com/a"},
		{"\u202a\u200eexample.com\u00a0", "https://example.com/"},
		{"https://example.com/a\u00a0b\u200e", "https://example.com/a%C2%A0b%E2%80%8E"},
		{"ht\ttps://example.com/a\r\nb", "https://example.com/ab"},
		// With a scheme, any valid host will do.
		{"http://localhost:3000", "http://localhost:3000/"},
		{"http:example.com", "http://example.com/"},
		{"https://:@example.com:", "https://example.com/"},
		{"https://my_team.bücher.example", "https://my_team.xn--bcher-kva.example/"},
		{"https://my_team.xn--bcher-kva.example", "https://my_team.xn--bcher-kva.example/"},
		{"https://-a-.r3---b.example", "https://-a-.r3---b.example/"},
		{"https://example.com/a/.b/../c", "https://example.com/a/c"},
		{"https://example.com/a ?b #", "https://example.com/a%20?b%20#"},
	} {
		got, err := canonical.URL(c.input)
		require.NoError(t, err, "%q", c.input)
		assert.Equal(t, c.want, got, "%q", c.input)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for cause, inputs := range map[string][]string{
		"is empty":        {"", " \n", "\ufeff\u200b"},
		"not valid UTF-8": {"https://example.com/k\xf6ln", "https://example.com/\xed\xa0\x80", "\xff"},
		"Only http and https": {
			"mailto:a@b.c", "htps://x.com", "JavaScript:alert(1)", "java\nscript:alert(1)", "data:text/html,a",
			"com.example.app://open", "com.example.app:/open", `C:\a.txt`, "view-source:https://example.com",
			"tel:+15550100", "user:hunter2@example.com",
		},
		"must start with http://": {
			"hello", "hello.", "localhost:3000", "tel:123", "//localhost/a", "12345", "3.14", "1.2.3", ".gitignore",
			"wait...what", "(example.com)", "example.com,", "<https://example.com>", "你好。世界", "://example.com",
			"https%3A%2F%2Fexample.com", strings.Repeat("a", 1000),
		},
		"lacks the colon": {"http//x.com", "HTTPS/x.com"},
		"has no host":     {"/a/b", "/example.com", "../a", "?a=b.c", `\\example.com\a`, "https://", "http://:80/", "http:?a"},
		"not a URL":       {"see example.com/a", "example.com is down", "Hello.\nWorld"},
		"email address":   {"user@example.com", "@me.example.com", "first.last:hunter2@example.com"},
		"user name or password": {
			"https://user@example.com", "https://:hunter2@example.com", `http:\\example.com:hunter2@example.org`,
		},
		"port must be": {"https://example.com:65536", "https://example.com:-1", "example.com:http/a", "http://a:80 /"},
		"not a valid domain name": {
			"https://exa mple.com", "https://a%2Fb.com", "https://a%ff.com", "https://a%.com", "https://\u00ad/",
			"https://a／b.com", "https://xn--a.com", "https://xn--ü-.com", "https://ｘn--ü-.com", "https://aℵ.com",
			"http://256.0.0.1", "http://1.2.3.-4", "http://+1", "http://[::1", "http://[[::1]]", "http://[::1]a",
			"http://[1:2]", "https://" + strings.Repeat("<", 1000),
		},
		"over 128 segments": {"https://example.com" + strings.Repeat("/a", 128) + "/..", "a.b" + strings.Repeat(`\%2E`, 129)},
		"too long":          {"https://" + strings.Repeat("a", 254) + "/", "https://a.com:" + strings.Repeat("0", 1024)},
	} {
		for _, input := range inputs {
			got, err := canonical.URL(input)
			require.ErrorIs(t, err, canonical.ErrRefused, "%q", input)
			assert.Empty(t, got)
			assert.Contains(t, err.Error(), cause, "%q", input)
			assert.Regexp(t, `^[A-Z][[:print:]\pL\pP]{10,200}\.$`, err.Error())
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestLengthLimitCountsCanonicalBytes(t *testing.T) {
	const origin = "https://example.com/"
	longest := origin + strings.Repeat("a", canonical.MaxLength-len(origin))
	for _, input := range []string{longest, " " + longest + " ", strings.TrimPrefix(longest, "https://")} {
		got, err := canonical.URL(input)
		require.NoError(t, err)
		assert.Equal(t, longest, got)
	}
	for _, input := range []string{
		longest + "a",
		origin + strings.Repeat("é", canonical.MaxLength/6),
		origin + "?" + longest,
		origin + strings.Repeat(" ", 2*canonical.MaxLength),
	} {
		_, err := canonical.URL(input)
		require.ErrorIs(t, err, canonical.ErrRefused)
		assert.Contains(t, err.Error(), "32768 bytes")
	}
}
