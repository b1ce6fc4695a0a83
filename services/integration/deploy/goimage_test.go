package deploy_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// warmGoImage returns the Go image with this machine's compiled packages in its build cache, which spares the build of
// our image a minute. Go uses an entry only if the source, the compiler and the flags are the same, so the result is too.
func warmGoImage(t *testing.T) string {
	const image = "shortline-test/golang-warm"
	exports := run(t, rig.Root(), []string{"GOWORK=off", "CGO_ENABLED=0"}, "go", "list", "-trimpath", "-deps", "-export", "-f", "{{.Export}}", "./services/shortline")
	cache, dir := strings.TrimSpace(run(t, "", nil, "go", "env", "GOCACHE")), t.TempDir()
	files := cacheEntries(t, cache, strings.Fields(exports))
	run(t, cache, nil, append([]string{"tar", "-cf", filepath.Join(dir, "cache.tar")}, files...)...)
	recipe := "FROM golang:1.26\n"
	// A stand-in has the modules. One from before a change of go.mod should fail at once, and not wait for a network.
	if standIn := os.Getenv("SHORTLINE_TEST_GO_IMAGE"); standIn != "" {
		recipe = "FROM " + standIn + "\nENV GOPROXY=off\n"
	}
	recipe += "ENV GOCACHE=/cache\nADD cache.tar /cache\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(recipe), 0o600))
	run(t, dir, nil, "docker", "build", "--quiet", "--force-rm", "--tag", image, ".")
	return image
}

// cacheEntries returns these outputs, whose names end in -d, and the small files ending in -a by which Go finds them.
func cacheEntries(t *testing.T, cache string, outputs []string) (relative []string) {
	wanted := map[string]bool{}
	for _, output := range outputs {
		wanted[strings.TrimSuffix(filepath.Base(output), "-d")] = true
	}
	actions, err := filepath.Glob(filepath.Join(cache, "*", "*-a"))
	require.NoError(t, err)
	for _, action := range actions {
		content, _ := os.ReadFile(action) // another build may be writing it
		if fields := bytes.Fields(content); len(fields) > 2 && wanted[string(fields[2])] {
			outputs = append(outputs, action)
		}
	}
	for _, file := range outputs {
		relative = append(relative, strings.TrimPrefix(file, cache+"/"))
	}
	return relative
}
