// Package when reads a time as a person types it, on a command line or in a request.
package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Reading says what a time is for, which decides what "7d" and a day with no hour mean.
type Reading struct {
	// Now is in the zone of a time that names none.
	Now time.Time
	// Past makes a bare length of time count back from now.
	Past bool
	// End makes a day count whole: the result is the start of the next one.
	End bool
}

var (
	length     = regexp.MustCompile(`^(in |\+|-)?(\d{1,5}) ?([a-z]+)( ago)?$`)
	endsInHour = regexp.MustCompile(`^(?:(.+?)(?: at | |t))?(\d{1,2}(?::\d\d){1,2}(?: ?[ap]m)?|\d{1,2} ?[ap]m)$`)
	ordinal    = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)
	yearLast   = regexp.MustCompile(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)

	zonedLayouts = []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 Z0700"}
	dayLayouts   = []string{"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	hourLayouts  = []string{"15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm"}
	namedDays    = map[string]int{"yesterday": -1, "": 0, "today": 0, "tomorrow": 1}
)

// Parse returns the zero Time for "" and for "never".
func (r Reading) Parse(typed string) (time.Time, error) {
	text := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(typed, ",", " "))), " ")
	switch text {
	case "", "never":
		return time.Time{}, nil
	case "now":
		return r.Now, nil
	}
	if rest, inUTC := strings.CutSuffix(text, " utc"); inUTC {
		text, r.Now = rest, r.Now.UTC()
	}
	for _, parse := range []func(string) (time.Time, bool){r.fromNow, zoned, r.local} {
		if t, ok := parse(text); ok && t.Year() > 1 { // the first moment of the year 1 would pass for "never"
			return t, nil
		}
	}
	if yearLast.MatchString(text) {
		return time.Time{}, fmt.Errorf("%.40q leaves doubt about its day, month or year: write it as 2030-01-31 or 31 Jan 2030", typed)
	}
	return time.Time{}, fmt.Errorf(`%.40q is not a time such as 2030-01-31, "2030-01-31 17:00", "tomorrow 9am", 12h or "7 days"`, typed)
}

func (r Reading) fromNow(text string) (time.Time, bool) {
	parts := length.FindStringSubmatch(text)
	if parts == nil || parts[1] != "" && parts[4] != "" {
		return time.Time{}, false
	}
	n, _ := strconv.Atoi(parts[2]) // it has up to five digits
	if parts[1] == "-" || parts[4] != "" || r.Past && parts[1] == "" {
		n = -n
	}
	switch parts[3] {
	case "s", "sec", "second", "seconds":
		return r.Now.Add(time.Duration(n) * time.Second), true
	case "m", "min", "mins", "minute", "minutes":
		return r.Now.Add(time.Duration(n) * time.Minute), true
	case "h", "hour", "hours":
		return r.Now.Add(time.Duration(n) * time.Hour), true
	case "d", "day", "days":
		return r.Now.AddDate(0, 0, n), true
	case "w", "week", "weeks":
		return r.Now.AddDate(0, 0, 7*n), true
	case "mo", "month", "months":
		return r.Now.AddDate(0, n, 0), true
	case "y", "year", "years":
		return r.Now.AddDate(n, 0, 0), true
	}
	return time.Time{}, false
}

func zoned(text string) (time.Time, bool) {
	return first(zonedLayouts, strings.Replace(strings.ToUpper(text), "T", " ", 1))
}

// local reads a day, an hour of today, or both.
func (r Reading) local(text string) (time.Time, bool) {
	var hour time.Time
	parts := endsInHour.FindStringSubmatch(text)
	if parts != nil {
		var ok bool
		if hour, ok = first(hourLayouts, strings.ReplaceAll(parts[2], " ", "")); !ok {
			return time.Time{}, false
		}
		text = parts[1]
	}
	day, ok := first(dayLayouts, ordinal.ReplaceAllString(text, "$1"))
	daysOn, named := namedDays[text]
	if named {
		day = r.Now
	}
	if r.End && parts == nil {
		daysOn++
	}
	return time.Date(day.Year(), day.Month(), day.Day()+daysOn, hour.Hour(), hour.Minute(), hour.Second(), 0, r.Now.Location()), ok || named
}

func first(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
