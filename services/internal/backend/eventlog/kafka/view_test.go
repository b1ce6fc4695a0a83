package kafka

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/services/internal/backend/eventlog"
)

var firstCommands = eventlog.Partition{Topic: eventlog.Commands}

// hearing merges the reports of three brokers as they come.
type hearing struct {
	view    *view
	reports map[string]*view
	count   int64
}

func (h *hearing) hear(broker int, term eventlog.Term) {
	h.count++
	state := topicState{identity: identity{term.TopicID, true}, partitions: []partitionState{{epoch: term.Epoch, replicas: []int32{0, 1, 2}}}}
	h.reports[fmt.Sprint(broker)] = &view{
		at: time.Unix(h.count, 0), brokers: map[int32]string{0: "0", 1: "1", 2: "2"}, topics: map[eventlog.Topic]topicState{eventlog.Commands: state},
	}
	h.view = merge(h.view, h.reports)
}

func TestOneBrokerThatIsBehindNeverTakesTheViewBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stale := eventlog.Term{TopicID: [16]byte{1}, Epoch: 5}
		present := rapid.SampledFrom([]eventlog.Term{{TopicID: stale.TopicID, Epoch: 6}, {TopicID: [16]byte{2}}}).Draw(t, "present")
		h := &hearing{view: new(view), reports: map[string]*view{}}
		for _, broker := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "order") {
			h.hear(broker, []eventlog.Term{stale, present, present}[broker])
			if h.reports["1"] != nil && h.reports["2"] != nil {
				require.Equal(t, present, h.view.term(firstCommands))
				require.ElementsMatch(t, []string{"1", "2"}, h.view.informed)
			}
		}
	})
}

func TestAnEpochFallsOnlyWhenAllReplicasSaySo(t *testing.T) {
	h := &hearing{view: new(view), reports: map[string]*view{}}
	h.hear(0, eventlog.Term{Epoch: 9})
	clear(h.reports)
	for broker, want := range []int32{9, 9, 3} {
		h.hear(broker, eventlog.Term{Epoch: 3})
		assert.Equal(t, want, h.view.term(firstCommands).Epoch)
	}
}

func FuzzParseTerm(f *testing.F) {
	f.Add("term1 000102030405060708090a0b0c0d0e0f 7")
	f.Add("")
	f.Fuzz(func(t *testing.T, stamp string) {
		term := parseTerm(stamp)
		assert.Equal(t, term, parseTerm(fmt.Sprintf(termStamp, term.TopicID, term.Epoch)))
	})
}

func TestTheStampOfATermIsAStoredFormat(t *testing.T) {
	assert.Equal(t, eventlog.Term{TopicID: [16]byte{0: 0xab, 15: 1}, Epoch: 7}, parseTerm("term1 ab000000000000000000000000000001 7"))
}
