// Package rig runs the shortline binary as real processes on loopback, for tests and benchmarks.
package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shortline-dev/shortline/services/integration/ports"
)

// Patience only turns a hang into a failure.
const Patience = 90 * time.Second

// Root is the repository's folder.
var Root = sync.OnceValue(func() string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/shortline-dev/shortline").Output()
	if err != nil {
		panic(fmt.Errorf("find the repository: %w", err))
	}
	return strings.TrimSpace(string(dir))
})

// FreeAddr returns a loopback address that nothing listens on. It stays free while its server restarts.
func FreeAddr() string { return ports.Free() }

// Await polls until check passes, and after Patience returns its last error.
func Await(check func() error) error { return AwaitFor(Patience, check) }

// AwaitFor is Await with a patience of its own.
func AwaitFor(patience time.Duration, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Command runs the binary with dummy AWS credentials, and with no SHORTLINE_* setting of the caller's.
func Command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SHORTLINE_") || strings.HasPrefix(setting, "AWS_")
	}), "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true")
	DieWithParent(cmd)
	return cmd
}

// Process is a service that keeps its addresses and its log file over restarts. One goroutine controls it.
type Process struct {
	Name string
	// Argv may change between runs.
	Argv []string
	// Addr and Admin are its --listen and --admin-listen.
	Addr, Admin string
	LogFile     string
	// RepeatsAPI makes API and APIAs send a request again while it gets 503, as every client is told to.
	RepeatsAPI bool

	cmd    *exec.Cmd
	exited chan struct{}
}

// NewProcess does not start it. The log file goes in dir.
func NewProcess(dir, name string, argv ...string) *Process {
	return &Process{Name: name, Argv: argv, Addr: FreeAddr(), Admin: FreeAddr(), LogFile: filepath.Join(dir, name+".log")}
}

// URL is where the service answers.
func (p *Process) URL() string { return "http://" + p.Addr }

// PID is that of the latest run.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Start returns once the service is ready.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := Command(context.Background(), append(slices.Clone(p.Argv), "--listen", p.Addr, "--admin-listen", p.Admin)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // ProcessState has the result
		close(exited)
	}()
	err = Await(func() error {
		if !p.Running() {
			return nil
		}
		_, err := get(p.URL() + "/readyz")
		return err
	})
	if err != nil || !p.Running() {
		return fmt.Errorf("%s did not turn ready (%w):\n%s", p.Name, err, p.LogTail())
	}
	return nil
}

// Running is true from Start until the process has exited.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.exited != nil
	}
}

// Kill sends SIGKILL, and returns once the process is gone.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Process.Kill() // fails only if it has just exited
		<-p.exited
	}
}

// Stop sends SIGTERM. It is an error if the process then hangs, or exits with any status but 0.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stop %s: %w\n%s", p.Name, err, p.LogTail())
	}
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		_ = p.cmd.Process.Signal(syscall.SIGQUIT) // for the stacks
		<-p.exited
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s did not stop cleanly: %s\n%s", p.Name, p.cmd.ProcessState, p.LogTail())
	}
	return nil
}

// Pause freezes the process.
func (p *Process) Pause() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() error { return p.cmd.Process.Signal(syscall.SIGCONT) }

// LogTail is the end of what the process has printed.
func (p *Process) LogTail() string {
	log, _ := os.ReadFile(p.LogFile) // empty if it never ran
	return string(log[max(len(log)-4000, 0):])
}

// Metric returns the sum of the series that start with prefix, such as a name or `name{label="x"`.
func (p *Process) Metric(prefix string) (float64, error) {
	text, err := get("http://" + p.Admin + "/metrics")
	if err != nil {
		return 0, err
	}
	sum, err := 0.0, errors.New("no metric "+prefix)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			var value float64
			if value, err = strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64); err != nil {
				return 0, err
			}
			sum += value
		}
	}
	return sum, err
}

// LiveHeapMB collects the process's garbage, and returns what is left of its heap.
func (p *Process) LiveHeapMB() (float64, error) {
	if _, err := get("http://" + p.Admin + "/debug/pprof/heap?gc=1"); err != nil {
		return 0, err
	}
	bytes, err := p.Metric("go_memstats_heap_alloc_bytes ")
	return bytes / (1 << 20), err
}

func get(url string) (string, error) {
	answer := Do(http.MethodGet, url, nil, false)
	return string(answer.Body), answer.Is(http.StatusOK, "")
}
