package transfer

import (
	"slices"
	"strings"
)

// product is a program whose files have a header that only it explains. All names here are folded.
type product struct {
	name string
	// signs are headers that its files all have. A bar separates alternatives.
	signs []string
	// names come after a field's usual ones.
	names map[Field][]string
	// harmless headers look as if they changed who gets where, and don't.
	harmless []string
	// These are set if its links do so unless they are told otherwise.
	forwardsQuery, matchesAnyCase bool
}

var (
	shortline = &product{
		name: "Shortline", signs: []string{"anycase|takendown"}, harmless: []string{"blocked"},
		names: map[Field][]string{
			kind: {"kind"}, owner: {"owner"}, anyCase: {"anycase"}, takenDown: {"takendown"}, erased: {"erased"}, rules: {"rules"}, visits: {"visits"},
			reason: {"takedownreason"},
		},
	}
	polr   = &product{name: "Polr", signs: []string{"shorturl", "longurl", "secretkey|iscustom"}, harmless: []string{"iscustom"}}
	golink = &product{name: "golink", signs: []string{"short", "long"}, names: map[Field][]string{URL: {"long"}, Code: {"short"}}, matchesAnyCase: true}

	unknownProduct = &product{}
)

// An archived link of Bitly, Dub or Short.io is only hidden from its owner's list.
var products = []*product{
	shortline, polr, golink,
	{name: "Kutt", signs: []string{"address", "target"}, names: map[Field][]string{Code: {"address"}, Title: {"description"}}, harmless: []string{"bannedbyid"}},
	{name: "Shlink", signs: []string{"shortcode", "longurl|forwardquery|validsince"}, forwardsQuery: true},
	{name: "Rebrandly", signs: []string{"slashtag"}, harmless: []string{"ispublic"}},
	{
		name: "Short.io", signs: []string{"originalurl", "path|originalpath|idstring|secureshorturl"},
		names: map[Field][]string{Code: {"path", "originalpath"}}, harmless: []string{"archived", "passwordcontact"}, forwardsQuery: true,
	},
	{name: "Bitly", signs: []string{"bitlink|custombitlink|custombitlinks|engagements"}, harmless: []string{"archived"}},
	{name: "chhoto-url", signs: []string{"shorturl|shortlink", "longurl|longlink", "hits"}, names: map[Field][]string{Title: {"notes"}}},
	{
		name: "Dub", signs: []string{"shortlink", "destinationurl|key"},
		names: map[Field][]string{Code: {"key"}, iosURL: {"ios"}, androidURL: {"android"}}, harmless: []string{"archived", "publicstats"},
	},
	{
		name: "Sink", signs: []string{"id", "slug", "url", "createdat", "updatedat"},
		names: map[Field][]string{Title: {"comment"}, iosURL: {"apple"}, androidURL: {"google"}},
	},
	{name: "YOURLS", signs: []string{"keyword|shorturl", "url", "timestamp"}},
	// Elsewhere a source is a campaign's.
	{name: "YOURLS", signs: []string{"source", "target"}, names: map[Field][]string{Code: {"source"}}},
	{signs: []string{"from", "to"}, names: map[Field][]string{URL: {"to"}, Code: {"from"}}},
}

func productOf(folded []string) *product {
	lacks := func(sign string) bool {
		return !slices.ContainsFunc(strings.Split(sign, "|"), func(name string) bool { return slices.Contains(folded, name) })
	}
	for _, p := range products {
		if !slices.ContainsFunc(p.signs, lacks) {
			return p
		}
	}
	return unknownProduct
}

// everyName returns the headers that these fields have in any product's files, or by a flag.
func everyName(given map[Field]string, wanted ...Field) map[string]bool {
	all := map[string]bool{}
	for _, f := range fields {
		if !slices.Contains(wanted, f.Field) {
			continue
		}
		names := slices.Concat(f.names, []string{fold(given[f.Field])})
		for _, p := range products {
			names = append(names, p.names[f.Field]...)
		}
		for _, name := range names {
			all[name] = name != ""
		}
	}
	return all
}
