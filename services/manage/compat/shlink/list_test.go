package shlink

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
	"pgregory.net/rapid"

	"github.com/shortline-dev/shortline/services/manage/compat"
)

// listOf asks for a list of an owner whose links are called 0, 1 and so on, and come in pages of perPage.
func listOf(links, perPage int, query string) (page[shortURL], error) {
	do := func(_ context.Context, call compat.Call, result any) (int, error) {
		if code, isOne := strings.CutPrefix(call.Path, "/links/"); isOne {
			return 200, json.Unmarshal(fmt.Appendf(nil, `{"code":%q}`, code), result)
		}
		start, _ := strconv.Atoi(call.Query.Get("cursor"))
		var items []string
		for i := start; i < min(start+perPage, links); i++ {
			items = append(items, fmt.Sprintf(`{"code":"%d"}`, i))
		}
		next := ""
		if start+perPage <= links {
			next = strconv.Itoa(start + perPage)
		}
		return 200, json.Unmarshal(fmt.Appendf(nil, `{"links":[%s],"next_cursor":%q}`, strings.Join(items, ","), next), result)
	}
	r := request{Host: compat.Host{Now: time.Now}, api: compat.API{Do: do, Walks: semaphore.NewWeighted(1)}, query: parseQuery([]byte(query))}
	answer, err := r.list(context.Background())
	if err != nil {
		return page[shortURL]{}, err
	}
	return answer.(map[string]any)["shortUrls"].(page[shortURL]), nil
}

// A client that reads every numbered page gets each link once and in order, or else meets a refusal.
func TestAPartOfAListNeverPassesForTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		links, perPage, size := rapid.IntRange(0, 70).Draw(t, "links"), rapid.IntRange(1, 4).Draw(t, "perPage"), rapid.IntRange(5, 30).Draw(t, "size")
		read := 0
		for number, pages := 1, 1; number <= pages; number++ {
			got, err := listOf(links, perPage, fmt.Sprintf("page=%d&itemsPerPage=%d", number, size))
			if err != nil {
				require.ErrorIs(t, err, compat.ErrTooMany)
				require.GreaterOrEqual(t, links, 20*perPage)
				return
			}
			require.True(t, got.Pagination.TotalItems == links || got.Pagination.LowerBound && got.Pagination.TotalItems < links)
			for _, l := range got.Data {
				require.Equal(t, strconv.Itoa(read), l.ShortCode)
				read++
			}
			pages = got.Pagination.PagesCount
		}
		require.Equal(t, links, read)
	})
}

func TestOnlyTheNewestFirstOrderGoesPastTheBound(t *testing.T) {
	whole, err := listOf(10_000, 1000, "orderBy=shortCode-DESC&itemsPerPage=1")
	require.NoError(t, err)
	assert.Equal(t, []any{"9999", 10_000, false}, []any{whole.Data[0].ShortCode, whole.Pagination.TotalItems, whole.Pagination.LowerBound})
	part, err := listOf(10_001, 1000, "itemsPerPage=1")
	require.NoError(t, err)
	assert.True(t, part.Pagination.LowerBound)
	for _, query := range []string{"orderBy=shortCode-DESC", "orderBy=dateCreated-ASC", "itemsPerPage=-1"} {
		_, err := listOf(100, 1, query)
		assert.ErrorIs(t, err, compat.ErrTooMany, query)
	}
}

func TestPastTheBoundTagsHaveNamesButNoCounts(t *testing.T) {
	do := func(_ context.Context, call compat.Call, result any) (int, error) {
		if call.Path == "/tags" {
			return 200, json.Unmarshal([]byte(`{"tags":[{"tag":"old"},{"tag":"NEW"}]}`), result)
		}
		return 200, json.Unmarshal([]byte(`{"links":[{"tags":["new"]}],"next_cursor":"endless"}`), result)
	}
	r := request{api: compat.API{Do: do, Walks: semaphore.NewWeighted(1)}}
	answer, err := r.tags(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"new", "old"}, answer.(map[string]any)["tags"].(page[string]).Data)
	_, err = r.tagStats(t.Context())
	assert.ErrorIs(t, err, compat.ErrTooMany)
}
