// Package deploy_test checks what is in deployments/, compose.yaml and the release archives.
package deploy_test

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

func inRepo(path string) string { return filepath.Join(rig.Root(), path) }

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(inRepo(path))
	require.NoError(t, err)
	return string(content)
}

// run runs a program in dir, with more settings in its environment, and returns its standard output.
func run(t *testing.T, dir string, env []string, argv ...string) string {
	t.Helper()
	cmd := rig.Command(context.Background(), argv...) // it may run in a clean-up
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(cmd.Env, env...), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%q\n%s%s", argv, out, &stderr)
	return string(out)
}

// buildDir lasts as long as the tests, which share one binary.
var (
	buildDir string
	built    = sync.OnceValues(func() (string, error) { return rig.Build(buildDir) })
)

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "shortline-deploy"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

func build(t *testing.T) string {
	binary, err := built()
	require.NoError(t, err)
	return binary
}

func serve(t *testing.T, binary string, flags ...string) *rig.Process {
	argv := []string{binary, "serve", "--data", t.TempDir(), "--publish-timeout=5s", "--lookup-timeout=5s"}
	p := rig.NewProcess(t.TempDir(), "serve", append(argv, flags...)...)
	t.Cleanup(p.Kill)
	require.NoError(t, p.Start())
	return p
}
