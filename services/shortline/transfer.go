package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/internal/command/progress"
	"github.com/shortline-dev/shortline/services/internal/command/transfer"
	"github.com/shortline-dev/shortline/services/internal/tool/terminal"
)

type importCommand struct {
	File string `arg:"" help:"A list of URLs or a CSV file, or - for standard input."`
	serverFlags
	DryRun bool `help:"Check every row against the server, and store nothing."`

	URLColumn        string             `group:"Columns, by header; - reads none" name:"url-column" placeholder:"NAME" help:"The destination."`
	CodeColumn       string             `group:"Columns, by header; - reads none" placeholder:"NAME" help:"The code, or the whole short link."`
	ExtraCodesColumn string             `group:"Columns, by header; - reads none" placeholder:"NAME" help:"More codes for the same destination."`
	TitleColumn      string             `group:"Columns, by header; - reads none" placeholder:"NAME" help:"The title."`
	CreatedColumn    string             `group:"Columns, by header; - reads none" placeholder:"NAME" help:"When the link was made."`
	ExpiresColumn    string             `group:"Columns, by header; - reads none" placeholder:"NAME" help:"When it expires."`
	ClicksColumn     string             `group:"Columns, by header; - reads none" placeholder:"NAME" help:"Its clicks so far."`
	ExternalIDColumn string             `group:"Columns, by header; - reads none" name:"external-id-column" placeholder:"NAME" help:"Your own name for it. With no code, it makes an owned link."`
	DateOrder        transfer.DateOrder `enum:"dmy,mdy," default:"" placeholder:"dmy|mdy" help:"How to read 01/02/2024, if the file doesn't show it."`
	List             bool               `help:"Take each line as one URL, whatever commas it has."`
}

func (i *importCommand) Run(ctx context.Context, c console) error {
	server, err := i.client()
	if err != nil {
		return err
	}
	bar := progress.New(c.err, "Importing")
	input := c.in
	if i.File != "-" {
		file, err := os.Open(i.File)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			bar.Expect(info.Size())
		}
		input = file
	}
	importer := transfer.Importer{
		Client: server, DryRun: i.DryRun, Options: i.options(),
		Refused: func(line int, cause string) {
			bar.Clear()
			fmt.Fprintf(c.err, "line %d: %s\n", line, terminal.Escape(cause))
		},
		Coded: func(l client.Link) {
			bar.Clear()
			line := l.ShortURL + "\t" + l.URL
			if l.ExternalID != "" {
				line += "\t" + terminal.Escape(l.ExternalID)
			}
			fmt.Fprintln(c.out, line)
		},
	}
	summary, err := importer.Run(ctx, io.TeeReader(input, bar))
	bar.Close()
	if err == nil || summary != (transfer.Summary{}) {
		verb := "Imported"
		if i.DryRun {
			verb = "Dry run. Would import"
		}
		fmt.Fprintf(c.out, "%s: %d. Already there: %d. Refused: %d.\n", verb, summary.New, summary.Present, summary.Refused)
		if summary.Owned > 0 {
			fmt.Fprintln(c.out, "An owned link counts as imported even if it was there already. None is made twice.")
		}
	}
	if err == nil && summary.Refused > 0 {
		return errors.New("some rows were refused: mend them and import the file again")
	}
	return err
}

func (i *importCommand) options() transfer.Options {
	return transfer.Options{DateOrder: i.DateOrder, List: i.List, Columns: map[transfer.Field]string{
		transfer.URL: i.URLColumn, transfer.Code: i.CodeColumn, transfer.ExtraCodes: i.ExtraCodesColumn, transfer.Title: i.TitleColumn,
		transfer.Created: i.CreatedColumn, transfer.Expires: i.ExpiresColumn, transfer.Clicks: i.ClicksColumn,
		transfer.ExternalID: i.ExternalIDColumn,
	}}
}

type exportCommand struct{ serverFlags }

func (e *exportCommand) Run(ctx context.Context, c console) error {
	server, err := e.client()
	if err != nil {
		return err
	}
	count, err := transfer.Export(c.out, server.Export(ctx))
	if err != nil && count > 0 {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	return err
}
