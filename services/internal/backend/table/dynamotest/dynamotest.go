// Package dynamotest runs a stand-in for DynamoDB inside a test.
package dynamotest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/truora/minidyn/server"
)

// Start serves an empty DynamoDB API on loopback until the test ends. It suits a few thousand items.
func Start(t testing.TB) (endpoint string) {
	t.Helper()
	return Serve(t, Handler())
}

// Handler returns an empty DynamoDB API, for a test that puts faults in front of it.
func Handler() http.Handler {
	minidyn := server.NewServer()
	var mu sync.Mutex // minidyn does not lock its list of tables
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		minidyn.ServeHTTP(w, r)
	})
}

// Serve serves handler on loopback until the test ends, and calls Isolate.
func Serve(t testing.TB, handler http.Handler) (endpoint string) {
	t.Helper()
	Isolate(t)
	srv := httptest.NewServer(handler)
	t.Cleanup(srv.Close)
	return srv.URL
}

// Isolate gives the AWS SDK dummy credentials, and keeps it from real ones and from the metadata service.
// That lasts for the rest of the process, because parallel tests may not use t.Setenv.
func Isolate(t testing.TB) {
	t.Helper()
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID":           "test",
		"AWS_SECRET_ACCESS_KEY":       "test",
		"AWS_SESSION_TOKEN":           "",
		"AWS_PROFILE":                 "",
		"AWS_DEFAULT_PROFILE":         "",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED":   "true",
	} {
		require.NoError(t, os.Setenv(name, value))
	}
}
