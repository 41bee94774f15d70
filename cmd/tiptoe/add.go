package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) addCommand() *cobra.Command {
	var options crawler.AddOptions
	var common crawler.Subscription
	var article storage.Selection
	var failOnError, watch, loadMedia bool
	command := &cobra.Command{
		Use:   "add URL...",
		Short: "Subscribe to feeds, or to the best feed of sites",
		Long: `Subscribe to a feed, or to a site's best feed, and store its items. A page with
no feed is followed through the sitemap, or else through its own list of
entries. An address that has none of these is not kept, unless its server is
merely down.`,
		Example: "  tiptoe add example.org --tag friends --full-text\n  tiptoe add example.org/jobs --select 'li.job'\n  tiptoe add example.org/prices --watch\n  tiptoe add -i subscriptions.opml\n  tiptoe add -i feeds.txt --sync --no-fetch",
	}
	in := addListFlag(command)
	flags := command.Flags()
	flags.StringVar(&common.Name, "name", "", "your `NAME` for the feed")
	flags.StringArrayVar(&common.Tags, "tag", nil, "a `TAG` for the feeds (repeatable)")
	flags.BoolVar(&common.FullText, "full-text", false, "always fetch the articles of these feeds' new items")
	flags.BoolVar(&loadMedia, "load-media", false, "let the reader always load these feeds' pictures from their own sites; =false ends that")
	flags.BoolVar(&options.Backfill, "backfill", false, "also walk the feeds' older pages")
	flags.BoolVar(&options.NoFetch, "no-fetch", false, "store the addresses as given, for the first poll to resolve")
	flags.BoolVar(&options.Sync, "sync", false, "also unsubscribe from what is not listed")
	flags.BoolVar(&common.IgnoreRobots, "ignore-robots", false, "fetch the feeds at these addresses whatever robots.txt says")
	flags.BoolVar(&common.UndoMove, "undo-move", false, "take a feed that was found again on its site back to its earlier address")
	flags.StringVar(&common.Follow.Select, "select", "", "follow the page itself; `CSS` names the entries of its list, or the text to --watch; with --full-text, it names the content of each article")
	flags.StringVar(&article.Drop, "drop", "", "with --full-text, leave the elements that match `CSS` out of each article")
	flags.BoolVar(&watch, "watch", false, "make an item of each change in the page's main text")
	command.MarkFlagsMutuallyExclusive("backfill", "no-fetch")
	command.MarkFlagsMutuallyExclusive("watch", "backfill")
	command.MarkFlagsMutuallyExclusive("watch", "full-text")
	addFailFlag(command, &failOnError)
	network := addNetworkFlags(command)
	network.addRenderFlags(command)
	network.addScheduleFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := a.readRequired(in, args); err != nil {
			return err
		}
		if options.Sync && len(in.sources) == 0 {
			return usagef("--sync unsubscribes from all that a list does not name, so it needs -i LIST")
		}
		if common.Name != "" && len(in.entries)+len(in.remote) > 1 {
			return usagef("--name is for one address; a list gives a name after each")
		}
		if err := checkSelection(document.Selection{Select: common.Follow.Select, Drop: article.Drop}); err != nil {
			return err
		}
		if common.FullText && (flags.Changed("select") || flags.Changed("drop")) {
			common.Article, article.Select, common.Follow.Select = &article, common.Follow.Select, ""
		} else if flags.Changed("drop") {
			return usagef("--drop leaves parts out of each article, so it needs --full-text")
		}
		override(common.Follow.Select != "", &common.Follow.Mode, storage.FollowList)
		override(watch, &common.Follow.Mode, storage.FollowWatch)
		ctx := command.Context()
		return a.fetchFeeds(command, network, func(c service.Client) error {
			if err := a.readRemote(ctx, in, service.NewStore(ctx, c).Download); err != nil {
				return err
			}
			if options.Sync && in.incomplete {
				options.Sync = false
				a.console.Warn("--sync removes nothing, since a skipped line may name a feed; correct that line, or start it with #")
			}
			for _, crawl := range in.crawls {
				if _, err := service.Apply(ctx, c, service.PlanOf(crawl, false)); err != nil {
					return err
				}
				a.console.Note("Scheduled a crawl of %s, every %s.", crawl.Seed.URL, console.Duration(crawl.Every))
			}
			for i, s := range in.subscriptions() {
				s.Name, s.Tags = cmp.Or(common.Name, s.Name), append(s.Tags, common.Tags...)
				s.FullText, s.IgnoreRobots, s.Follow = s.FullText || common.FullText, common.IgnoreRobots, cmp.Or(common.Follow, s.Follow)
				s.UndoMove = common.UndoMove
				s.Article = cmp.Or(common.Article, s.Article)
				s.URL, s.Render = s.URL+in.entries[i].Route, network.subscriptionRendering()
				if mode := in.entries[i].Render; s.Render == nil && mode != storage.RenderNever {
					s.Render = &storage.Rendering{Mode: mode}
				}
				options.Subscriptions = append(options.Subscriptions, s)
			}
			display := a.newPollDisplay(addHeadlines)
			add := service.Add{Options: options}
			override(flags.Changed("load-media"), &add.Settings, &service.FeedSettings{LoadMedia: &loadMedia})
			summary, err := service.Run(ctx, c, add, func(result crawler.PollResult) {
				display.show(result)
				if common.Follow.Mode != "" && result.Feed.Follow.Mode == "" {
					a.console.Warn("%s is a feed, and stays one: --select and --watch are for pages", result.Feed.URL)
				}
			})
			display.end(summary)
			if display.kept > 0 {
				a.console.Note("Kept for the next poll to try again: %s. `%s` drops a mistyped one.", console.Count(display.kept, "feed"), a.suggest("remove", "URL"))
			}
			a.printAddSummary(summary, options)
			return cmp.Or(err, display.verdict(failOnError))
		})
	}
	return command
}

func (a *app) printAddSummary(summary crawler.PollSummary, options crawler.AddOptions) {
	for _, address := range summary.Removed {
		a.console.Note("Unsubscribed from %s", address)
	}
	a.console.Note("Added %s.", console.Count(summary.Added, "subscription"))
	answered := summary.Count(string(storage.PollOK)) + summary.Count(string(storage.PollNotModified))
	if summary.Added == 0 && answered > 0 && len(options.Subscriptions) == 1 {
		a.console.Note("It was there already, and now has any settings that you gave.")
	}
	switch {
	case options.NoFetch:
		a.printSteps("Next:", [2]string{a.suggest("poll"), "fetch the feeds"})
	case summary.Items > 0:
		a.printSteps("Next:", [2]string{a.suggest("items", "--new"), "list the articles"}, [2]string{a.suggest("poll"), "later, fetch what is new"})
	}
}
