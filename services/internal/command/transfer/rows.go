package transfer

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shortline-dev/shortline/pkg/client"
)

// derivedCodeLength gives 59 bits.
const derivedCodeLength = 10

// Options say how to read a file that doesn't say so itself.
type Options struct {
	// Columns has the header of a field's column, or Ignore.
	Columns   map[Field]string
	DateOrder DateOrder
	// List takes each line as one URL.
	List bool
}

// row is a link of the file, or why its line has none.
type row struct {
	line int
	link client.NewLink
	// uncoded is set if the file gave the link no code.
	uncoded bool
	err     error
}

// file is an open list or table of links.
type file struct {
	layout
	lines *lineReader
	// owner goes into the codes that are derived.
	owner string
}

func openFile(r io.Reader, options Options, owner string) (*file, error) {
	lines := newLineReader(r)
	l, err := readLayout(lines, options)
	return &file{layout: l, lines: lines, owner: owner}, cmp.Or(lines.scanner.Err(), err)
}

// rows yields every link. Afterwards, readError says whether the file was read to its end.
func (f *file) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		for next, more := f.lines.peek(0); more; next, more = f.lines.peek(0) {
			read := f.readRecord
			if f.header == nil {
				read = f.readListed
			}
			links, count, err := read(next)
			f.lines.skip(count)
			if err != nil && !yield(row{line: next.number, err: err}) {
				return
			}
			for _, l := range links {
				uncoded := l.Code == "" && l.Alias == ""
				if uncoded && l.ExternalID == "" {
					l = f.withCode(l)
				}
				if !yield(row{line: next.number, link: l, uncoded: uncoded}) {
					return
				}
			}
		}
	}
}

func (f *file) readError() error { return f.lines.scanner.Err() }

func (f *file) readListed(l line) (links []client.NewLink, lines int, err error) {
	text := strings.TrimSpace(l.text)
	if quoted := len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"'; quoted {
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	switch {
	case l.err != nil:
		return nil, 1, l.err
	case strings.Trim(text, separators) == "" || text[0] == '#':
		return nil, 1, nil
	case strings.Contains(text, "\t") || strings.Contains(text, " http://") || strings.Contains(text, " https://"):
		return nil, 1, errors.New("the line has more than one URL or cell, and the file has no header")
	}
	return []client.NewLink{{URL: text}}, 1, nil
}

func (f *file) readRecord(l line) (links []client.NewLink, lines int, err error) {
	if len(f.header) == 1 { // one column needs no quotes around a comma
		if fold(l.text) == fold(f.header[0]) {
			return nil, 1, nil
		}
		l.text = strings.TrimRight(l.text, string(f.separator))
		return f.readListed(l)
	}
	cells, lines, err := f.lines.record(0, f.separator)
	switch {
	case err != nil:
		return nil, lines, err
	case len(cells) == 0, slices.Equal(cells, f.header), strings.HasPrefix(l.text, "#") && f.cell(cells, URL) == "":
		return nil, lines, nil
	case len(cells) > len(f.header):
		return nil, lines, fmt.Errorf("the row has %d cells and the header %d: put quotes around a cell that has a %q", len(cells), len(f.header), f.separator)
	}
	links, err = f.linksOf(cells)
	return links, lines, err
}

// linksOf returns a link for each code of the row. The first gets the clicks, so that their total stays right.
func (f *file) linksOf(cells []string) ([]client.NewLink, error) {
	var failed error
	date := func(cell string) (time.Time, error) { return parseDate(cell, f.dateOrder) }
	l := client.NewLink{
		URL: f.cell(cells, URL), Title: titleOf(f.cell(cells, Title)), Owner: f.cell(cells, owner),
		Kind:      client.Kind(strings.ToLower(f.cell(cells, kind))),
		CreatedAt: parsed(f, cells, Created, date, &failed), ExpiresAt: parsed(f, cells, Expires, date, &failed),
		Clicks: parsed(f, cells, Clicks, parseCount, &failed), TakenDown: parsed(f, cells, takenDown, parseBool, &failed),
		Deleted:    parsed(f, cells, deleted, parseBool, &failed) || parsed(f, cells, status, isDeleted, &failed),
		ExternalID: parsed(f, cells, ExternalID, parseExternalID, &failed), PurgeAt: parsed(f, cells, purge, date, &failed),
		Erased: parsed(f, cells, erased, parseBool, &failed),
	}
	foldsCase := parsed(f, cells, anyCase, parseBool, &failed)
	codes, err := f.codesOf(cells)
	if err := cmp.Or(failed, err, f.checkFilled(l, codes)); err != nil {
		return nil, err
	}
	links := make([]client.NewLink, len(codes))
	for i, code := range codes {
		if foldsCase {
			l.Alias = code
		} else {
			l.Code = code
		}
		links[i], l.Clicks = l, 0
	}
	return links, nil
}

// checkFilled refuses a row that lacks a cell which its link needs.
func (f *file) checkFilled(l client.NewLink, codes []string) error {
	uncoded := slices.Contains(codes, "")
	switch {
	case l.URL == "" && (!l.Erased || uncoded):
		return fmt.Errorf("the row has nothing under %q", f.header[f.columns[URL]])
	case uncoded && l.ExternalID == "" && f.columns.has(ExternalID) && l.Kind != client.Hash:
		// It would get a link that it shares with other rows, in a file that asks for one each.
		return fmt.Errorf("the row has no code, and nothing under %q: fill it in, or give --external-id-column=-", f.header[f.columns[ExternalID]])
	}
	return nil
}

// parsed keeps the first error in failed.
func parsed[T any](f *file, cells []string, field Field, parse func(string) (T, error), failed *error) T {
	value, err := parse(f.cell(cells, field))
	if err != nil && *failed == nil {
		*failed = fmt.Errorf("%s %.60q: %w", f.header[f.columns[field]], f.cell(cells, field), err)
	}
	return value
}

func isDeleted(status string) (bool, error) {
	switch strings.ToLower(status) {
	case "deleted", "removed":
		return true, nil
	case "blocked", "banned", "disabled", "inactive", "expired":
		return false, errors.New("the link was not live, and importing it would make it so: change or clear this cell")
	}
	return false, nil
}

// codesOf returns one empty code for a row that has none.
func (f *file) codesOf(cells []string) ([]string, error) {
	code, fromLink := codeOf(f.cell(cells, Code)), codeOf(f.cell(cells, shortLink))
	if code != "" && fromLink != "" && !strings.HasSuffix("/"+fromLink, "/"+code) {
		// A spreadsheet turns the code 007 into 7, and leaves the short link alone.
		if _, err := strconv.ParseFloat(fromLink, 64); err != nil && !strings.EqualFold(code, fromLink) {
			return nil, fmt.Errorf("the code is %.70q but the short link has %.70q: choose with --code-column", code, fromLink)
		}
		code = fromLink
	}
	var codes []string
	if code = cmp.Or(code, fromLink); code != "" {
		codes = append(codes, code)
	}
	if extra := f.cell(cells, ExtraCodes); !isBlank(extra) {
		for name := range strings.FieldsFuncSeq(extra, func(r rune) bool { return strings.ContainsRune(separators+" \n", r) }) {
			if !slices.Contains(codes, codeOf(name)) {
				codes = append(codes, codeOf(name))
			}
		}
	}
	if codes == nil {
		return []string{""}, nil
	}
	return codes, nil
}

// withCode gives a link the same code on every run. A bare URL becomes a hash link. Anything more needs a named
// one, whose code comes from all that the row says but its clicks, which grow between two exports.
func (f *file) withCode(l client.NewLink) client.NewLink {
	if l.Kind == client.Hash || l == (client.NewLink{URL: l.URL}) {
		l.Kind = client.Hash
		return l
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d", cmp.Or(l.Owner, f.owner), l.URL, l.Title, l.CreatedAt.Unix(), l.ExpiresAt.Unix()))
	digits := new(big.Int).SetBytes(sum[:]).Text(62)
	l.Code = digits[len(digits)-derivedCodeLength:]
	return l
}
