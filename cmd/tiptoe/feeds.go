package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) feedsCommand() *cobra.Command {
	var query service.Feeds
	var discovered, suggested bool
	command := &cobra.Command{
		Use:     "feeds",
		Short:   "List the feeds and their health",
		Example: "  tiptoe feeds\n  tiptoe feeds --status failed\n  tiptoe feeds --discovered",
		Args:    takes(0, 0, "no arguments"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
			if discovered || suggested {
				return a.printDirectory(ctx, c, suggested)
			}
			return listing[storage.Feed, report.Feed]{
				record:   report.OfFeed,
				headings: []string{"FEED", "ITEMS", "STATUS", "NEXT POLL", "URL", "NOTES"},
				row:      feedRow,
				none:     "No feeds match; `" + a.suggest("add", "URL") + "` subscribes to one.",
			}.print(a, service.Each(ctx, c, query))
		}),
	}
	statuses := choice(&query.Status, service.PollStatuses()...)
	command.Flags().Var(statuses, "status", "only this status: ok, not-modified, empty, failed, deferred or gone")
	command.Flags().StringVar(&query.Tag, "tag", "", "only the feeds with this `TAG`")
	command.Flags().BoolVar(&discovered, "discovered", false, "list the main feed of each crawled site that you do not follow, best first")
	command.Flags().BoolVar(&suggested, "suggested", false, "list the sites that your subscriptions link to most, and that you do not follow")
	command.Args = cobra.MatchAll(command.Args, func(command *cobra.Command, _ []string) error {
		filtered := command.Flags().Changed("status") || command.Flags().Changed("tag")
		if discovered && suggested || filtered && (discovered || suggested) {
			return usagef("give only one of --discovered, --suggested, and the filters --status and --tag")
		}
		return nil
	})
	return command
}

func feedRow(f storage.Feed) []string {
	next := console.When(f.NextPoll)
	switch {
	case !f.Subscribed:
		next = "not subscribed"
	case f.Status == "":
		next = "now"
	}
	var notes []string
	for _, tag := range f.Tags {
		notes = append(notes, "#"+tag)
	}
	notes = append(notes, cause(f.Reason, f.Detail))
	return []string{console.Shorten(f.Label(), 32), console.Number(f.Items), dash(f.Status), next, f.URL, strings.Join(notes, " ")}
}
