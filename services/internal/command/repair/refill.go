package repair

import (
	"context"
	"time"

	"github.com/shortline-dev/shortline/services/internal/state/deployment"
)

// Refill applies all of the log to a table that has lost items of any kind. The services find a domain only through
// the roll, which may be among those, so it first looks through the table for the domains that are left.
func Refill(ctx context.Context, d *deployment.Deployment, progress Progress, summary *Summary) error {
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := d.Table.Scan(ctx, cursor, scanPage)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			d.Alarm.Notice(d.Domains.Observe(item))
		}
		cursor = page.Next
	}
	return Since(ctx, d, time.Unix(0, 0), progress, summary)
}
