package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// tally sums up the ops of one kind.
type tally struct {
	answered, succeeded, unavailable, unanswered int
	// times leaves out the requests to a process that was itself paused or stopped.
	times []time.Duration
}

func (h History) tally(kind Kind) (t tally) {
	for _, op := range h.Ops {
		switch {
		case op.Kind != kind:
			continue
		case op.Status == 0:
			t.unanswered++
			continue
		case op.succeeded():
			t.succeeded++
		case op.Status == http.StatusServiceUnavailable:
			t.unavailable++
		}
		t.answered++
		if !op.Interrupted {
			t.times = append(t.times, op.End-op.Start)
		}
	}
	slices.Sort(t.times)
	return t
}

func (t tally) line(name string, limit time.Duration) string {
	if len(t.times) == 0 {
		return name + ": none\n"
	}
	within, _ := slices.BinarySearch(t.times, limit)
	return fmt.Sprintf("%s: %d succeeded, %.2f%% of answers were 503, %d had no answer; p50 %v, p99.9 %v, slowest %v, %d over %v\n",
		name, t.succeeded, 100*float64(t.unavailable)/float64(t.answered), t.unanswered,
		t.times[len(t.times)/2].Round(100*time.Microsecond), t.times[len(t.times)*999/1000].Round(time.Millisecond),
		t.times[len(t.times)-1].Round(time.Millisecond), len(t.times)-within, limit)
}

func (h History) faultCount() (count int) {
	for _, n := range h.Faults {
		count += n
	}
	return count
}

// Report gives the run's figures. Promise 5, on time, is reported and not checked, as it depends on the machine.
func (h History) Report() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d faults of %d kinds; %d links in the table\n", h.faultCount(), len(h.Faults), len(h.Stored))
	b.WriteString(h.tally(Create).line("creates", 500*time.Millisecond))
	b.WriteString(h.tally(Follow).line("follows", 300*time.Millisecond))
	fmt.Fprintf(&b, "named links: %d, edits: %d, deletes and takedowns: %d\n", h.tally(Name).succeeded, h.tally(Edit).succeeded, h.tally(Remove).succeeded)
	var counted, fewest, most uint64
	lower, upper := h.ClickBounds()
	for code := range upper {
		counted, fewest, most = counted+h.Clicks[code], fewest+lower[code], most+upper[code]
	}
	fmt.Fprintf(&b, "clicks: %d counted, of %d to %d\n", counted, fewest, most)
	for _, row := range OutageRows {
		fmt.Fprintf(&b, "outage of %s: tried %d times\n", row, len(h.Outages[row]))
	}
	return b.String()
}
