package deploy_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/canonical"
	"github.com/shortline-dev/shortline/services/integration/rig"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

func TestCompose(t *testing.T) {
	t.Parallel()
	const image = "shortline-test/shortline"
	run(t, rig.Root(), nil, "docker", "build", "--quiet", "--force-rm", "--file", "deployments/Dockerfile", "--tag", image,
		"--build-arg", "GO_IMAGE="+warmGoImage(t), "--build-arg", "VERSION=test", ".")
	assert.Equal(t, "shortline test\n", run(t, "", nil, "docker", "run", "--rm", image, "version"))
	assert.Equal(t, "Set up. Partitions: 1. Code length: 11.\n", run(t, "", nil, "docker", "run", "--rm", image, "setup"), "/data is writable")
	assert.Equal(t, "65532:65532\n", run(t, "", nil, "docker", "inspect", "--format", "{{.Config.User}}", image))

	proxy := &rig.Process{Addr: rig.FreeAddr()}
	env := []string{
		"SHORTLINE_IMAGE=" + image, "SHORTLINE_PORT=" + strings.TrimPrefix(proxy.Addr, "127.0.0.1:"),
		"SHORTLINE_ADMIN_KEY=" + rig.AdminKey, "SHORTLINE_SHORTEN_RATE=0",
	}
	for _, name := range []string{"KAFKA", "DYNAMODB", "PROXY"} {
		env = append(env, "SHORTLINE_"+name+"_IMAGE="+os.Getenv("SHORTLINE_TEST_"+name+"_IMAGE"))
	}
	program := append(composeProgram(), "--project-name", "shortline-test-"+strings.ToLower(rand.Text()[:6]))
	compose := func(args ...string) string { return run(t, rig.Root(), env, slices.Concat(program, args)...) }
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(compose("logs", "--tail", "20"))
		}
		compose("down", "--volumes", "--timeout", "0")
	})
	up := func() {
		compose("up", "--no-build", "--wait", "--wait-timeout", "180")
		requireNoRestarts(t, strings.Fields(compose("ps", "--all", "--quiet")))
	}

	up()
	links := shortenThrough(t, proxy)
	require.NoError(t, rig.Await(func() error {
		links["THROUGH"] = "https://example.com/named"
		if answer := proxy.API("POST", "/links", map[string]string{"url": links["THROUGH"], "alias": "through"}); answer.Code() == "" {
			return answer.Is(http.StatusCreated, "")
		}
		return nil
	}))
	followAll := func() {
		for code, location := range links {
			for range 2 { // one for each edge
				require.NoError(t, rig.Await(func() error { return proxy.Click(code).Is(http.StatusFound, location) }))
			}
		}
	}
	followAll()
	for _, path := range []string{"/", "/manage", "/manage/main.js", "/qr/through.svg", "/through+", "/openapi.yaml"} {
		assert.Equal(t, http.StatusOK, rig.Do("GET", proxy.URL()+path, nil, false).Status, path)
	}

	compose("down")
	up()
	followAll()
}

func composeProgram() []string {
	if _, err := exec.LookPath("docker-compose"); err == nil {
		return []string{"docker-compose"}
	}
	return []string{"docker", "compose"}
}

// requireNoRestarts fails if a container died and was started again, which Compose may or may not notice.
func requireNoRestarts(t *testing.T, containers []string) {
	require.NotEmpty(t, containers)
	const nameIfRestarted = "{{if .RestartCount}}{{.Name}}{{end}}"
	restarted := run(t, "", nil, append([]string{"docker", "inspect", "--format", nameIfRestarted}, containers...)...)
	require.Empty(t, strings.Fields(restarted), "these containers came up only after a restart")
}

// shortenThrough returns each new link's Location, by code.
func shortenThrough(t *testing.T, proxy *rig.Process) map[string]string {
	type urlCase struct{ Input, Location string }
	var cases []urlCase
	require.NoError(t, json.Unmarshal([]byte(read(t, "schemas/url-cases.json")), &cases))
	longest := "https://example.com/" + strings.Repeat("x", canonical.MaxLength-len("https://example.com/"))
	cases = append(cases, urlCase{longest, longest}, urlCase{"https://example.com/../../../100%/a", "https://example.com/100%/a"})
	links := map[string]string{}
	for _, c := range cases {
		sends := []func() rig.Answer{func() rig.Answer { return proxy.Shorten(c.Input) }}
		if !strings.Contains(c.Input, " ") && c.Input != longest {
			sends = append(sends, func() rig.Answer {
				answer := dt.Server{T: t, Addr: proxy.Addr}.Get("/shorten/" + c.Input)
				return rig.Answer{Status: answer.Status, Body: []byte(answer.Body)}
			})
		}
		for _, send := range sends {
			var answer rig.Answer
			require.NoError(t, rig.Await(func() error { // a broker that has just started is slow
				if answer = send(); answer.Status == http.StatusServiceUnavailable {
					return answer.Is(http.StatusOK, "")
				}
				return nil
			}))
			var made struct{ URL, Detail string }
			require.NoError(t, json.Unmarshal(answer.Body, &made), "%.100s: %d %s", c.Input, answer.Status, answer.Body)
			if assert.Equal(t, c.Location, made.URL, made.Detail) && c.Location != "" {
				links[answer.Code()] = c.Location
			}
		}
	}
	return links
}
