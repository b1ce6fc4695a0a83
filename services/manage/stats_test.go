package manage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/counts"
	dt "github.com/shortline-dev/shortline/services/internal/state/deploymenttest"
)

// fillTag stores links with the tag "spring", and gives that tag a click of each, spread over 400 days.
func fillTag(t testing.TB, b *dt.Backends, links int) {
	const clicksAtLeast = 400 * 96
	var creates errgroup.Group
	creates.SetLimit(4096)
	for i := range links {
		creates.Go(func() error {
			_, err := b.Links.Restore(t.Context(), &link.Link{
				Code: fmt.Sprintf("c%07d", i), Url: "https://example.com/", Version: 1, CreatedMicros: int64(1 + i), Owner: "admin", Tags: []string{"spring"},
			})
			return err
		})
	}
	require.NoError(t, creates.Wait())
	var share counts.Share
	for i := range max(links, clicksAtLeast) {
		share.Deltas = append(share.Deltas, counts.Delta{
			From:    &counts.Origin{Counted: b.Now().Add(-time.Duration(i%clicksAtLeast) * 15 * time.Minute).Unix()},
			Visitor: &event.Visitor{ReferrerHost: fmt.Sprint(i%97, ".example"), Browser: "Firefox", Country: "DE"}, Clicks: 1,
		})
	}
	require.NoError(t, counts.Folder{Table: b.Table}.Totals(t.Context(), &counts.Batch{Number: 1}, counts.OfTag("admin", "spring"), []counts.Share{share}))
}

func BenchmarkTagStats(b *testing.B) {
	for _, links := range []int{10, 1_000_000} {
		b.Run(fmt.Sprint(links, " links"), func(b *testing.B) {
			backends := dt.New(b)
			fillTag(b, backends, links)
			call := serve(backends, backends.Join())
			for b.Loop() {
				answer := call(admin, "GET", "/tags/spring/stats?tz=Asia/Kolkata", "")
				require.Contains(b, answer.Body, fmt.Sprintf(`"tag":"spring","clicks":%d,`, max(links, 400*96)))
			}
		})
	}
}

func TestAListReadsOneItemForEachLinksClicks(t *testing.T) {
	b := dt.New(t)
	p := b.Join()
	call := serve(b, p)
	for i := range 5 {
		share := counts.Share{Link: link.ID{Code: call(admin, "POST", "/links", `{"url":"example.com"}`).Text("code")}}
		for host := range 50 * i { // all but the first get an archive
			share.Deltas = append(share.Deltas, counts.Delta{
				From: &counts.Origin{Sequence: uint64(1 + host), Counted: 1}, Visitor: &event.Visitor{ReferrerHost: fmt.Sprint(strings.Repeat("r", 60), host)}, Clicks: 1,
			})
		}
		require.NoError(t, counts.Folder{Table: b.Table}.Link(t.Context(), &counts.Batch{Number: 1}, share, func() (s counts.Subject, err error) { return s, nil }))
	}
	for _, path := range []string{"/links", "/export"} {
		before := p.Count(dt.Get)
		assert.Contains(t, call(admin, "GET", path, "").Body, `"clicks":200`)
		assert.Equal(t, 5, p.Count(dt.Get)-before)
	}
}
