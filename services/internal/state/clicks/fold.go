package clicks

import (
	"context"
	"errors"

	"github.com/fxamacker/cbor/v2"

	"github.com/shortline-dev/shortline/services/internal/backend/table"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/state/links"
)

// fold adds deltas to a link's statistics, unless those are erased. It returns table.ErrNotFound if there is no such link.
func (c *counter) fold(ctx context.Context, id link.ID, deltas []delta) error {
	address := links.ClicksAddress(id)
	known, err := table.GetOrZero(ctx, c.table, address)
	if err != nil {
		return err
	}
	_, _, err = table.Modify(ctx, c.table, known, func(item table.Item) (*table.Item, error) {
		if item.Version == 0 { // statistics end with their link, so its first click asks when that is
			l, err := c.links.Get(ctx, id)
			if err != nil {
				return nil, err
			}
			item.Deleted, item.Purge = l.Erased, links.TimeToLive(l)
		}
		stats, err := statsOf(item)
		if errors.Is(err, ErrUnreadable) { // waiting for it would hold up the clicks of a whole partition for ever
			c.logger.Error("a link's statistics are damaged, and start anew", "link", id)
		}
		if item.Deleted || !stats.add(deltas) {
			return nil, nil
		}
		stats.trim()
		data, err := cbor.Marshal(&stats)
		return &table.Item{Address: address, Version: item.Version + 1, Purge: item.Purge, Data: data}, err
	})
	return err
}
