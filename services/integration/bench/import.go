package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// importing has the last release and this one each import a file like Shlink's into a new data folder, on both cores.
func (b *bench) importing() error {
	released, err := b.released()
	if err != nil {
		return err
	}
	content := []byte("createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n")
	oldest := time.Date(2022, time.January, 1, 0, 0, 0, 0, time.UTC)
	for i := range *rows {
		url := fmt.Sprint(urlPrefix, i)
		content = fmt.Appendf(content, "%s,,%s,https://s.example.net/%[2]s,%s,Article %d,news|t%d,%d\n",
			oldest.Add(time.Duration(i)*time.Minute).Format(time.RFC3339), codes.Code(url)[:8], url, i, i%50, i%300)
	}
	file := filepath.Join(b.dir, "links.csv")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		return err
	}
	var base, commandBase *row
	var contenders []contender
	for _, side := range []struct{ name, binary string }{{"version 2", released}, {"this version", b.binary}} {
		base = b.results.add(fmt.Sprintf("an import of %d rows, the server of %s", *rows, side.name), base)
		command := b.results.add("its command", commandBase)
		commandBase = command
		contenders = append(contenders, contender{base, func() (sample, error) {
			ofServer, ofCommand, err := b.importWith(side.binary, file)
			command.samples = append(command.samples, ofCommand)
			return ofServer, err
		}})
	}
	return sampleInTurn(*rounds, contenders...) // each run has new processes, so none needs warming up
}

func (b *bench) importWith(binary, file string) (ofServer, ofCommand sample, err error) {
	data, err := os.MkdirTemp(b.dir, "import")
	if err != nil {
		return ofServer, ofCommand, err
	}
	defer os.RemoveAll(data)
	server := rig.NewProcess(data, "serve", binary, "serve", "--data", data, "--admin-key", rig.AdminKey, "--base-url=https://s.example.net")
	defer server.Kill()
	if err := server.Start(); err != nil {
		return ofServer, ofCommand, err
	}
	var out bytes.Buffer
	command := rig.Command(b.ctx, binary, "import", file, "--server", server.URL(), "--key", rig.AdminKey)
	command.Stdout, command.Stderr = &out, &out
	start := time.Now()
	if err := command.Start(); err != nil {
		return ofServer, ofCommand, err
	}
	commandMB := 0
	for mb, alive := 0, true; alive; mb, alive = rig.PeakMB(command.Process.Pid) {
		commandMB = mb
		time.Sleep(checkInterval)
	}
	err = command.Wait()
	perSecond := float64(*rows) / time.Since(start).Seconds()
	if !bytes.Contains(out.Bytes(), fmt.Appendf(nil, "Imported: %d.", *rows)) || err != nil {
		return ofServer, ofCommand, errors.Join(err, fmt.Errorf("not all rows were imported:\n%s", &out))
	}
	commandCPU := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	serverCPU, serverMB, err := serverOf(server).usage()
	ofServer = sample{perSecond: perSecond, cpu: serverCPU / time.Duration(*rows), memoryMB: serverMB}
	ofCommand = sample{perSecond: perSecond, cpu: commandCPU / time.Duration(*rows), memoryMB: float64(commandMB)}
	if err == nil && binary == b.binary {
		err = b.awaitSearch(server)
	}
	return ofServer, ofCommand, err
}

// awaitSearch notes the work that an import has left for later, which its figures don't show.
func (b *bench) awaitSearch(server *rig.Process) error {
	start := time.Now()
	err := rig.AwaitFor(10*time.Minute, func() error {
		answer := server.API("GET", "/links?tag=news&limit=1", nil)
		var page struct{ Total int }
		if err := cmp.Or(answer.Is(http.StatusOK, ""), json.Unmarshal(answer.Body, &page)); err != nil || page.Total == *rows {
			return err
		}
		return fmt.Errorf("a search finds %d of %d links", page.Total, *rows)
	})
	b.results.note("A search found all the links %.0f s after their import.", time.Since(start).Seconds())
	return err
}
