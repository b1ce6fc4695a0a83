package faults

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/shortline-dev/shortline/services/integration/rig"
)

// rowPatience lets a row hold after the edges have noticed the outage, on a machine that is busy besides.
const rowPatience = 20 * time.Second

const unknownCode = "noSuchCode1"

// tryRow checks, on every edge, a row of the table of outages. Cached is a link that the edges have served.
func (tr *traffic) tryRow(row string, cached Op) error {
	var errs []error
	expect := func(what string, status int, request func() Op) (op Op) {
		errs = append(errs, rig.AwaitFor(rowPatience, func() error {
			if op = request(); op.Status != status {
				return fmt.Errorf("%s on %s gave %d, not %d", what, op.Edge, op.Status, status)
			}
			return nil
		}))
		return op
	}
	unknown := http.StatusServiceUnavailable
	if row == "writer" || row == "nothing" {
		unknown = http.StatusNotFound
	}
	for i, shorten := range tr.shorten {
		follow := tr.follow[1-i]
		expect("a cached link", http.StatusFound, func() Op { return tr.followOn(follow, cached.Code) })
		expect("an unknown code", unknown, func() Op { return tr.followOn(follow, unknownCode) })
		if row == "both" {
			expect("a create", http.StatusServiceUnavailable, func() Op { return tr.create(shorten, tr.newURL()) })
			continue
		}
		if made := expect("a create", http.StatusOK, func() Op { return tr.create(shorten, tr.newURL()) }); made.succeeded() {
			expect("a new link", http.StatusFound, func() Op { return tr.followOn(follow, made.Code) })
		}
	}
	return errors.Join(errs...)
}
