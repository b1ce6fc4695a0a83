package pipeline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

// history is a deployment with hash links, an edited alias, a deleted one and a takedown.
type history struct {
	*rig.Deployment
	manage      *rig.Process
	codes, urls []string
	gone        []string
}

func makeHistory(t *testing.T, server *backends.DynamoDB) history {
	h := history{Deployment: deployOn(t, binary, server), urls: someURLs(500)}
	writer := start(t, h.Deployment, "writer")
	h.manage = start(t, h.Deployment, "manage")
	h.codes = shortenAll(t, start(t, h.Deployment, "shorten"), h.urls)
	require.NoError(t, h.AwaitWriter()) // dynalite takes one call at a time, so the next would wait behind the writer's
	for _, alias := range []string{"Edited", "deleted"} {
		requireStatus(t, http.StatusCreated, h.manage.API("POST", "/links", map[string]string{"url": h.urls[0], "alias": alias}))
	}
	requireStatus(t, http.StatusOK, h.manage.API("PATCH", "/links/edited", map[string]string{"url": "https://example.com/new"}))
	requireStatus(t, http.StatusNoContent, h.manage.API("DELETE", "/links/deleted", nil))
	requireStatus(t, http.StatusNoContent, h.manage.API("PUT", "/takedowns/"+h.codes[0], nil))
	h.gone = []string{"deleted", h.codes[0]}
	h.codes[0], h.urls[0] = "Edited", "https://example.com/new"
	require.NoError(t, h.AwaitWriter())
	require.NoError(t, writer.Stop())
	return h
}

func (h history) check(t *testing.T, edge *rig.Process) {
	t.Helper()
	followAll(t, edge, h.codes, h.urls)
	for _, code := range h.gone {
		requireStatus(t, http.StatusGone, edge.Follow(code))
	}
}

func TestANewEdgeServesItsReplayWindowWithoutTheTable(t *testing.T) {
	t.Parallel()
	h := makeHistory(t, dynamoDB)
	edge := start(t, h.Deployment, "follow", "--dynamodb-endpoint", "http://"+rig.FreeAddr())
	h.check(t, edge)
	requireStatus(t, http.StatusServiceUnavailable, edge.Follow("noSuchCode1"))
}

func TestReplayFromTheTableRefillsARunningCache(t *testing.T) {
	t.Parallel()
	h := makeHistory(t, dynamoDB)
	edge := start(t, h.Deployment, "follow", "--dynamodb-endpoint", "http://"+rig.FreeAddr(), "--replay=0")
	requireStatus(t, http.StatusServiceUnavailable, edge.Follow(h.codes[1]))
	out, err := h.Run("replay", "--from-table")
	require.NoError(t, err)
	assert.Contains(t, out, "Published: 502.")
	require.NoError(t, rig.Each(len(h.codes)-1, clients, func(i int) error {
		return rig.Await(func() error { return edge.Follow(h.codes[i+1]).Is(http.StatusFound, h.urls[i+1]) })
	}))
	requireStatus(t, http.StatusGone, edge.Follow(h.gone[1]))
}

func TestReplaySinceRestoresADeletedTable(t *testing.T) {
	onEachTable(t, func(t *testing.T, server *backends.DynamoDB) {
		h := makeHistory(t, server)
		var made struct{ Key string }
		require.NoError(t, json.Unmarshal(h.manage.API("POST", "/keys", map[string]string{"name": "team"}).Body, &made))
		items := countItems(t, h.Deployment)

		deleteTable(t, h.Deployment, server)
		_, err := h.Run("setup")
		require.NoError(t, err)
		require.Equal(t, 1, countItems(t, h.Deployment), "only the settings")

		_, err = h.Run("replay", "--since", "1h")
		require.NoError(t, err)
		assert.Equal(t, items, countItems(t, h.Deployment))
		// With no log, the table alone must have it all.
		edge := start(t, withoutKafka(h.Deployment), "follow")
		h.check(t, edge)
		require.NoError(t, edge.Follow("EDITED").Is(http.StatusFound, h.urls[0]))

		out, err := h.Run("replay", "--since", "all")
		require.NoError(t, err)
		assert.Contains(t, out, "Restored: 0.")
	})
}

func deleteTable(t *testing.T, d *rig.Deployment, server *backends.DynamoDB) {
	client := dynamodb.New(dynamodb.Options{
		Region: "us-east-1", BaseEndpoint: new(server.Endpoint()), Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	_, err := client.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: &d.Namespace})
	require.NoError(t, err)
	require.NoError(t, rig.Await(func() error {
		if _, err := client.DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: &d.Namespace}); err == nil {
			return fmt.Errorf("%s is still there", d.Namespace)
		}
		return nil
	}))
}
