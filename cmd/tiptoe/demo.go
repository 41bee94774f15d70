package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/demo"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Crawl a small bundled web, with no network",
		Long: `Serve a small bundled web on loopback, crawl it into demo.db with the real
crawler, and suggest what to try next. A database left by an earlier demo is
replaced.`,
		Example: "  tiptoe demo\n  tiptoe pages --db demo.db",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error {
			override(!a.dbFlagged, &a.dbPath, "demo.db") // TIPTOE_DB names a database that matters.
			if err := a.removeEarlierDemo(command.Context()); err != nil {
				return err
			}
			web, err := demo.Start()
			if err != nil {
				return err
			}
			defer web.Close()
			return a.demo(command, web)
		},
	}
}

// removeEarlierDemo deletes the database only if it holds nothing but a demo.
func (a *app) removeEarlierDemo(ctx context.Context) error {
	if _, err := os.Stat(a.dbPath); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	db, err := control.Hold(ctx, a.dbPath, a.console)
	if err != nil {
		return err
	}
	foreign := false
	for host, hostErr := range db.Hosts(ctx) {
		foreign, err = foreign || !slices.Contains(demo.Hosts(), host.Name), hostErr
	}
	for feed, feedErr := range db.Feeds(ctx) {
		foreign, err = foreign || !slices.Contains(demo.Hosts(), filters.Host(feed.URL)), cmp.Or(err, feedErr)
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if foreign {
		return fmt.Errorf("%s holds more than a demo, so it was left as it is; choose another file with --db", a.dbPath)
	}
	return os.Remove(a.dbPath)
}

// isLost reports whether a tally counts URLs that were given up after server errors.
func isLost(t storage.Tally) bool {
	return t.Outcome == string(storage.StateFailed) && t.Reason != filters.Challenge
}

func (a *app) demo(command *cobra.Command, web *demo.Web) error {
	ctx := command.Context()
	config := crawler.DefaultConfig()
	config.Delay, config.RetryWait, config.Pause = 120*time.Millisecond, 200*time.Millisecond, 1500*time.Millisecond
	config.ConnectTo = web.Addresses()
	var options crawler.CrawlOptions
	for _, url := range demo.Seeds() {
		options.Seeds = append(options.Seeds, storage.Seed{URL: url, Network: storage.NetworkSettings{Delay: time.Second}})
	}
	a.console.Note("Crawling a small web that is bundled with tiptoe: a blog, a manual, and an\n"+
		"almanac whose server is having a bad day. The delay is %s here; on a real\nsite it is 1s.\n", config.Delay)
	return a.fetch(command, config, func(c service.Client) error {
		result, err := a.runCrawl(ctx, c, service.Crawl{Options: options})
		if err != nil {
			return err
		}
		a.printCrawlSummary(result.Summary, nil)
		for host, err := range service.Each(ctx, c, service.Hosts{}) {
			if err == nil && host.Name == demo.FlakyHost && host.Failures > 0 && !slices.ContainsFunc(result.Summary.Tallies, isLost) {
				a.console.Note("\n%s failed %d times in a row, so it was left in peace,\nprobed, and then crawled to the end: no page was lost.", host.Name, host.Failures)
			}
		}
		list := crawler.Subscription{URL: demo.ListPage, Follow: storage.Follow{Mode: storage.FollowList}}
		added, err := service.Run(ctx, c, service.Add{Options: crawler.AddOptions{Subscriptions: []crawler.Subscription{list}}}, nil)
		if err != nil {
			return err
		}
		a.console.Note("\n%s has no feed, so its list of posts\nis followed as one: %s.", demo.ListPage, console.Count(added.Items, "item"))
		a.printSteps("\nAll of it is in "+a.dbPath+". Try:",
			[2]string{a.suggest("pages"), "the stored pages"},
			[2]string{a.suggest("items"), "the articles of the feeds"},
			[2]string{a.suggest("why", demo.Forbidden), "why a URL was not fetched"},
			[2]string{a.suggest("links", "--broken"), "the broken links"},
			[2]string{a.suggest("show", demo.Article), "read a page"},
			[2]string{a.suggest("hosts"), "how each host was treated"},
			[2]string{"tiptoe crawl https://example.org/", "a real site"})
		return nil
	})
}
