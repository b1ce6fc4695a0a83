package transfer

import (
	"net/http"

	"github.com/shortline-dev/shortline/pkg/client"
)

// otherHosts stands in a Summary for the hosts past maxHosts.
const otherHosts = "other domains"

// Summary counts the links of an import.
type Summary struct {
	New, Present, Refused int
	// Owned counts the owned links among New. The server doesn't say whether it had one already.
	Owned int
	// Moved counts the links among New and Present whose domain the server doesn't have, by that domain.
	Moved map[string]int
	// MayHaveMerged is set if two domains' links with one code and the same settings may count as one New and one
	// Present. In all but a very large file, the second is refused instead.
	MayHaveMerged bool
}

// Total is the number of links that were dealt with.
func (s Summary) Total() int { return s.New + s.Present + s.Refused }

// report counts a row, and tells the user what there is to tell of it.
func (one *run) report(r row, result client.Result) {
	summary := &one.summary
	// An owned link always gets 200. In a dry run it has a code only if it is stored.
	owned := r.uncoded && r.link.ExternalID != "" && result.Status == http.StatusOK
	if owned && !one.DryRun {
		summary.Owned++
	}
	if owned && (!one.DryRun || result.Link.Code == "") {
		result.Status = http.StatusCreated
	}
	if one.DryRun && result.Status == http.StatusCreated {
		result = one.rehearsal.recall(r.link, result)
	}
	switch result.Status {
	case http.StatusCreated:
		summary.New++
	case http.StatusOK:
		summary.Present++
	default:
		summary.Refused++
		one.Refused(r.line, result.Detail)
		return
	}
	if result.Status == http.StatusOK || owned {
		summary.MayHaveMerged = summary.MayHaveMerged || one.claims.unsure()
	}
	if host := r.movedFrom; host != "" {
		if summary.Moved[host] == 0 && len(summary.Moved) >= maxHosts {
			host = otherHosts
		}
		summary.Moved[host]++
	}
	for _, warning := range r.warnings {
		one.Warned(r.line, warning)
	}
	if r.uncoded && result.Link.Code != "" {
		one.Coded(result.Link)
	}
}
