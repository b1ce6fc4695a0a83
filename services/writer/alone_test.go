package writer_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
	"github.com/shortline-dev/shortline/services/writer"
)

func TestOneWriterAtATimeWorksAlone(t *testing.T) {
	b := dt.New(t)
	var working atomic.Int64
	began := make(chan int, 2)
	var stops []func()
	for i := range 2 {
		p := b.Join()
		stops = append(stops, p.Go(func(ctx context.Context) {
			assert.NoError(t, writer.Run(ctx, p.Deployment, writer.Config{LeastAtOnce: 1, MostAtOnce: 1, SweepInterval: time.Hour, Alone: func(ctx context.Context) {
				assert.EqualValues(t, 1, working.Add(1))
				began <- i
				<-ctx.Done()
				working.Add(-1)
			}}))
		}))
	}
	first := <-began
	stops[first]()
	assert.Equal(t, 1-first, <-began)
}
