package transfer

import (
	"fmt"
	"slices"
	"strings"
)

// contents is what the objects right inside another turned out to be.
type contents struct {
	// single is a key such as "data" under which one link stood alone, and singleHasCode says that it had a code.
	single        string
	singleHasCode bool
	// keyed is set if a link stood under its code.
	keyed bool
}

// checkWrapper takes the other members of an object that is wrapped around links. They go unread and the plan doesn't
// name them, so it refuses the file if they have a link, or the code of one.
func (w *jsonWalker) checkWrapper(inside contents, members []member, hasCode bool) error {
	isKeyedLink := func(m member) bool {
		_, key, _ := strings.Cut(m.name, ".")
		return m.nested && w.urlKeys[fold(key)] && holdsURL(m)
	}
	bare := slices.IndexFunc(members, func(m member) bool { return !m.nested && !strings.HasPrefix(m.name, "$") && holdsURL(m) })
	switch {
	case inside.single != "" && (inside.keyed || slices.ContainsFunc(members, isKeyedLink)):
		return fmt.Errorf("%q has one link, and may be its code or a wrapper: write the links as an array of objects, each with its code", inside.single)
	case inside.single != "" && hasCode && !inside.singleHasCode:
		return fmt.Errorf("a link's code is outside %q and its destination is inside: name that in full, as in --url-column %q", inside.single, inside.single+".url")
	case inside.keyed && bare >= 0:
		return fmt.Errorf("%.60q has a bare URL where the other codes have objects: write it as they are, or remove it", members[bare].name)
	}
	return nil
}

func holdsURL(m member) bool { return strings.Contains(m.value, "://") }

// matters reports whether a nested value must have a column, however many nested keys came before it.
func (w *jsonWalker) matters(m member) bool {
	if isBlank(m.value) {
		return false
	}
	words := headerWords(m.name)
	return w.fieldKeys[fold(m.name)] ||
		slices.ContainsFunc([]*concern{secret, offState, expiry, start, limit, onState}, func(c *concern) bool { return c.name.MatchString(words) })
}
