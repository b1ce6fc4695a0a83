package main

import (
	"context"
	"errors"
	"fmt"
)

type setupCommand struct {
	Partitions int `placeholder:"N" help:"Partitions of each topic, fixed from then on. By default 12."`
	backendFlags
	dataFlag
}

func (s *setupCommand) Run(ctx context.Context, c console) (err error) {
	if err := errors.Join(s.needSecret(), atLeast("partitions", s.Partitions, 0)); err != nil {
		return err
	}
	b, err := s.open(ctx, s.Data, s.logger(c.err))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	partitions := 1
	if b.folder == nil {
		if partitions, err = b.log.Setup(ctx, s.Partitions); err != nil {
			return err
		}
		if err := b.table.Setup(ctx); err != nil {
			return err
		}
	}
	if err := b.Setup(ctx, partitions, b.codes, s.AllowSecretChange); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "Set up. Partitions: %d. Code length: %d.\n", partitions, b.codes.Length())
	return err
}
