package main

import (
	"cmp"
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/shortline-dev/shortline/pkg/client"
)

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
