// Package deploy_test checks what is in deployments/, compose.yaml and the release archives.
package deploy_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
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

func build(t *testing.T) string {
	binary, err := rig.Build(t.TempDir())
	require.NoError(t, err)
	return binary
}

func serve(t *testing.T, binary string) *rig.Process {
	p := rig.NewProcess(t.TempDir(), "serve", binary, "serve", "--data", t.TempDir(), "--publish-timeout=5s", "--lookup-timeout=5s")
	t.Cleanup(p.Kill)
	require.NoError(t, p.Start())
	return p
}
