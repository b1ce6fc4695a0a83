package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/shortline-dev/shortline/services/internal/datadir"
)

type backupCommand struct {
	File string `arg:"" help:"The zip file to write. One that is there is replaced only by a whole backup."`
	serverFlags
}

func (b *backupCommand) Run(ctx context.Context, c console) error {
	server, err := b.client()
	if err != nil {
		return err
	}
	if info, err := os.Stat(b.File); err == nil && !info.Mode().IsRegular() {
		return errors.New(b.File + " is not a regular file")
	}
	if err := datadir.WriteFile(b.File, func(w io.Writer) error { return server.Backup(ctx, w) }); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "Wrote %s. Keep it private: it has any secret and admin key that the data folder has.\n", b.File)
	return err
}

type restoreCommand struct {
	File string `arg:"" help:"A file that 'shortline backup' wrote."`
	Data string `default:"data" help:"The data folder to make."`
}

func (r *restoreCommand) Run(c console) error {
	if err := datadir.Restore(r.File, r.Data); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.out, "Restored into %s.\n", r.Data)
	return err
}
