package manage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/internal/state/feed"
	"github.com/shortline-dev/shortline/services/internal/state/webhooks"
)

func TestAWebhooksDamagedProgressHidesNoOther(t *testing.T) {
	b := dt.New(t)
	start, err := feed.New(b.Log, b.Links, b.Deployment.Logger, b.Now).End(t.Context())
	require.NoError(t, err)
	for _, progress := range []string{`{"cursor":"` + start.String() + `"}`, `{"cursor":`, `{"cursor":"nonsense"}`} {
		hook, err := webhooks.Register{Table: b.Table}.Add(t.Context(), "https://example.com/", start, b.Now())
		require.NoError(t, err)
		item := table.Item{Address: table.Address{Partition: "#webhook:" + hook.ID, Sort: "progress"}, Version: 1, Data: []byte(progress)}
		require.NoError(t, b.Table.Put(t.Context(), item, 0))
	}
	call := serve(b, b.Join())
	var listed []any
	dt.Await(t, "a list for which the log has answered in time", func() bool {
		answer := call(admin, "GET", "/webhooks", "")
		require.Equal(t, 200, answer.Status)
		listed = answer.Field("webhooks").([]any)
		return listed[2].(map[string]any)["records_behind"] != nil
	})
	assert.NotContains(t, listed[2], "warning")
	for _, damaged := range listed[:2] {
		assert.Contains(t, damaged.(map[string]any)["warning"], "can't be read")
		assert.NotContains(t, damaged, "records_behind")
	}
}
