package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/internal/datadir"
)

// serverFlags say which running server a command talks to.
type serverFlags struct {
	Server string `default:"http://127.0.0.1:8080" help:"The server's URL."`
	Key    string `required:"" placeholder:"KEY" help:"An API key. A data folder keeps the admin's in the file admin-key."`
}

func (f serverFlags) client() (*client.Client, error) {
	c, err := client.New(f.Server, f.Key)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return c, nil
}

type keysCommand struct {
	serverFlags
	Create createKeyCommand `cmd:"" help:"Make a key, and print it. It is never shown again."`
	List   listKeysCommand  `cmd:"" help:"List the keys."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke a key. Its links go on working, and pass to the next key of that name."`
}

type createKeyCommand struct {
	Name string      `arg:"" help:"The key's name, which is the owner of its links."`
	Role client.Role `default:"user" enum:"user,admin" help:"Either user or admin."`
}

func (k *createKeyCommand) Run(ctx context.Context, c console, keys *keysCommand) error {
	server, err := keys.client()
	if err != nil {
		return err
	}
	key, err := server.CreateKey(ctx, k.Name, k.Role)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.out, key.Token)
	return err
}

type listKeysCommand struct{}

func (listKeysCommand) Run(ctx context.Context, c console, keys *keysCommand) error {
	server, err := keys.client()
	if err != nil {
		return err
	}
	all, err := server.Keys(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tCREATED\tREVOKED")
	for _, key := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\t%t\n", key.Name, key.Role, key.CreatedAt.Format(time.DateOnly), key.Revoked)
	}
	return table.Flush()
}

type revokeKeyCommand struct {
	Name string `arg:"" help:"The key's name."`
}

func (k *revokeKeyCommand) Run(ctx context.Context, c console, keys *keysCommand) error {
	server, err := keys.client()
	if err != nil {
		return err
	}
	warning, err := server.RevokeKey(ctx, k.Name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.out, cmp.Or(warning, "Revoked."))
	return err
}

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
	_, err = fmt.Fprintf(c.out, "Wrote %s. Keep it private: it holds the data folder's secret and admin key.\n", b.File)
	return err
}
