package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// An execHook is the --exec of poll and serve.
type execHook struct {
	line string
}

func (h *execHook) addFlag(command *cobra.Command) {
	command.Flags().StringVar(&h.line, "exec", "", "if there are new items, run this shell `COMMAND` with them on its input, as JSON Lines")
}

func (h execHook) command(a *app) deliver.Command {
	command := deliver.Command{Line: h.line, Stdout: a.console, Stderr: a.stderr, Encode: func(w io.Writer, item storage.Item) error {
		return report.NewEncoder(w).Encode(report.OfItem(item))
	}}
	if a.json {
		command.Stdout = a.stderr // Standard output holds records only.
	}
	return command
}

// start makes a command that is new to the database begin with the next item.
func (h execHook) start(ctx context.Context, a *app, c service.Client) error {
	if h.line == "" {
		return nil
	}
	stats, err := service.Get(ctx, c, service.Stats{})
	if err != nil {
		return err
	}
	return h.command(a).Start(service.Cursors(ctx, c, a.dbPath), stats.LastItem)
}

// run gives the command its new items. The database is closed by then, so the
// command may run tiptoe itself.
func (h execHook) run(ctx context.Context, a *app) error {
	if h.line == "" {
		return nil
	}
	c := a.client()
	err := h.command(a).Run(ctx, service.Cursors(ctx, c, a.dbPath), service.NewStore(ctx, c))
	if errors.Is(err, deliver.ErrBusy) {
		a.console.Warn("another tiptoe is running the --exec command now; the command gets any further items after a later poll")
		return nil
	}
	return err
}
