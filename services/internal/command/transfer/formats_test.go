package transfer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/shortline-dev/shortline/pkg/client"
)

var twoLinks = []client.NewLink{{Code: "a", URL: "https://a.example/"}, {Code: "b", URL: "https://b.example/"}}

func TestEveryShapeOfJSONAndOfARedirectMap(t *testing.T) {
	const a, b = `{"code":"a","url":"https://a.example/"}`, `{"url":"https://b.example/","code":"b"}`
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(a + b)
	require.NoError(t, err)
	for _, file := range []string{
		a + "\r\n\r\n" + b, "\ufeff\n[" + a + "," + b + "]", utf16, "[[" + a + "],[" + b + "]]", `[{"links":[` + a + `]},{"links":[` + b + `]}]`,
		`{"code":200,"url":"https://api.example/","data":{"items":[` + a + "," + b + `]}}`,
		`{"my_table":[` + a + "," + b + `],"count":2}`,
		`{"a":{"url":"https://a.example/"},"b":{"url":"https://b.example/"}}`,
		`{"a":"https://a.example/","b":"https://b.example/"}`,
		"# Talks\n/a https://a.example/ 301!\n\n  /b/\thttps://b.example/  # why",
		"map $uri $new {\n  default \"\";\n  /a https://a.example/;\n  ~^/b/?$ \"https://b.example/\" ;\n}",
		"\"/a\" 'https://a.example/';\n/b https://b.example/;",
		"from,to\n/a,https://a.example/\n/b,https://b.example/",
	} {
		links, refusals := read(file, Options{})
		assert.Empty(t, refusals, file)
		assert.Equal(t, twoLinks, links, file)
	}
}

func TestARuleThatNoLinkCanStandForIsReported(t *testing.T) {
	for rule, cause := range map[string]string{
		"/ https://c.example/": "root_url", "/blog/* https://c.example/:splat": "pattern", "/u/:id https://c.example/": "pattern",
		"/c id=:id https://c.example/": "query", "/c https://c.example/ 200": "status", "/c https://c.example/ 302 Country=de": "some visitors",
		"/c": "not one path", "default https://c.example/;": "not_found_url", "~^/c/(.*)$ https://c.example/$1;": "pattern",
		"/c https://c.example/$is_args$args;": "variable", "/c?d=1 https://c.example/;": "query", "include more.map;": "not one path",
	} {
		links, refusals := read("/a https://a.example/\n"+rule+"\n/b https://b.example/", Options{})
		assert.Equal(t, twoLinks, links, rule)
		assert.Regexp(t, "^line 2: .*"+cause, strings.Join(refusals, ""), rule)
	}
}

func TestJSONThatIsUnclearOrCostlyIsRefusedWhole(t *testing.T) {
	const good = `{"code":"a","url":"a.example"}` + "\n"
	var manyKeys strings.Builder
	for i := range maxKeys {
		fmt.Fprintf(&manyKeys, `{"url":"a.example","k%d":1}`, i)
	}
	for file, cause := range map[string]string{
		good + good + `{"code":"b",}`:                                     "line 3: .*not valid",
		"[" + good + "," + good:                                           "cut off",
		good + `{"url":"caf` + "\xe9" + `"}`:                              "line 2: .*--encoding",
		good + `{"url":"` + strings.Repeat("x", 2*maxRecordBytes):         "line 2: .*1 MiB",
		strings.Repeat("[", 100_000):                                      "deep",
		good + strings.Repeat(`{"a":`, 100):                               "deep",
		good + `{"url":"a","b":` + strings.Repeat("[", 100_000):           "depth",
		manyKeys.String():                                                 "different keys",
		`[["code","url"],["a","a.example"]]`:                              "rows are arrays",
		`{"Ziel":"https://a.example/"}` + `{"Ziel":"https://b.example/"}`: "--url-column",
		`{"Ziel":"https://a.example/","Name":"a"}`:                        "--url-column",
		"// links\n" + good:                                               "line 2 looks like JSON",
		`{"links":[]}`:                                                    "no links",
	} {
		links, refusals := read(file, Options{})
		assert.Empty(t, links, cause)
		assert.Regexp(t, cause, strings.Join(refusals, ""))
	}
}

func TestABadLinkInJSONIsReportedWithItsLine(t *testing.T) {
	links, refusals := read(`{"Short":"a","Long":"https://a.example/"}

{"Short":"who","Long":"https://c.example/{{.Path}}"}
{"Short":"none"}
{"Short":"b","Long":"https://b.example/"}`, Options{})
	assert.Equal(t, twoLinks, links)
	assert.Regexp(t, `^line 3: .*template.*\nline 4: .*nothing under "Long"$`, strings.Join(refusals, "\n"))
}

func TestThePlanSaysThatMorePagesFollow(t *testing.T) {
	for end, says := range map[string]bool{`"list_complete":false`: true, `"pagination":{"next":"x"}`: true, `"list_complete":true`: false} {
		f, err := openFile(strings.NewReader(`{"links":[{"url":"a.example"}],`+end+`}`), Options{}, "team")
		f.close()
		require.NoError(t, err)
		assert.Equal(t, says, strings.Contains(strings.Join(f.plan(), " "), "more follow"), end)
	}
}

// workbook has a sheet for each list of rows, which starts at its cell B2.
func workbook(t *testing.T, from1904 bool, sheets ...[][]any) string {
	book := excelize.NewFile()
	require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	for i, rows := range sheets {
		name := fmt.Sprint("Sheet", i+1)
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		for j, cells := range rows {
			require.NoError(t, book.SetSheetRow(name, fmt.Sprint("B", j+2), &cells))
		}
	}
	packed, err := book.WriteToBuffer()
	require.NoError(t, err)
	return packed.String()
}

func TestWorkbooks(t *testing.T) {
	made := day.Add(10 * time.Hour)
	notes := [][]any{{"Ask before you change these."}}
	table := [][]any{{"Our links"}, {"Code", "URL", "Title", "Created", "Clicks", "Disabled"}, {7, page, "two\nlines", made, 1234, false}, {}, {"off", page, nil, nil, nil, true}}
	for _, from1904 := range []bool{false, true} {
		links, refusals := read(workbook(t, from1904, notes, table), Options{})
		assert.Equal(t, []client.NewLink{{Code: "7", URL: page, Title: "two\nlines", CreatedAt: made, Clicks: 1234}}, links)
		assert.Regexp(t, "^line 6: .*not live", strings.Join(refusals, ""))
	}
	twoSheets := workbook(t, false, table, [][]any{{page + ",b"}})
	links, refusals := read(twoSheets, Options{})
	assert.Empty(t, links)
	assert.Contains(t, strings.Join(refusals, ""), "--sheet")
	links, refusals = read(twoSheets, Options{Sheet: "sheet2"})
	assert.Empty(t, refusals)
	assert.Equal(t, []client.NewLink{{URL: page + ",b", Kind: client.Hash}}, links)
}

func TestAnArchiveThatUnpacksToTooMuchIsRefused(t *testing.T) {
	for part, cause := range map[string]string{"xl/workbook.xml": "too large", "links.csv": "no xlsx workbook"} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		w, err := archive.Create(part)
		require.NoError(t, err)
		_, err = w.Write(make([]byte, 2<<20))
		require.NoError(t, errors.Join(err, archive.Close()))
		_, refusals := read(packed.String(), Options{})
		assert.Contains(t, strings.Join(refusals, ""), cause)
	}
}
