package when

import (
	"strings"
	"time"
)

// RFC3339 reads such a time as people type it: with white space around it, in lower case, or with a space for the T.
// It then tries the other layouts in the same way.
func RFC3339(typed string, otherLayouts ...string) (time.Time, bool) {
	text := strings.Replace(strings.ToUpper(strings.TrimSpace(typed)), " ", "T", 1)
	for _, layout := range append([]string{time.RFC3339}, otherLayouts...) {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// RFC3339InQuery is RFC3339 for a parameter. A query turns the plus sign of an offset into a space, unless it was escaped.
func RFC3339InQuery(typed string) (time.Time, bool) {
	typed = strings.TrimSpace(typed)
	if space := strings.LastIndexByte(typed, ' '); space > len(time.DateOnly) {
		typed = typed[:space] + "+" + typed[space+1:]
	}
	return RFC3339(typed)
}
