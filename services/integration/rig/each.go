package rig

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Each calls do for 0 to count-1, as that many clients would, and stops at the first error.
func Each(count, clients int, do func(i int) error) error {
	all, ctx := errgroup.WithContext(context.Background())
	all.SetLimit(clients)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		all.Go(func() error {
			if err := do(i); err != nil {
				return fmt.Errorf("number %d: %w", i, err)
			}
			return nil
		})
	}
	return all.Wait()
}
