package backends_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/backends"
)

const (
	patience = time.Minute
	pollGap  = 100 * time.Millisecond
	topic    = "kept"
)

// One cluster serves all the steps, since starting it is the slow part.
func TestKafkaCluster(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	// Brokers advertise names that only this test's dialer knows, as a proxy would.
	direct := map[string]string{}
	cluster, err := backends.StartKafka(ctx, backends.KafkaOptions{Brokers: 3, Secure: true,
		Advertise: func(addr string) (string, error) {
			advertised := strings.Replace(addr, "127.0.0.1", "proxy.invalid", 1)
			direct[advertised] = addr
			return advertised, nil
		},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })

	transport := &kafka.Transport{MetadataTTL: time.Second, Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, direct[addr])
	}}
	t.Cleanup(transport.CloseIdleConnections)
	client := &kafka.Client{Addr: kafka.TCP(cluster.Addrs...), Transport: transport, Timeout: 10 * time.Second}
	created, err := client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: topic, NumPartitions: -1, ReplicationFactor: -1,
		ReplicaAssignments: []kafka.ReplicaAssignment{{Replicas: []int{1, 2, 3}}},
	}}})
	require.NoError(t, err)
	require.NoError(t, created.Errors[topic])

	t.Run("demands the password on the secure listener", func(t *testing.T) {
		assert.FileExists(t, cluster.Secure.CAFile)
		assert.NoError(t, logIn(t, cluster.Secure, backends.SASLPassword))
		assert.ErrorIs(t, logIn(t, cluster.Secure, "wrong"), kafka.SASLAuthenticationFailed)
	})
	t.Run("is silent while paused", func(t *testing.T) {
		ask := func(timeout time.Duration) error {
			conn, err := kafka.DialContext(ctx, "tcp", cluster.Brokers[2].Addr)
			require.NoError(t, err)
			defer conn.Close()
			require.NoError(t, conn.SetDeadline(time.Now().Add(timeout)))
			_, err = conn.ApiVersions()
			return err
		}
		require.NoError(t, cluster.Brokers[2].Pause(ctx))
		require.ErrorIs(t, ask(500*time.Millisecond), os.ErrDeadlineExceeded)
		require.NoError(t, cluster.Brokers[2].Resume(ctx))
		require.NoError(t, ask(patience))
	})
	t.Run("outlives its leader, who can rejoin", func(t *testing.T) {
		before := produce(t, client)
		require.NoError(t, cluster.Brokers[0].Kill(ctx))
		assert.Greater(t, produce(t, client), before)
		require.NoError(t, cluster.Brokers[0].Start(ctx))
	})
	t.Run("keeps records and addresses when all brokers are killed", func(t *testing.T) {
		before := produce(t, client)
		require.NoError(t, cluster.Each(ctx, (*backends.Server).Kill))
		require.Error(t, logIn(t, cluster.Secure, backends.SASLPassword))
		require.NoError(t, cluster.Each(ctx, (*backends.Server).Start))
		assert.Greater(t, produce(t, client), before)
	})
}

func logIn(t *testing.T, listener *backends.SecureListener, password string) error {
	t.Helper()
	mechanism, err := scram.Mechanism(scram.SHA512, backends.SASLUser, password)
	require.NoError(t, err)
	dialer := &kafka.Dialer{TLS: listener.TLS, SASLMechanism: mechanism, Timeout: patience}
	conn, err := dialer.DialContext(t.Context(), "tcp", listener.Addrs[0])
	if err != nil {
		return err
	}
	return conn.Close()
}

// produce appends a record as soon as the cluster takes one, and returns its offset.
func produce(t *testing.T, client *kafka.Client) (offset int64) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		response, err := client.Produce(t.Context(), &kafka.ProduceRequest{
			Topic: topic, RequiredAcks: kafka.RequireAll,
			Records: kafka.NewRecordReader(kafka.Record{Value: kafka.NewBytes([]byte("value"))}),
		})
		require.NoError(c, err)
		require.NoError(c, response.Error)
		offset = response.BaseOffset
	}, patience, pollGap)
	return offset
}

func TestDynamoDBKeepsItsTablesThroughHangUpPauseAndKill(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db, err := backends.StartDynamoDB(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	client := dynamodb.New(dynamodb.Options{
		Region:       "us-east-1",
		BaseEndpoint: aws.String(db.Endpoint()),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	_, err = client.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName:            aws.String("kept"),
		BillingMode:          types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: aws.String("id"), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: aws.String("id"), AttributeType: types.ScalarAttributeTypeS}},
	})
	require.NoError(t, err)
	find := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		_, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: aws.String("kept")})
		return err
	}

	conn, err := new(net.Dialer).DialContext(ctx, "tcp", db.Addr)
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 100\r\n\r\n{")
	require.NoError(t, errors.Join(err, conn.(*net.TCPConn).CloseWrite(), conn.SetDeadline(time.Now().Add(patience))))
	_, err = io.ReadAll(conn)
	require.NoError(t, err)

	require.NoError(t, db.Pause(ctx))
	require.ErrorIs(t, find(500*time.Millisecond), context.DeadlineExceeded)
	require.NoError(t, db.Resume(ctx))
	require.NoError(t, find(patience))

	require.NoError(t, db.Kill(ctx))
	require.Error(t, find(500*time.Millisecond))
	require.NoError(t, db.Start(ctx))
	require.NoError(t, find(patience))

	require.NoError(t, db.Pause(ctx), "Close must remove a paused server too")
}
