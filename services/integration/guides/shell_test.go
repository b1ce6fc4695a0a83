//go:build unix

package guides_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// preamble notes any command that fails, without ending the shell as "set -e" would. Its last line waits for the test to
// close descriptor 3, and then kills the shell's process group. So no server outlives the test, even one that is killed.
const preamble = `
set -o pipefail -o errtrace -o nounset
trap 'step_status=$?' ERR
( { read -r -u 3 || kill -KILL 0; } & )
`

// shell is one Bash, which keeps its variables, its functions and its servers from step to step.
type shell struct {
	t        *testing.T
	dir      string
	input    io.Writer
	statuses *os.File
}

func startShell(t *testing.T, workDir string, env ...string) *shell {
	dir := t.TempDir()
	cmd := rig.Command(context.Background(), "bash", "--noprofile", "--norc")
	// With no proxy and a home of its own, curl reaches only the addresses that the guide names.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(setting string) bool { return strings.Contains(strings.ToLower(setting), "_proxy=") })
	cmd.Env = append(append(cmd.Env, "HOME="+dir, "TMPDIR="+dir), env...)
	cmd.Dir, cmd.SysProcAttr = workDir, &syscall.SysProcAttr{Setpgid: true}

	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	statuses, output, err := os.Pipe()
	require.NoError(t, err)
	defer output.Close()
	watched, lifeline, err := os.Pipe()
	require.NoError(t, err)
	defer watched.Close()
	cmd.Stdout, cmd.ExtraFiles = output, []*os.File{watched}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		defer statuses.Close()
		lifeline.Close()
		_ = cmd.Wait() // it was killed
		if t.Failed() {
			showLogs(t, dir)
		}
	})
	_, err = io.WriteString(input, preamble)
	require.NoError(t, err)
	return &shell{t, dir, input, statuses}
}

// run returns the standard output of commands, or an error if any of them failed. It fails the test if they hang.
func (s *shell) run(commands string, patience time.Duration) (string, error) {
	// A server keeps the output files of the step that started it, so each run has its own.
	dir, err := os.MkdirTemp(s.dir, "step")
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(dir, "sh"), []byte(commands), 0o600))
	_, err = fmt.Fprintf(s.input, "step_status=0; source '%[1]s/sh' </dev/null >'%[1]s/out' 2>'%[1]s/err'; echo $step_status\n", dir)
	require.NoError(s.t, err)
	require.NoError(s.t, s.statuses.SetReadDeadline(time.Now().Add(patience)))
	status, err := bufio.NewReader(s.statuses).ReadString('\n')
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // empty if the step never began
		return string(content)
	}
	require.NoError(s.t, err, "this step did not finish:\n%s\n%s", commands, read("err"))
	if status != "0\n" {
		return "", fmt.Errorf("a command failed with status %s%s%s", status, read("out"), read("err"))
	}
	return read("out"), nil
}

// showLogs shows what the guide's servers printed, in the folder that it made with mktemp.
func showLogs(t *testing.T, dir string) {
	logs, _ := filepath.Glob(filepath.Join(dir, "*", "*.log")) // the pattern is valid
	for _, log := range logs {
		content, _ := os.ReadFile(log) // there is nothing more to report
		t.Logf("%s:\n%s", filepath.Base(log), content[max(len(content)-4000, 0):])
	}
}
