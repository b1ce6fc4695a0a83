package dynamo

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/table/dynamotest"
)

func TestEnablePurging(t *testing.T) {
	// An answer is an exception, or a status and an attribute. Calls must get them all, in order.
	for name, c := range map[string]struct {
		answers   []string
		on, fails bool
	}{
		"off":                 {answers: []string{"DISABLED", "updated"}, on: true},
		"on":                  {answers: []string{"ENABLED purge_at"}, on: true},
		"coming on":           {answers: []string{"ENABLING purge_at"}, on: true},
		"going off":           {answers: []string{"DISABLING purge_at"}},
		"another attribute":   {answers: []string{"ENABLED other"}},
		"a lost race":         {answers: []string{"DISABLED", "ValidationException", "ENABLING purge_at"}, on: true},
		"lately turned off":   {answers: []string{"DISABLED", "ValidationException", "DISABLED"}},
		"no TTL":              {answers: []string{"UnknownOperationException"}},
		"no way to change it": {answers: []string{"DISABLED", "UnknownOperationException"}},
		"no right to look":    {answers: []string{"AccessDeniedException"}},
		"no right to change":  {answers: []string{"DISABLED", "AccessDeniedException"}},
		"no table":            {answers: []string{"ResourceNotFoundException"}, fails: true},
		"throttled":           {answers: []string{"ThrottlingException", "ThrottlingException", "ThrottlingException"}, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			s := open(t, dynamotest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				switch answer, attribute, _ := strings.Cut(c.answers[calls.Add(1)-1], " "); {
				case strings.HasSuffix(answer, "Exception"):
					fail(w, answer, "")
				case answer == "updated":
					assert.JSONEq(t, `{"TableName":"links","TimeToLiveSpecification":{"AttributeName":"purge_at","Enabled":true}}`, string(body))
					_, _ = io.WriteString(w, "{}")
				default:
					_, _ = fmt.Fprintf(w, `{"TimeToLiveDescription":{"TimeToLiveStatus":%q,"AttributeName":%q}}`, answer, attribute)
				}
			})))
			on, err := s.EnablePurging(t.Context())
			require.Equal(t, c.fails, err != nil, "%v", err)
			assert.Equal(t, c.on, on)
			assert.EqualValues(t, len(c.answers), calls.Load())
		})
	}
}

func TestTheStandInDoesNotPurge(t *testing.T) {
	on, err := setUp(t).EnablePurging(t.Context())
	require.NoError(t, err)
	assert.False(t, on)
}
