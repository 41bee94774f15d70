package main

import (
	"cmp"
	"context"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/daemon"
	"github.com/tiptoe/tiptoe/internal/mcp"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web"
	"github.com/tiptoe/tiptoe/storage"
)

type serveFlags struct {
	lists        []string
	pruneAfter   time.Duration
	noThumbnails bool
	exec         execHook
	allowWrite   bool
	site         *siteFlags
	network      *networkFlags
}

func (a *app) serveCommand() *cobra.Command {
	f := &serveFlags{}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Keep polling feeds, and serve the reader and the crawl view",
		Long: `Poll feeds as they fall due, and serve a reader, a view of the crawl, /api/v1,
/metrics and /healthz. A list given with -i is followed as it changes. The other
commands, add, remove and poll among them, work while the server runs.`,
		Example: `  tiptoe serve
  tiptoe serve -i feeds.txt --prune-after 90d
  TIPTOE_PASSWORD=secret tiptoe serve --listen :8077 --allow-host rss.example.org`,
		Args: takes(0, 0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error { return a.serve(command, f) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&f.lists, "input", "i", nil, "follow the subscriptions in a `LIST`: a file, - or a URL, as lines, OPML or CSV (repeatable)")
	flags.Var(durationFlag{&f.pruneAfter}, "prune-after", "delete items and run logs at this age; 0 keeps them")
	flags.BoolVar(&f.noThumbnails, "no-thumbnails", false, "do not fetch items' pictures")
	f.exec.addFlag(command)
	flags.BoolVar(&f.allowWrite, "allow-write", false, "also offer agents at /mcp the tools add and crawl")
	f.site = addSiteFlags(command, "127.0.0.1:8077", "the `ADDRESS` to serve on")
	flags.StringVar(&f.site.title, "title", "tiptoe", "the `NAME` of the site")
	command.MarkFlagsMutuallyExclusive("allow-write", "read-only")
	f.network = addNetworkFlags(command)
	f.network.addBrowserFlag(command)
	f.network.addScheduleFlags(command)
	f.network.addClusterFlags(command)
	return command
}

func (a *app) serve(command *cobra.Command, f *serveFlags) error {
	ctx := command.Context()
	rules, err := f.network.config()
	if err != nil {
		return err
	}
	lists, err := daemon.ReadLists(f.lists, a.stdin, a.console)
	if err != nil {
		return usageError{err}
	}
	listener, err := f.site.open()
	if err != nil {
		return err
	}
	defer listener.Close()
	db, err := control.Hold(ctx, a.dbPath, a.console)
	if err != nil {
		return err
	}
	drain := a.console.Spool()
	defer drain() //nolint:errcheck // A server does not fail because nobody reads its log.
	err = withCrawler(db, rules, func(c *crawler.Crawler) error {
		index, err := service.StartIndex(db, a.console)
		if err != nil {
			return err
		}
		defer index.Close() //nolint:errcheck // The index is rebuilt if need be.
		svc := &service.Service{DB: db, Crawler: c, Index: index}
		if err := f.exec.start(ctx, a, svc); err != nil {
			return err
		}
		d := daemon.New(daemon.Config{
			Command: f.exec.command(a),
			Service: svc, Log: a.console, OnFeed: a.logPoll,
			Lists: lists, MinInterval: rules.MinInterval, PruneAfter: f.pruneAfter, Thumbnails: !f.noThumbnails,
		})
		defer control.Answer(svc, nameOf(command), a.console)()
		index.Refresh()
		site := web.Config{Service: svc}
		if f.allowWrite {
			site.AgentWrites = &mcp.Writes{Crawler: rules, Network: f.network.settings(), Fetch: func(_ context.Context, use func(service.Client) error) error { return use(svc) }}
		}
		return a.withSite(ctx, listener, f.site, site, d.Run)
	})
	if err = cmp.Or(err, db.Close()); err == nil {
		a.console.Note("Stopped.")
	}
	return err
}

// withSite serves a site while work runs. If the site fails, work's context ends.
func (a *app) withSite(ctx context.Context, listener net.Listener, f *siteFlags, config web.Config, work func(context.Context) error) error {
	config.Log, config.Title, config.Access = a.console, f.title, f.access
	site, err := web.New(config)
	if err != nil {
		return err
	}
	a.console.Heading("Serving %s at %s", a.dbPath, f.url(listener))
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() {
		err := site.Serve(ctx, listener)
		stop()
		served <- err
	}()
	err = work(ctx)
	site.EndCrawl(ctx)
	stop()
	return cmp.Or(<-served, err)
}

// logPoll prints every poll record under --json, and else only the news.
func (a *app) logPoll(result crawler.PollResult) {
	switch {
	case a.json:
		_ = a.printJSON(report.OfPoll(result)) // A server goes on when nobody reads its log.
	case result.Offline: // The daemon says that once.
	case len(result.New)+result.Updated > 0 || result.Feed.Reason != "" || result.Feed.Status == storage.PollGone:
		line, _, _ := strings.Cut(describePoll(result, 0), "\n")
		a.console.Note("%s", line)
	}
}
