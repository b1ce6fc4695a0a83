//go:build unix

// Package guides_test runs the commands of docs/guides as a reader would, and checks the output that the guides show.
// It changes only their ports and their count of links.
package guides_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// The default fills several batches of an import, and several pages of the event feed.
var linkCount = flag.Int("links", 2500, "how many links to make where a guide makes a million")

// step is a block of commands, and what it must print to standard output.
type step struct {
	commands, output string
	// repeat is set if the commands may be run again until their output is right.
	repeat bool
}

var fencedBlock = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")

// stepsOf refuses a block of an unknown kind, so that a slip in its label can't leave it untested.
func stepsOf(t *testing.T, guide string) (steps []step) {
	for _, block := range fencedBlock.FindAllStringSubmatch(guide, -1) {
		switch label, content := block[1], block[2]; label {
		case "sh", "sh repeat":
			steps = append(steps, step{commands: content, repeat: label == "sh repeat"})
		case "text":
			require.True(t, len(steps) > 0 && steps[len(steps)-1].output == "", "no commands print this:\n%s", content)
			steps[len(steps)-1].output = content
		default:
			require.Equal(t, "sh untested", label)
		}
	}
	require.NotEmpty(t, steps)
	return steps
}

// check lets an ellipsis in the guide stand for any text within a line.
func (s step) check(printed string) error {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(s.output), "…", ".+")
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(printed) {
		return fmt.Errorf("the guide shows:\n%s\nbut the commands printed:\n%s", s.output, printed)
	}
	return nil
}

func TestGuides(t *testing.T) {
	binary, err := rig.Build(t.TempDir())
	require.NoError(t, err)
	guides, err := filepath.Glob(filepath.Join(rig.Root(), "docs", "guides", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, guides)
	for _, guide := range guides {
		t.Run(filepath.Base(guide), func(t *testing.T) {
			t.Parallel()
			follow(t, guide, binary)
		})
	}
}

func follow(t *testing.T, guide, binary string) {
	server := rig.FreeAddr()
	changes := strings.NewReplacer("8080", portOf(server), "8081", portOf(rig.FreeAddr()), "8443", portOf(rig.FreeAddr()),
		"1000000", strconv.Itoa(*linkCount))
	read := func(path string) string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return changes.Replace(string(content))
	}

	// This stands for a clone in which "make build" has been run.
	clone := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(clone, "bin"), 0o700))
	require.NoError(t, os.Symlink(binary, filepath.Join(clone, "bin", "shortline")))
	require.NoError(t, os.Mkdir(filepath.Join(clone, "deployments"), 0o700))
	caddyfile := filepath.Join("deployments", "Caddyfile")
	require.NoError(t, os.WriteFile(filepath.Join(clone, caddyfile), []byte(read(filepath.Join(rig.Root(), caddyfile))), 0o600))

	// The first two move the program's default address. The timeouts keep a slow machine from causing a 503.
	sh := startShell(t, clone, "SHORTLINE_LISTEN="+server, "SHORTLINE_SERVER=http://"+server,
		"SHORTLINE_PUBLISH_TIMEOUT=30s", "SHORTLINE_LOOKUP_TIMEOUT=30s")
	patience := rig.Patience + time.Duration(*linkCount)*2*time.Millisecond
	for _, s := range stepsOf(t, read(guide)) {
		try := func() error {
			printed, err := sh.run(s.commands, patience)
			if err != nil {
				return err
			}
			return s.check(printed)
		}
		began, err := time.Now(), try()
		if err != nil && s.repeat {
			err = rig.AwaitFor(patience, try)
		}
		require.NoError(t, err, "in this step:\n%s", s.commands)
		firstLine, _, _ := strings.Cut(s.commands, "\n")
		t.Logf("%5.1f s  %.80s", time.Since(began).Seconds(), firstLine)
	}
}

func portOf(addr string) string {
	_, port, _ := strings.Cut(addr, ":")
	return port
}
