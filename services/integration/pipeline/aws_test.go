package pipeline_test

import (
	"bytes"
	"encoding/json"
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
	assert.Equal(t, want, declared)
}

// Each service does all its work through a proxy that notes its calls.
func TestEachPolicyAllowsExactlyWhatItsServiceCalls(t *testing.T) {
	var mu sync.Mutex
	called := map[string]map[string]bool{}
	as := func(policy string) string {
		called[policy] = map[string]bool{}
		forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: dynamoDB.Addr})
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			var call struct{ IndexName string }
			assert.NoError(t, json.Unmarshal(body, &call))
			_, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
			mu.Lock()
			called[policy][strings.TrimSuffix("dynamodb:"+action+" ${Table.Arn}/index/"+call.IndexName, "/index/")] = true
			mu.Unlock()
			forward.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		return "--dynamodb-endpoint=" + proxy.URL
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
