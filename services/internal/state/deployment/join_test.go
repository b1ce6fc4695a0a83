package deployment_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/pkg/event"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

// An edge that served before it knew the domain would give its visitors the default domain's links.
func TestAServiceStartsWithADomainWhoseEventWasLost(t *testing.T) {
	b := dt.New(t)
	require.NoError(t, b.Deployment.Domains.Restore(t.Context(), &event.Domain{Host: "a.example", Version: 1}))
	assert.True(t, b.Join().Overrides.IsDomain("a.example"))
	assert.True(t, b.Join(dt.Log...).Overrides.IsDomain("a.example"))
	assert.False(t, b.Join(dt.Table...).Overrides.IsDomain("a.example"), "the log alone is enough to start")
}
