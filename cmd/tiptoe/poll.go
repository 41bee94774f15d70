package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) pollCommand() *cobra.Command {
	var options crawler.PollOptions
	var hook execHook
	var failOnError bool
	command := &cobra.Command{
		Use:   "poll [URL...]",
		Short: "Fetch the feeds that are due",
		Long: `Fetch the subscriptions that are due, and store their new items. Given
addresses, subscribe to them and poll only those.`,
		Example: "  tiptoe poll\n  tiptoe poll -i feeds.txt --full-text\n  tiptoe poll --exec 'cat >> new-items.jsonl'",
	}
	in := addListFlag(command)
	flags := command.Flags()
	flags.BoolVar(&options.Force, "force", false, "ignore the schedule, but never robots.txt or a pause")
	flags.BoolVar(&options.Refetch, "refetch", false, "like --force, and also drop the validators")
	flags.BoolVar(&options.FullText, "full-text", false, "fetch the article of each new item")
	hook.addFlag(command)
	addFailFlag(command, &failOnError)
	network := addNetworkFlags(command)
	network.addBrowserFlag(command)
	network.addScheduleFlags(command)
	network.addClusterFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		err := a.readLocal(in, args)
		if err == nil && !in.given() {
			err = a.requireDB()
		}
		if err != nil {
			return err
		}
		ctx := command.Context()
		var verdict error
		var rules []storage.Rule
		err = a.fetchFeeds(command, network, func(c service.Client) error {
			if err := cmp.Or(a.readRemote(ctx, in, service.NewStore(ctx, c).Download), hook.start(ctx, a, c)); err != nil {
				return err
			}
			display := a.newPollDisplay(pollHeadlines)
			options.Only = in.subscriptions()
			summary, err := service.Run(ctx, c, service.Poll{Options: options}, display.show)
			display.end(summary)
			if err == nil && display.feeds+summary.NotDue == 0 {
				a.console.Note("There are no subscriptions to poll; `%s` makes one.", a.suggest("add", "URL"))
			}
			if verdict = display.verdict(failOnError); err == nil {
				rules, err = service.Apply(ctx, c, service.ApplyRules{})
			}
			return err
		})
		if err != nil {
			return err
		}
		waitForWebhooks := service.StartWebhooks(ctx, a.client(), rules, a.console)
		return cmp.Or(hook.run(ctx, a), waitForWebhooks(), verdict)
	}
	return command
}

// An execHook is the --exec of poll and serve.
type execHook struct{ line string }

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
	return h.command(a).Start(service.NewStore(ctx, c), stats.LastItem)
}

// run gives the command its new items. The database is closed by then, so the
// command may run tiptoe itself.
func (h execHook) run(ctx context.Context, a *app) error {
	if h.line == "" {
		return nil
	}
	store := service.NewStore(ctx, a.client())
	err := h.command(a).Run(ctx, store, store)
	if errors.Is(err, deliver.ErrBusy) {
		a.console.Warn("another tiptoe is running the --exec command now; the command gets any further items after a later poll")
		return nil
	}
	return err
}
