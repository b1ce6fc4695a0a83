package stats

import (
	"cmp"
	"maps"
	"slices"
)

// Trait is what people are ranked by. The numbers are a stored format.
type Trait int

// The traits, and how many there are.
const (
	Referrer Trait = iota
	Browser
	Device
	Country
	System
	Traits
)

const (
	// Unknown is the name for a visitor who did not show a trait. With no referrer, that is a direct visit.
	Unknown = ""
	// ShownNames is the length of a ranking in a report.
	ShownNames = 20
	// KeptNames is well above what is shown, so that a newcomer has time to rise.
	KeptNames = 100
)

// Ranking is clicks by name.
type Ranking map[string]uint64

// Add counts clicks for a name.
func (r *Ranking) Add(name string, clicks uint64) {
	if clicks == 0 {
		return
	}
	if *r == nil {
		*r = Ranking{}
	}
	(*r)[name] += clicks
}

func (r *Ranking) addAll(other Ranking) {
	for name, clicks := range other {
		r.Add(name, clicks)
	}
}

// Take removes up to this many clicks of a name, and the name with its last. It returns how many it removed.
func (r Ranking) Take(name string, clicks uint64) uint64 {
	had := r[name]
	if had <= clicks {
		delete(r, name)
		return had
	}
	r[name] -= clicks
	return clicks
}

// Sum includes the unknown.
func (r Ranking) Sum() (sum uint64) {
	for _, clicks := range r {
		sum += clicks
	}
	return sum
}

// Top returns the n names with the most clicks, in that order. Unknown is never one of them.
func (r Ranking) Top(n int) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(r)), func(name string) bool { return name == Unknown })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(r[b], r[a]), cmp.Compare(a, b)) })
	return names[:min(n, len(names))]
}
