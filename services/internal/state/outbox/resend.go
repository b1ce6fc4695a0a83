package outbox

import (
	"context"
	"sync"
	"time"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

// ResendWithin is how long after the log's return it has the news that running processes could not publish.
const ResendWithin = 3 * time.Second

// maxUnsent messages wait for each topic. Further ones are left to the relay.
const maxUnsent = 10_000

// unsent has the messages that the log did not take, of the topics that tell a process that what it holds is outdated. The
// relay publishes them too, but it needs the table, which may fail just as the log returns.
type unsent map[eventlog.Topic]chan eventlog.Message

func newUnsent() unsent {
	return unsent{
		eventlog.Versions:  make(chan eventlog.Message, maxUnsent),
		eventlog.Overrides: make(chan eventlog.Message, maxUnsent),
	}
}

func (u unsent) keep(messages []eventlog.Message) {
	for _, m := range messages {
		select {
		case u[m.To.Topic] <- m:
		default: // the queue is full, or the topic has none
		}
	}
}

// Resend publishes the news of changes that the log did not take at once, until ctx ends.
func (o *Outbox) Resend(ctx context.Context) {
	var topics sync.WaitGroup
	for _, queue := range o.unsent {
		topics.Go(func() { o.deliverAll(ctx, queue) })
	}
	topics.Wait()
}

func (o *Outbox) deliverAll(ctx context.Context, queue <-chan eventlog.Message) {
	for {
		select {
		case first := <-queue:
			messages := []eventlog.Message{first}
			for range len(queue) {
				messages = append(messages, <-queue)
			}
			_ = o.log.Deliver(ctx, messages...) // fails only once ctx has ended
		case <-ctx.Done():
			return
		}
	}
}
