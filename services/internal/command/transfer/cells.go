package transfer

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// DateOrder says how to read 01/02/2024.
type DateOrder string

// The two orders in use.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b,?(.*)$`)
	namedMonth  = regexp.MustCompile(`^(\d{1,2})-([A-Za-z]{3,9})-(\d{4}|\d{2})\b`)
	serialDate  = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	scientific  = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?\d+$`)
	// A count is whole, so a mark before three digits can only group thousands.
	wholeNumber = regexp.MustCompile(`^\+?(\d+|\d{1,3}(?:[,. '’\x{a0}\x{202f}]\d{2,3})*[,. '’\x{a0}\x{202f}]\d{3})(?:[.,]0{1,2})?$`)
)

// isBlank reports whether a cell is one of the ways to write "none".
func isBlank(cell string) bool {
	return slices.Contains([]string{"", "-", "–", "—", "n/a", "#n/a", "na", "null", `\n`, "none", "nan", "never"}, strings.ToLower(cell))
}

func provenOrder(cell string) DateOrder {
	m := numericDate.FindStringSubmatch(cell)
	if m == nil {
		return ""
	}
	first, _ := strconv.Atoi(m[1])
	second, _ := strconv.Atoi(m[3])
	switch {
	case first > 12:
		return DayFirst
	case second > 12:
		return MonthFirst
	}
	return ""
}

// parseDate reads a time with no zone as UTC.
func parseDate(cell string, order DateOrder) (time.Time, error) {
	if isBlank(cell) || strings.HasPrefix(cell, "0000-00-00") {
		return time.Time{}, nil
	}
	if t, err := time.Parse(time.RFC3339, cell); err == nil {
		return inRange(t)
	}
	if serialDate.MatchString(cell) { // a spreadsheet's days since 1899
		days, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		return inRange(time.Date(1899, time.December, 30, 0, 0, int(math.Round(days*24*60*60)), 0, time.UTC))
	}
	text, err := yearFirst(strings.Join(strings.Fields(cell), " "), order)
	if err != nil {
		return time.Time{}, err
	}
	t, err := parseAnyDate(namedMonth.ReplaceAllString(text, "$1 $2 $3"))
	if err != nil {
		return time.Time{}, errors.New("it is not a date: write it like 2024-01-31 17:00")
	}
	if zone, offset := t.Zone(); offset == 0 && !slices.Contains([]string{"", "UTC", "GMT", "Z"}, zone) {
		return time.Time{}, fmt.Errorf("the zone %s is ambiguous: write an offset such as -05:00", zone)
	}
	return inRange(t)
}

func parseAnyDate(text string) (t time.Time, err error) {
	defer func() {
		if recover() != nil { // the library indexes past the end of some malformed dates
			err = errors.ErrUnsupported
		}
	}()
	return dateparse.ParseIn(text, time.UTC)
}

// yearFirst rewrites a date of three numbers that ends in the year, which the library would take as American.
func yearFirst(text string, order DateOrder) (string, error) {
	m := numericDate.FindStringSubmatch(text)
	if m == nil {
		return text, nil
	}
	day, month, year := m[1], m[3], m[4]
	if order == "" {
		order = provenOrder(text)
	}
	switch {
	case order == MonthFirst:
		day, month = month, day
	case order == "" && m[2] != "." && strings.TrimLeft(day, "0") != strings.TrimLeft(month, "0"):
		return "", errors.New("it could start with the day or the month: give --date-order dmy or mdy")
	}
	if len(year) == 2 {
		year = "20" + year
	}
	return fmt.Sprintf("%s/%02s/%02s%s", year, month, day, m[5]), nil
}

func inRange(t time.Time) (time.Time, error) {
	if t = t.UTC(); t.Unix() == 0 {
		return time.Time{}, nil // what many programs write for none
	}
	if t.Year() < 1971 || t.Year() > 9999 {
		return time.Time{}, errors.New("it is not in the years 1971 to 9999")
	}
	return t, nil
}

func parseCount(cell string) (uint64, error) {
	if isBlank(cell) {
		return 0, nil
	}
	if m := wholeNumber.FindStringSubmatch(cell); m != nil {
		digits := strings.Join(strings.FieldsFunc(m[1], func(r rune) bool { return r < '0' || r > '9' }), "")
		if count, err := strconv.ParseUint(digits, 10, 53); err == nil {
			return count, nil
		}
	}
	if scientific.MatchString(cell) {
		count, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if err == nil && count == math.Trunc(count) && count < 1<<53 {
			return uint64(count), nil
		}
	}
	return 0, errors.New("it is not a whole number")
}

func parseBool(cell string) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "1":
		return true, nil
	case "false", "no", "n", "0", "":
		return false, nil
	}
	return false, errors.New("it is not true or false")
}

// codeOf takes a code, "/code/", or a short link with or without its scheme.
func codeOf(cell string) string {
	path, _, _ := strings.Cut(unguard(cell), "?")
	_, rest, hasScheme := strings.Cut(path, "://")
	if hasScheme {
		path = rest
	}
	if host, rest, hasPath := strings.Cut(path, "/"); hasScheme || hasPath && strings.ContainsAny(host, ".:") {
		path = rest
	}
	if code := strings.Trim(path, "/"); code != "" {
		return code
	}
	return cell // no code, which the server will say
}
