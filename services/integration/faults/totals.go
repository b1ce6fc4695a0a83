package faults

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrTotals is the promise about the statistics of tags and owners.
var ErrTotals = errors.New("a tag's or an owner's clicks are the sum of its links'")

// Total is what a tag's or an owner's statistics show, and the codes of its links.
type Total struct {
	Clicks uint64
	Codes  []string
}

// Totals are by the path of their statistics.
type Totals map[string]Total

// Mismatch returns an error for each total that is not the sum of its links' clicks.
func (totals Totals) Mismatch(clicks map[string]uint64) (err error) {
	for _, path := range slices.Sorted(maps.Keys(totals)) {
		var sum uint64
		for _, code := range totals[path].Codes {
			sum += clicks[code]
		}
		if shown := totals[path].Clicks; shown != sum {
			err = errors.Join(err, fmt.Errorf("%s shows %d, and its links %d", path, shown, sum))
		}
	}
	return err
}

func (c *checker) checkTotals() {
	if err := c.Totals.Mismatch(c.Clicks); err != nil {
		c.breaks(ErrTotals, "%v", err)
	}
	for path, total := range c.Totals {
		if total.Clicks == 0 {
			c.breaks(ErrTooLittle, "%s has no click", path)
		}
	}
}

func (totals Totals) line() string {
	var parts []string
	for _, path := range slices.Sorted(maps.Keys(totals)) {
		parts = append(parts, fmt.Sprintf("%d at %s", totals[path].Clicks, path))
	}
	return "totals of clicks: " + strings.Join(parts, ", ") + "\n"
}
