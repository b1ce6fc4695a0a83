package main

import (
	"context"
)

type takedownCommand struct {
	deskFlags
	domainFlag
	Down takeDownCommand `cmd:"" help:"Take links down, so that they answer 410."`
	Back putBackCommand  `cmd:"" help:"Put links back."`
}

type takeDownCommand struct {
	linkArguments
}

func (t *takeDownCommand) Run(ctx context.Context, c console, takedown *takedownCommand) error {
	d, err := takedown.open(c)
	if err != nil {
		return err
	}
	return d.changeEach(ctx, takedown.domainFlag, t.Links, "taken down", func(link target) (string, error) {
		return link.TakeDown(ctx, link.code)
	})
}

type putBackCommand struct{ linkArguments }

func (p *putBackCommand) Run(ctx context.Context, c console, takedown *takedownCommand) error {
	d, err := takedown.open(c)
	if err != nil {
		return err
	}
	return d.changeEach(ctx, takedown.domainFlag, p.Links, "put back", func(link target) (string, error) { return link.PutBack(ctx, link.code) })
}
