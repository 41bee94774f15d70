package main

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
)

func (a *app) discoverCommand() *cobra.Command {
	var options crawler.DiscoverOptions
	var failOnError bool
	command := &cobra.Command{
		Use:     "discover URL...",
		Short:   "Find a site's feeds, verified and best first, with no database",
		Example: "  tiptoe discover example.org\n  tiptoe discover -i blogs.txt --json",
	}
	in := addListFlag(command)
	command.Flags().BoolVar(&options.NoGuess, "no-guess", false, "do not try well-known paths such as /feed")
	addFailFlag(command, &failOnError)
	network := addNetworkFlags(command)
	network.addRenderFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		config, err := network.config()
		if err = cmp.Or(err, a.readRequired(in, args)); err != nil {
			return err
		}
		return withCrawler(nil, config, func(c *crawler.Crawler) error {
			if err := a.readRemote(command.Context(), in, c.Download); err != nil {
				return err
			}
			options.Sites = in.urls()
			return a.discover(command, c, options, failOnError)
		})
	}
	return command
}

func (a *app) discover(command *cobra.Command, c *crawler.Crawler, options crawler.DiscoverOptions, failOnError bool) error {
	table := console.NewTable(a.console, "FEED", "FORMAT", "ITEMS", "VIA", "TITLE")
	var barren []crawler.Discovery
	var printErr error
	var done atomic.Int64
	options.OnSite = func(d crawler.Discovery) {
		done.Add(1)
		if len(d.Feeds) == 0 {
			if barren = append(barren, d); len(options.Sites) > 1 {
				a.console.Warn("no feed at %s: %s", d.Site, cause(d.Reason, d.Detail))
			}
		}
		for _, f := range d.Feeds {
			if a.json {
				printErr = cmp.Or(printErr, a.printJSON(report.OfFound(d.Site, f)))
			} else {
				printErr = cmp.Or(printErr, table.Row(f.URL, f.Format, console.Number(f.Items), string(f.Via), f.Title))
			}
		}
	}
	stop := a.console.Progress(func() []string { return []string{console.Bar(int(done.Load()), len(options.Sites)) + " sites"} })
	err := c.Discover(command.Context(), options)
	stop()
	switch err = cmp.Or(err, printErr, table.Flush()); {
	case err != nil || len(barren) == 0:
		return err
	case len(options.Sites) == 1:
		return fmt.Errorf("found no feed at %s (%s); `tiptoe add` can follow a site by its sitemap", barren[0].Site, cause(barren[0].Reason, barren[0].Detail))
	case len(barren) == len(options.Sites):
		return errors.New("found no feed at any of the sites")
	case failOnError:
		return errors.New("some sites have no feed, and --fail-on-error is set")
	}
	return nil
}
