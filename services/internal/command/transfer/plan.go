package transfer

import (
	"cmp"
	"fmt"
	"strings"
)

// plan says, in sentences, how the file is going to be read. It is empty if the file's format is not known.
func (f *file) plan() []string {
	switch {
	case f.lines == nil:
		return nil
	case f.header == nil:
		return []string{"Reading a list: each line is one URL."}
	}
	opening := "Reading " + f.format
	if f.product.name != "" {
		opening += " that looks like " + f.product.name + "'s"
	}
	var read, unread []string
	for _, field := range fields {
		if f.has(field.Field) {
			read = append(read, fmt.Sprintf("%.60q is %s", f.labelOf(field.Field), field.meaning))
		}
	}
	for _, i := range f.unread() {
		unread = append(unread, fmt.Sprintf("%.60q", f.label(i)))
	}
	if unread == nil {
		unread = []string{"none"}
	}
	sentences := []string{opening + ".", "Columns: " + strings.Join(read, ", ") + ".", "Not read: " + strings.Join(unread, ", ") + "."}
	if !f.has(Code) && !f.has(shortLink) && !f.has(ExtraCodes) && !f.has(ExternalID) {
		sentences = append(sentences, "No column is read as the code, so every link gets a new one.")
	}
	source := cmp.Or(f.product.name, "The old server")
	if f.product.forwardsQuery && !f.has(forwardQuery) && !f.options.ForwardQuery {
		sentences = append(sentences, source+" forwards a visitor's query by default. These links will do so only with --forward-query.")
	}
	if f.product.matchesAnyCase && !f.options.AnyCase {
		sentences = append(sentences, source+" matches a code in any letter case. These links will do so only with --any-case.")
	}
	return append(sentences, f.remarks...)
}
