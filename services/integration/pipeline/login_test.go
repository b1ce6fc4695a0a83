package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

// The table is up, so a service that took the refusal for an outage of Kafka would start.
func TestARefusedLoginEndsEveryServiceAtStart(t *testing.T) {
	t.Parallel()
	const wrong = "wrong-password"
	d := deploySecurely(t)
	for _, c := range []struct {
		name, cause string
		flags       []string
	}{
		{"a wrong password", "Authentication failed", login("plain", backends.SASLUser, wrong)},
		{"a wrong SCRAM password", "Authentication failed", login("scram-sha-512", backends.SASLUser, wrong)},
		{"no password", "--kafka-sasl-password", []string{"--kafka-sasl-mechanism=plain", "--kafka-sasl-username", backends.SASLUser}},
		{"no login", "--kafka-sasl-mechanism", nil},
	} {
		for _, service := range []string{"shorten", "writer", "follow", "manage", "serve"} {
			t.Run(c.name+"/"+service, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
				defer cancel()
				p := &rig.Process{Addr: rig.FreeAddr()}
				go stopOnceServing(ctx, p, cancel)
				cmd := rig.Command(ctx, slices.Concat([]string{binary, service, "--listen", p.Addr}, d.Flags, c.flags)...)
				out, _ := cmd.CombinedOutput() // the status says more
				require.Equal(t, 1, cmd.ProcessState.ExitCode(), "%s", out)
				assert.Contains(t, string(out), c.cause)
				assert.NotContains(t, string(out), wrong)
			})
		}
	}
}

func stopOnceServing(ctx context.Context, p *rig.Process, stop func()) {
	for ctx.Err() == nil && rig.Do(http.MethodGet, p.URL()+"/healthz", nil, false).Status == 0 {
		time.Sleep(20 * time.Millisecond)
	}
	stop()
}

func TestWorkGoesOnPastTheLifetimeOfALogin(t *testing.T) {
	t.Parallel()
	d, flags := deploySecurely(t), login(shortLivedMechanism, backends.SASLUser, backends.SASLPassword)
	shorten, follow, writer := start(t, d, "shorten", flags...), start(t, d, "follow", flags...), start(t, d, "writer", flags...)
	var created int
	work := func() {
		created++
		url := fmt.Sprint("https://example.com/", created)
		require.NoError(t, follow.Click(shortenAll(t, shorten, []string{url})[0]).Is(http.StatusFound, url))
		requireStatus(t, http.StatusNotFound, follow.Follow("noSuchCode1")) // which only Kafka can prove
		require.NoError(t, d.AwaitWriter())
	}
	work()
	before, logged := generations(t, d), map[*rig.Process]int{}
	require.NotEmpty(t, before)
	for _, p := range []*rig.Process{shorten, follow, writer} {
		logged[p] = len(logOf(t, p))
	}

	for range 3 {
		forOneLifetime(t, work)
	}

	assert.Equal(t, before, generations(t, d))
	assert.EqualValues(t, created, metric(t, shorten, `shortline_creates_total{by="log"}`))
	for p, from := range logged {
		assert.NotRegexp(t, "level=(WARN|ERROR)", logOf(t, p)[from:], p.Name)
	}
}

// forOneLifetime repeats work until the broker has hung up on a connection that never renews its login.
func forOneLifetime(t *testing.T, work func()) {
	mechanism, err := scram.Mechanism(scram.SHA256, backends.SASLUser, backends.SASLPassword)
	require.NoError(t, err)
	conn, err := (&kafkago.Dialer{TLS: broker.Secure.TLS, SASLMechanism: mechanism}).DialContext(t.Context(), "tcp", broker.Secure.Addrs[0])
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, rig.Await(func() error {
		work()
		if _, err := conn.Brokers(); err == nil {
			return errors.New("the login does not expire")
		}
		return nil
	}))
}

// generations returns the broker's log lines on the generations of the writer's group. No API tells the number.
func generations(t *testing.T, d *rig.Deployment) []string {
	log, err := broker.Brokers[0].Logs(t.Context())
	require.NoError(t, err)
	return regexp.MustCompile(`(?i)group `+d.Namespace+`\.writer\b.* generation \d+`).FindAllString(log, -1)
}
