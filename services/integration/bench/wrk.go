package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

const (
	connections   = 64
	checkInterval = 20 * time.Millisecond
)

// server is a process under test.
type server struct {
	url string
	pid int
}

func serverOf(p *rig.Process) server { return server{p.URL(), p.PID()} }

func (s server) usage() (cpu time.Duration, memoryMB float64, err error) {
	process, err := procfs.NewProc(s.pid)
	if err != nil {
		return 0, 0, err
	}
	stat, err := process.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), float64(stat.ResidentMemory()) / (1 << 20), err
}

type wrkResult struct{ Requests, Micros, Refused, Broken, P50, P99 int64 }

func (b *bench) wrk(url string, conns int, args ...string) (result wrkResult, err error) {
	script := filepath.Join(rig.Root(), "services", "integration", "bench", "load.lua")
	out, err := rig.Command(b.ctx, slices.Concat([]string{
		"taskset", "-c", "1", "wrk", "-t1", "-c" + strconv.Itoa(conns), fmt.Sprintf("-d%.0fs", b.length.Seconds()), "-s", script, url, "--",
	}, args)...).CombinedOutput()
	if _, line, found := bytes.Cut(out, []byte("RESULT ")); err == nil && found {
		return result, json.Unmarshal(line, &result)
	}
	return result, fmt.Errorf("wrk: %w\n%s", err, out)
}

// measure fails on any error status. wrk would slow down if it read the answers, so check reads some meanwhile.
func (b *bench) measure(s server, conns int, check func() error, args ...string) (sample, error) {
	before, _, err := s.usage()
	if err != nil {
		return sample{}, err
	}
	loading, stop := context.WithCancel(b.ctx)
	var checks errgroup.Group
	checks.Go(func() (err error) {
		for err == nil && loading.Err() == nil {
			err = check()
			time.Sleep(checkInterval)
		}
		return err
	})
	result, err := b.wrk(s.url, conns, args...)
	stop()
	after, memory, usageErr := s.usage()
	if err := errors.Join(err, checks.Wait(), usageErr); err != nil {
		return sample{}, err
	}
	if result.Requests == 0 || result.Refused+result.Broken > 0 {
		return sample{}, fmt.Errorf("of %d requests, %d were refused and %d broke", result.Requests, result.Refused, result.Broken)
	}
	return sample{
		perSecond: float64(result.Requests) / float64(result.Micros) * 1e6, cpu: (after - before) / time.Duration(result.Requests),
		p50: time.Duration(result.P50) * time.Microsecond, p99: time.Duration(result.P99) * time.Microsecond, memoryMB: memory,
		requests: result.Requests,
	}, nil
}

// startNginx serves links from a static map, as one process on the first core.
func (b *bench) startNginx(links linkSet) (s server, stop func(), err error) {
	addr := rig.FreeAddr()
	config := []byte("daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n" +
		"http { access_log off; keepalive_requests 1000000000; map_hash_max_size 262144; map_hash_bucket_size 128;\n" +
		"client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\nmap $uri $to {\n")
	for i, code := range links.codes {
		config = fmt.Appendf(config, "/%s %q;\n", code, links.url(i))
	}
	config = fmt.Appendf(config, "}\nserver { listen %s; if ($to) { return 302 $to; } return 404; } }\n", addr)
	if err := os.WriteFile(filepath.Join(b.dir, "nginx.conf"), config, 0o600); err != nil {
		return server{}, nil, err
	}
	ctx, cancel := context.WithCancel(b.ctx)
	cmd := rig.Command(ctx, "taskset", "-c", "0", "nginx", "-p", b.dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = os.Stderr
	stop = func() {
		cancel()
		_ = cmd.Wait() // it was killed
	}
	if err = cmd.Start(); err == nil {
		s = server{"http://" + addr, cmd.Process.Pid}
		err = rig.Await(links.checker(s))
	}
	if err != nil {
		stop()
	}
	return s, stop, err
}
