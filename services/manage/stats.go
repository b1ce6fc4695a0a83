package manage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/services/internal/state/clicks"
)

const shownNames = 20

type statsJSON struct {
	Domain         string     `json:"domain,omitempty"`
	Code           string     `json:"code"`
	Clicks         uint64     `json:"clicks"`
	BotClicks      uint64     `json:"bot_clicks"`
	ImportedClicks uint64     `json:"imported_clicks"`
	Days           []dayJSON  `json:"days"`
	Referrers      []rankJSON `json:"referrers"`
	Browsers       []rankJSON `json:"browsers"`
	Devices        []rankJSON `json:"devices"`
	Countries      []rankJSON `json:"countries"`
}

type dayJSON struct {
	Date      string `json:"date"`
	Clicks    uint64 `json:"clicks"`
	BotClicks uint64 `json:"bot_clicks"`
}

type rankJSON struct {
	Name   string `json:"name"`
	Clicks uint64 `json:"clicks"`
}

func (s *service) stats(ctx context.Context, r request) (int, any, error) {
	l, err := s.findOwn(ctx, r)
	if err != nil {
		return 0, nil, err
	}
	stats, err := clicks.Read(ctx, s.table, l.ID())
	shown := statsJSON{
		Domain: l.Domain, Code: l.Code, Clicks: l.ImportedClicks + stats.Total.People, BotClicks: stats.Total.Bots, ImportedClicks: l.ImportedClicks,
		Days: []dayJSON{}, Referrers: ranks(stats.Referrers), Browsers: ranks(stats.Browsers),
		Devices: ranks(stats.Devices), Countries: ranks(stats.Countries),
	}
	for _, day := range slices.Sorted(maps.Keys(stats.Days)) {
		date := time.Unix(0, 0).UTC().AddDate(0, 0, int(day)).Format(time.DateOnly)
		shown.Days = append(shown.Days, dayJSON{date, stats.Days[day].People, stats.Days[day].Bots})
	}
	return fasthttp.StatusOK, shown, err
}

func ranks(ranking clicks.Ranking) []rankJSON {
	shown := []rankJSON{}
	for _, name := range ranking.Top(shownNames) {
		shown = append(shown, rankJSON{name, ranking[name]})
	}
	return shown
}
