package transfer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shortline-dev/shortline/pkg/canonical"
)

const (
	// headerLines is how far down the header may be.
	headerLines = 30
	// sampleLines are read ahead to learn whether dates start with the day.
	sampleLines = 2000
	sampleBytes = 4 << 20
	separators  = ",;\t|"
)

// layout is how a file is written. With no header it is a list of URLs.
type layout struct {
	separator rune
	header    []string
	columns   columns
	dateOrder DateOrder
}

// readLayout leaves lines at the first row.
func readLayout(lines *lineReader, options Options) (layout, error) {
	if first, _ := lines.peek(0); strings.HasPrefix(first.text, "PK\x03\x04") || strings.Contains(first.text, "\x00") {
		return layout{}, errors.New(`the file is not plain text: save it as "CSV UTF-8"`)
	}
	if options.List {
		return layout{}, nil
	}
	var best layout
	var end int
	// The header is the row that names the most fields, since a title above it may name one by chance.
	for i := range headerLines {
		if _, more := lines.peek(i); !more {
			break
		}
		for _, separator := range separators {
			cells, count, _ := lines.record(i, separator)
			c := matchColumns(cells, options.Columns)
			if c.has(URL) && (len(c) > len(best.columns) || i+count == end && len(cells) > len(best.header)) {
				best, end = layout{separator: separator, header: cells, columns: c}, i+count
			}
		}
		if next, _ := lines.peek(i); strings.Contains(next.text, "://") && best.header != nil {
			break // the rows have begun
		}
	}
	if best.header == nil {
		return layout{}, checkList(lines, options)
	}
	lines.skip(end)
	best.dateOrder = options.DateOrder
	if best.dateOrder == "" {
		best.dateOrder = best.guessDateOrder(lines)
	}
	return best, best.columns.check(best.header, options.Columns)
}

// checkList refuses a table whose header is missing or unknown. Its rows would pass for URLs with commas.
func checkList(lines *lineReader, options Options) error {
	for field, name := range options.Columns {
		if name != "" && name != Ignore {
			return fmt.Errorf("--%s-column: no row near the top has both a column %q and one of destinations (--url-column)", field, name)
		}
	}
	for _, separator := range separators {
		var filled, split int
		var first line
		for i := range headerLines {
			next, _ := lines.peek(i)
			if text := strings.TrimSpace(next.text); text == "" || text[0] == '#' {
				continue
			}
			if cells, _, _ := lines.record(i, separator); len(cells) > 1 {
				if split++; split == 1 {
					first = next
				}
			} else if _, err := canonical.URL(next.text); err != nil {
				continue // a title or a footer, which a table may have as well as a list
			}
			filled++
		}
		if split > 1 && split*5 >= filled*4 || split == 1 && filled == 1 && !strings.Contains(first.text, "://") {
			return fmt.Errorf("line %d, %.80q, has columns, and none is known to hold the destination: name it with "+
				"--url-column, add a header, or give --list if each line is one URL", first.number, first.text)
		}
	}
	return nil
}

// guessDateOrder returns "" unless the first rows prove one order.
func (l layout) guessDateOrder(lines *lineReader) DateOrder {
	proven := map[DateOrder]bool{}
	for i, size := 0, 0; i < sampleLines && size < sampleBytes; {
		next, more := lines.peek(i)
		if !more {
			break
		}
		cells, count, _ := lines.record(i, l.separator)
		for _, field := range []Field{Created, Expires, purge} {
			proven[provenOrder(l.cell(cells, field))] = true
		}
		i, size = i+count, size+len(next.text)
	}
	switch {
	case proven[DayFirst] == proven[MonthFirst]:
		return ""
	case proven[DayFirst]:
		return DayFirst
	}
	return MonthFirst
}

func (l layout) cell(cells []string, field Field) string {
	if i, ok := l.columns[field]; ok && i < len(cells) {
		return cells[i]
	}
	return ""
}
