package pipeline_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shortline-dev/shortline/schemas"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

func awsResource(t *testing.T, name string, properties any) {
	content, err := os.ReadFile(filepath.Join(rig.Root(), "deployments", "aws", "shortline.yaml"))
	require.NoError(t, err)
	var template struct {
		Resources map[string]struct{ Properties json.RawMessage }
	}
	require.NoError(t, yaml.Unmarshal(content, &template))
	require.NoError(t, json.Unmarshal(template.Resources[name].Properties, properties))
}

func TestTheAWSTableIsThatOfTheSchema(t *testing.T) {
	var declared, want map[string]any
	awsResource(t, "Table", &declared)
	require.NoError(t, json.Unmarshal(schemas.Table, &want))
	want["TableName"] = map[string]any{"Ref": "Namespace"}
	want["DeletionProtectionEnabled"] = true
	want["PointInTimeRecoverySpecification"] = map[string]any{"PointInTimeRecoveryEnabled": true}
	want["TimeToLiveSpecification"] = map[string]any{"AttributeName": "purge_at", "Enabled": true}
	warm := map[string]any{"Fn::If": []any{
		"IsWarmed", map[string]any{"WriteUnitsPerSecond": map[string]any{"Ref": "WarmWriteUnits"}}, map[string]any{"Ref": "AWS::NoValue"},
	}}
	want["WarmThroughput"] = warm
	for _, index := range want["GlobalSecondaryIndexes"].([]any) {
		index.(map[string]any)["WarmThroughput"] = warm
	}
	assert.Equal(t, want, declared)
}

// watchTable returns the endpoint of a proxy that shows each call to see, and then passes it to the table.
func watchTable(t *testing.T, see func(operation string, body []byte)) string {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: dynamoDB.Addr})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the caller was killed
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		see(operation, body)
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// Each service does all its work through a proxy that notes its calls.
func TestEachPolicyAllowsExactlyWhatItsServiceCalls(t *testing.T) {
	var mu sync.Mutex
	called := map[string]map[string]bool{}
	as := func(policy string) string {
		called[policy] = map[string]bool{}
		return "--dynamodb-endpoint=" + watchTable(t, func(operation string, body []byte) {
			var call struct{ IndexName, ConditionExpression string }
			assert.NoError(t, json.Unmarshal(body, &call))
			actions := []string{operation}
			// Timing decides whether such a put goes alone or in a batch, so whoever makes one needs both ways.
			if operation == "BatchExecuteStatement" || call.ConditionExpression == "attribute_not_exists(pk)" {
				actions = []string{"PutItem", "PartiQLInsert", "BatchGetItem"}
			}
			if operation == "DescribeTimeToLive" { // it is turned on already, where the server has it
				actions = append(actions, "UpdateTimeToLive")
			}
			mu.Lock()
			defer mu.Unlock()
			for _, action := range actions {
				called[policy][strings.TrimSuffix("dynamodb:"+action+" ${Table.Arn}/index/"+call.IndexName, "/index/")] = true
			}
		})
	}
	asShorten, asWriter, asFollow, asManage, asSetup := as("Shorten"), as("Writer"), as("Follow"), as("Manage"), as("Setup")
	d, urls := deploy(t), someURLs(2)
	start(t, d, "writer", asWriter)
	codes := shortenAll(t, start(t, d, "shorten", asShorten), urls[:1])
	shortenAll(t, start(t, withoutKafka(d), "shorten", asShorten), urls[1:])
	require.NoError(t, d.AwaitWriter())
	followAll(t, start(t, d, "follow", asFollow, "--replay=0"), codes, urls)
	manage := start(t, d, "manage", asManage)
	requireStatus(t, http.StatusNoContent, manage.API("PUT", "/takedowns/"+codes[0], nil))
	end := time.Now().Add(3 * time.Second)
	requireStatus(t, http.StatusCreated, manage.API("POST", "/links", map[string]any{"url": urls[0], "alias": "brief", "expires_at": end, "purge_at": end}))
	require.NoError(t, rig.Await(func() error {
		mu.Lock()
		defer mu.Unlock()
		if !called["Writer"]["dynamodb:DeleteItem ${Table.Arn}"] {
			return errors.New("the writer has purged nothing")
		}
		return nil
	}))
	for _, path := range []string{"/links", "/keys", "/export"} {
		requireStatus(t, http.StatusOK, manage.API("GET", path, nil))
	}
	for _, args := range [][]string{{"setup"}, {"replay", "--from-table"}, {"replay", "--since=all"}} {
		_, err := d.Run(args[0], append(args[1:], asSetup)...)
		require.NoError(t, err)
	}

	mu.Lock()
	defer mu.Unlock()
	for name, calls := range called {
		var policy struct {
			PolicyDocument struct {
				Statement []struct {
					Action   []string
					Resource map[string]string
				}
			}
		}
		awsResource(t, name+"Policy", &policy)
		var allowed []string
		for _, statement := range policy.PolicyDocument.Statement {
			for _, action := range statement.Action {
				allowed = append(allowed, action+" "+statement.Resource["Fn::Sub"])
			}
		}
		assert.ElementsMatch(t, allowed, slices.Collect(maps.Keys(calls)), name)
	}
}
