// Package pipeline_test runs the binary, as separate processes, on a real Kafka broker and a DynamoDB API server.
package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

const clients = 32

var (
	binary   string
	broker   *backends.Kafka
	dynamoDB *backends.DynamoDB
)

func TestMain(m *testing.M) {
	status, err := runWithBackends(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

// onDynoxide is true in the second of the two runs that "make test-integration" makes.
var onDynoxide = os.Getenv("SHORTLINE_TEST_TABLE") == "dynoxide"

func startTable(ctx context.Context) (*backends.DynamoDB, error) {
	if onDynoxide {
		return backends.StartDynoxide(ctx)
	}
	return backends.StartDynamoDB(ctx)
}

func runWithBackends(m *testing.M) (status int, err error) {
	dir, err := os.MkdirTemp("", "shortline-pipeline")
	if err != nil {
		return 0, err
	}
	defer func() {
		if broker != nil {
			err = errors.Join(err, broker.Close())
		}
		if dynamoDB != nil {
			err = errors.Join(err, dynamoDB.Close())
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}()
	var starting errgroup.Group
	starting.Go(func() (err error) { binary, err = rig.Build(dir); return err })
	starting.Go(func() (err error) { dynamoDB, err = startTable(context.Background()); return err })
	starting.Go(func() (err error) {
		broker, err = backends.StartKafka(context.Background(), brokerOptions())
		return err
	})
	if err := starting.Wait(); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func deploy(t *testing.T) *rig.Deployment {
	d, err := rig.NewDeployment(binary, t.TempDir(), broker.Addrs, dynamoDB.Endpoint(), 4)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	// A new broker takes a moment to have group offsets, and until then a new link gets 503.
	require.NoError(t, d.AwaitWriter())
	return d
}

// start gives the edges time limits that a busy machine can't reach: these tests are of answers, not of speed.
func start(t *testing.T, d *rig.Deployment, service string, flags ...string) *rig.Process {
	patient := map[string][]string{"shorten": {"--publish-timeout=5s"}, "follow": {"--lookup-timeout=5s"}}
	p := d.Add(service, append(patient[service], flags...)...)
	t.Cleanup(p.Kill)
	require.NoError(t, p.Start())
	return p
}

// withoutKafka is d for a service that can reach no broker. A second --kafka-brokers would only add to the first.
func withoutKafka(d *rig.Deployment) *rig.Deployment {
	flags := slices.Clone(d.Flags)
	flags[slices.Index(flags, "--kafka-brokers")+1] = rig.FreeAddr()
	return &rig.Deployment{Binary: d.Binary, Dir: d.Dir, Flags: flags}
}

func serveEmbedded(t *testing.T) *rig.Process {
	argv := []string{binary, "serve", "--data", t.TempDir(), "--secret", rig.Secret, "--publish-timeout=5s", "--lookup-timeout=5s"}
	p := rig.NewProcess(t.TempDir(), "serve", append(argv, rig.Unlimited("serve")...)...)
	t.Cleanup(p.Kill)
	require.NoError(t, p.Start())
	return p
}

func someURLs(count int) []string {
	urls := make([]string, count)
	for i := range urls {
		urls[i] = fmt.Sprintf("https://example.com/page/%d?from=a%%2Fb", i)
	}
	return urls
}

func shortenAll(t *testing.T, edge *rig.Process, urls []string) (codes []string) {
	codes = make([]string, len(urls))
	require.NoError(t, rig.Each(len(urls), clients, func(i int) error {
		answer := edge.Shorten(urls[i])
		codes[i] = answer.Code()
		return answer.Is(http.StatusOK, "")
	}))
	return codes
}

func followAll(t *testing.T, edge *rig.Process, codes, urls []string) {
	t.Helper()
	require.NoError(t, rig.Each(len(codes), clients, func(i int) error { return edge.Follow(codes[i]).Is(http.StatusFound, urls[i]) }))
}

func countItems(t *testing.T, d *rig.Deployment) (count int) {
	for cursor := ""; ; {
		page, err := d.Table.Scan(t.Context(), cursor, 1000)
		require.NoError(t, err)
		count += len(page.Items)
		if cursor = page.Next; cursor == "" {
			return count
		}
	}
}

func metric(t *testing.T, p *rig.Process, prefix string) float64 {
	value, err := p.Metric(prefix)
	require.NoError(t, err)
	return value
}

func logOf(t *testing.T, p *rig.Process) string {
	log, err := os.ReadFile(p.LogFile)
	require.NoError(t, err)
	return string(log)
}

func requireStatus(t *testing.T, status int, answer rig.Answer) {
	t.Helper()
	require.Equal(t, status, answer.Status, "%s", answer.Body)
}
