package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) pollCommand() *cobra.Command {
	var options crawler.PollOptions
	var hook execHook
	var failOnError bool
	command := &cobra.Command{
		Use:   "poll [URL...]",
		Short: "Fetch the feeds that are due",
		Long: `Fetch the subscriptions that are due, and store their new items. Given addresses,
subscribe to them and poll only those.`,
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
		err = a.fetchFeeds(command, network, func(c service.Client) error {
			if err := cmp.Or(a.readRemote(ctx, in, downloader(c, nil)), hook.start(ctx, a, c)); err != nil {
				return err
			}
			display := a.newPollDisplay(pollHeadlines)
			options.Only = in.subscriptions()
			summary, err := service.Run(ctx, c, service.Poll{Options: options}, display.show)
			display.end(summary)
			if err == nil && display.feeds+summary.NotDue == 0 {
				a.console.Note("There are no subscriptions to poll; `%s` makes one.", a.suggest("add", "URL"))
			}
			verdict = display.verdict(failOnError)
			return err
		})
		if err != nil {
			return err
		}
		waitForWebhooks := service.StartRules(ctx, a.client(), a.console)
		return cmp.Or(hook.run(ctx, a), waitForWebhooks(), verdict)
	}
	return command
}
