package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

func doesItsMainJob(t *testing.T, binary string) {
	p := serve(t, binary)
	require.NoError(t, p.Click(p.Shorten("example.com/a").Code()).Is(http.StatusFound, "https://example.com/a"))
	assert.Equal(t, http.StatusOK, rig.Do("GET", p.URL()+"/manage/main.js", nil, false).Status)
	run(t, "", nil, binary, "ready", "--listen", p.Addr)
	require.NoError(t, p.Stop())
}

func TestTheArchive(t *testing.T) {
	t.Parallel()
	dir, name := t.TempDir(), fmt.Sprintf("shortline_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	run(t, rig.Root(), []string{"DIST=" + dir}, "make", "dist", "VERSION=1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	archive, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name), run(t, dir, nil, "cat", "checksums.txt"))
	run(t, dir, nil, "tar", "-xzf", name)
	binary := filepath.Join(dir, "shortline")
	assert.Equal(t, "shortline 1.2.3\n", run(t, dir, nil, binary, "version"))
	doesItsMainJob(t, binary)
	assert.FileExists(t, filepath.Join(dir, "Caddyfile"))

	if runtime.GOOS == "linux" {
		unit := strings.ReplaceAll(run(t, dir, nil, "cat", "shortline.service"), "/usr/local/bin/shortline", binary)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "shortline.service"), []byte(unit), 0o600))
		assert.NotContains(t, run(t, dir, nil, "sh", "-c", "systemd-analyze verify ./shortline.service 2>&1"), "shortline.service:")
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	repo, bin := t.TempDir(), t.TempDir()
	run(t, rig.Root(), nil, "cp", "-R", "go.mod", "go.sum", "go.work", "pkg", "schemas", "services", repo)
	run(t, repo, nil, "sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test")
	commit := strings.TrimSpace(run(t, repo, nil, "git", "rev-parse", "HEAD"))
	run(t, bin, []string{
		"GOWORK=off", "GOBIN=" + bin, "GOPRIVATE=github.com/shortline-dev", "GONOPROXY=github.com/shortline-dev", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/shortline-dev/shortline",
	}, "go", "install", "github.com/shortline-dev/shortline/services/shortline@"+commit)
	binary := filepath.Join(bin, "shortline")
	assert.Contains(t, run(t, bin, nil, binary, "version"), commit[:12])
	doesItsMainJob(t, binary)
}
