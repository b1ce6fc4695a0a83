package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

// shortLivedMechanism is the one whose logins last only four seconds on the shared broker.
const shortLivedMechanism = "scram-sha-256"

// commands each have a user of that name on the shared broker, who may do nothing until a test allows it.
var commands = []string{"setup", "shorten", "writer", "follow", "manage"}

func brokerOptions() backends.KafkaOptions {
	users := "org.apache.kafka.common.security.plain.PlainLoginModule required"
	for _, user := range append(commands, backends.SASLUser) {
		users += fmt.Sprintf(" user_%s=%q", user, backends.SASLPassword)
	}
	return backends.KafkaOptions{Secure: true, Env: map[string]string{
		"KAFKA_AUTHORIZER_CLASS_NAME":                       "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"KAFKA_SUPER_USERS":                                 "User:ANONYMOUS;User:" + backends.SASLUser,
		"KAFKA_LISTENER_NAME_SECURE_PLAIN_SASL_JAAS_CONFIG": users + ";",

		"KAFKA_LISTENER_NAME_SECURE_SCRAM___SHA___256_CONNECTIONS_MAX_REAUTH_MS": "4000",
	}}
}

// deploySecurely returns a deployment whose commands use the listener that demands TLS and a login.
func deploySecurely(t *testing.T) *rig.Deployment {
	d := deploy(t)
	d.Flags[slices.Index(d.Flags, "--kafka-brokers")+1] = strings.Join(broker.Secure.Addrs, ",")
	d.Flags = append(d.Flags, "--kafka-ca-file", broker.Secure.CAFile)
	return d
}

func login(mechanism, user, password string) []string {
	return []string{"--kafka-sasl-mechanism", mechanism, "--kafka-sasl-username", user, "--kafka-sasl-password", password}
}

// admin returns a client that may do anything, and has no metadata from before the call.
func admin(t *testing.T, cluster *backends.Kafka) *kafkago.Client {
	transport := &kafkago.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(cluster.Addrs...), Transport: transport, Timeout: rig.Patience}
}

func topicName(namespace string, topic eventlog.Topic) string { return namespace + "." + string(topic) }

// partitionCounts has an entry for each topic that the namespace has.
func partitionCounts(t *testing.T, addr, namespace string) map[eventlog.Topic]int {
	conn, err := kafkago.DialContext(t.Context(), "tcp", addr)
	require.NoError(t, err)
	defer conn.Close()
	partitions, err := conn.ReadPartitions()
	require.NoError(t, err)
	counts := map[eventlog.Topic]int{}
	for _, p := range partitions {
		if topic, ours := strings.CutPrefix(p.Topic, namespace+"."); ours {
			counts[eventlog.Topic(topic)]++
		}
	}
	return counts
}

func awaitTopics(t *testing.T, cluster *backends.Kafka, namespace string, count int) {
	require.NoError(t, rig.Await(func() error {
		for _, addr := range cluster.Addrs {
			if found := partitionCounts(t, addr, namespace); len(found) != count {
				return fmt.Errorf("a broker shows %v, not %d topics", found, count)
			}
		}
		return nil
	}))
}

func deleteTopics(t *testing.T, namespace string) {
	request := &kafkago.DeleteTopicsRequest{}
	for _, topic := range eventlog.Topics() {
		request.Topics = append(request.Topics, topicName(namespace, topic))
	}
	response, err := admin(t, broker).DeleteTopics(t.Context(), request)
	require.NoError(t, err)
	for topic, err := range response.Errors {
		require.NoError(t, err, topic)
	}
	awaitTopics(t, broker, namespace, 0)
}
