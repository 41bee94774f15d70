package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/directory"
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

// printDirectory prints `feeds --discovered` or `feeds --suggested`.
func (a *app) printDirectory(ctx context.Context, c service.Client, suggested bool) error {
	entries, err := service.Get(ctx, c, service.Directory{Suggested: suggested})
	if err != nil {
		return err
	}
	l := listing[directory.Entry, report.Site]{
		record:   report.OfSite,
		headings: []string{"FEED", "LINKED FROM", "NEWEST", "URL"},
		row: func(e directory.Entry) []string {
			return []string{console.Shorten(cmp.Or(e.Feed.Title, e.Name), 32), console.Count(e.LinkedFrom, "site"), dash(console.When(e.Newest)), e.Feed.URL}
		},
		none: "No crawl has found a feed that you do not follow; `" + a.suggest("crawl", "--find-feeds", "URL") + "` looks for some.",
	}
	if suggested {
		l.headings = []string{"SITE", "ARTICLES", "LINKED FROM", "SUCH AS"}
		l.row = func(e directory.Entry) []string {
			return []string{e.Home, console.Number(e.Articles), console.Count(e.LinkedFrom, "site"), strings.Join(e.LinkedBy, " ")}
		}
		l.none = "The articles of your subscriptions link to no site that you do not follow."
	}
	return l.print(a, service.Rows(entries))
}
