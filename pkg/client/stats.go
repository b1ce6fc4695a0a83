package client

import "context"

// Stats is a link's clicks.
type Stats struct {
	// Clicks is all but bots', and includes ImportedClicks.
	Clicks         uint64 `json:"clicks"`
	BotClicks      uint64 `json:"bot_clicks"`
	ImportedClicks uint64 `json:"imported_clicks"`
	// Days are those that had a click, oldest first.
	Days      []Day  `json:"days"`
	Referrers []Rank `json:"referrers"`
	Browsers  []Rank `json:"browsers"`
	Devices   []Rank `json:"devices"`
	Countries []Rank `json:"countries"`
}

// Day is the clicks of one day in UTC.
type Day struct {
	// Date has the form 2006-01-02.
	Date      string `json:"date"`
	Clicks    uint64 `json:"clicks"`
	BotClicks uint64 `json:"bot_clicks"`
}

// Rank is an entry of a top list.
type Rank struct {
	Name   string `json:"name"`
	Clicks uint64 `json:"clicks"`
}

// Stats returns the clicks of a link that Get can reach.
func (c *Client) Stats(ctx context.Context, code string) (Stats, error) {
	return get[Stats](ctx, c, linkPath(code)+"/stats")
}
