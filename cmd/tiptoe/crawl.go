package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

type crawlFlags struct {
	options     crawler.CrawlOptions
	reach       storage.Seed
	every       time.Duration
	depth       int
	failOnError bool
	in          *addresses
	site        *siteFlags
	network     *networkFlags
}

func (a *app) crawlCommand() *cobra.Command {
	f := &crawlFlags{reach: storage.Seed{Scope: filters.Prefix}}
	command := &cobra.Command{
		Use:   "crawl [URL...]",
		Short: "Crawl sites into the database",
		Long: `Crawl sites politely, storing their pages and the items of their feeds.

Running the command again resumes it. With no URL, it resumes the stored seeds
with their stored settings. If ` + "`tiptoe serve`" + ` holds the database, it makes the
requests, with this command's settings.`,
		Example: `  tiptoe crawl https://example.org/docs/
  tiptoe crawl example.org --scope domain --max-pages 500 --exclude '/tag/'
  tiptoe crawl --refresh
  tiptoe crawl https://example.org/docs/ --every 1d`,
		RunE: func(command *cobra.Command, args []string) error { return a.crawl(command, args, f) },
	}
	f.in = addListFlag(command)
	flags := command.Flags()
	flags.Var(choice(&f.reach.Scope, filters.Prefix, filters.SameHost, filters.SameDomain, filters.Anywhere), "scope", "how far from a seed to go: prefix, host, domain or any")
	flags.Var(countFlag{&f.depth}, "depth", "most links from a seed to a page (default no limit)")
	flags.Var(countFlag{&f.options.MaxPages}, "max-pages", "stop once this run has stored so many pages")
	flags.Var(countFlag{&f.options.MaxPagesPerHost}, "max-pages-per-host", "leave a host once this run has stored so many of its pages")
	flags.StringArrayVar(&f.reach.Include, "include", nil, "follow only the URLs that match `RE` (repeatable)")
	flags.StringArrayVar(&f.reach.Exclude, "exclude", nil, "skip the URLs that match `RE` (repeatable)")
	flags.BoolVar(&f.reach.NoSitemaps, "no-sitemaps", false, "do not read sitemaps")
	flags.BoolVar(&f.reach.NoTraps, "no-traps", false, "follow links even where pages keep bringing nothing new")
	flags.StringSliceVar(&f.reach.Documents, "documents", nil, "also store these `KINDS` of document: "+strings.Join(document.Kinds(), ", "))
	flags.BoolVar(&f.options.Refresh, "refresh", false, "ask whether each known page has changed")
	flags.BoolVar(&f.options.ConfirmRemovals, "confirm-removals", false, "remove the pages that answer 404, even if they are most of their site")
	flags.Var(durationFlag{&f.every}, "every", "store a schedule, by which tiptoe serve refreshes the crawl; 0 ends it")
	flags.BoolVar(&f.options.Subscribe, "subscribe", false, "also subscribe to each seed's main feed")
	flags.BoolVar(&f.options.CheckLinks, "check-links", false, "also ask whether the links to other sites and to files work")
	flags.BoolVar(&f.reach.FindFeeds, "find-feeds", false, "go from site to site, and sample each for its main feed; --depth counts sites (default 1)")
	addFailFlag(command, &f.failOnError)
	f.site = addSiteFlags(command, "", "show the crawl live in a browser, at an `ADDRESS` such as 127.0.0.1:8077")
	f.network = addNetworkFlags(command)
	f.network.addRenderFlags(command)
	f.network.addClusterFlags(command)
	return command
}

func addFailFlag(command *cobra.Command, value *bool) {
	command.Flags().BoolVar(value, "fail-on-error", false, "exit with status 1 if any feed or URL fails")
}

func (a *app) crawl(command *cobra.Command, args []string, f *crawlFlags) error {
	ctx := command.Context()
	if command.Flags().Changed("depth") {
		f.reach.Depth = &f.depth
	}
	if f.every != 0 && f.every < service.MinEvery {
		return usagef("--every must be at least %v, or 0 to end the schedule", service.MinEvery)
	}
	override(command.Flags().Changed("every"), &f.options.Every, &f.every)
	if f.reach.FindFeeds && (f.options.CheckLinks || f.options.Subscribe || f.every != 0 || command.Flags().Changed("scope")) {
		return usagef("--find-feeds only samples sites, and does not go with --check-links, --subscribe, --every or --scope")
	}
	if _, err := filters.NewScope(f.reach.Scope, f.reach.Include, f.reach.Exclude); err != nil {
		return usageError{err}
	}
	for i, kind := range f.reach.Documents {
		f.reach.Documents[i] = strings.ToLower(strings.TrimSpace(kind))
	}
	if err := document.ValidateKinds(f.reach.Documents); err != nil {
		return usageError{err}
	}
	config, err := f.network.config()
	if err != nil {
		return err
	}
	if err := a.readLocal(f.in, args); err != nil {
		return err
	}
	if !f.in.given() && a.requireDB() != nil {
		return usagef("give a URL to crawl: there is no %s to resume", a.dbPath)
	}
	if !f.in.given() {
		if err := f.resume(command, a.client()); err != nil {
			return err
		}
	}
	if config.Cluster.URL != "" && config.Render.Mode != storage.RenderNever {
		a.console.Note("Pages are rendered here, on the coordinator. The workers make their scripts' requests.")
	}
	var listener net.Listener
	if f.site.listen != "" {
		if listener, err = f.site.open(); err != nil {
			return err
		}
		defer listener.Close()
	}
	return a.fetch(command, config, func(c service.Client) error {
		var own *crawler.Config
		if isServer(c) {
			if config.Cluster.URL != "" {
				a.console.Warn("the server that holds %s makes the requests, so --nats is not used", a.dbPath)
			}
			own, config.Cluster = &config, crawler.Cluster{}
		}
		download := func(ctx context.Context, address string) ([]byte, error) {
			return service.Run(ctx, c, service.Download{URL: address, Config: own}, nil)
		}
		if err := a.readRemote(ctx, f.in, download); err != nil {
			return err
		}
		for _, url := range f.in.urls() {
			seed := f.reach
			seed.URL, seed.Network = url, f.network.settings()
			f.options.Seeds = append(f.options.Seeds, seed)
		}
		a.printScope(f.options.Seeds)
		var result service.CrawlResult
		err := a.withCrawlView(ctx, listener, f.site, c, func(ctx context.Context) (err error) {
			result, err = a.runCrawl(ctx, c, service.Crawl{Options: f.options, Config: own})
			return err
		})
		if result.Summary.Started.IsZero() {
			return err
		}
		stats, statsErr := service.Get(context.WithoutCancel(ctx), c, service.Stats{})
		a.printCrawlSummary(result.Summary, result.Paused)
		if f.every > 0 {
			a.console.Note("While `%s` runs, it refreshes this crawl every %s.", a.suggest("serve"), console.Duration(f.every))
			if len(config.Header) > 0 || slices.ContainsFunc(f.in.entries, func(e lists.Entry) bool { return e.Login != nil }) {
				a.console.Warn("a password and --header are not stored, so the scheduled runs go without them")
			}
		}
		a.printNextSteps(result.Summary, stats, f.reach.FindFeeds)
		return cmp.Or(err, statsErr, crawlVerdict(result.Summary, stats, f.failOnError))
	})
}

// resume takes the stored seeds, with their settings where no flag says otherwise.
func (f *crawlFlags) resume(command *cobra.Command, c service.Client) error {
	changed := command.Flags().Changed
	seeds, err := service.Get(command.Context(), c, service.Seeds{})
	if err != nil {
		return err
	}
	for _, seed := range seeds {
		override(changed("scope"), &seed.Scope, f.reach.Scope)
		override(changed("depth"), &seed.Depth, f.reach.Depth)
		override(changed("include"), &seed.Include, f.reach.Include)
		override(changed("exclude"), &seed.Exclude, f.reach.Exclude)
		override(changed("documents"), &seed.Documents, f.reach.Documents)
		override(changed("find-feeds"), &seed.FindFeeds, f.reach.FindFeeds)
		override(changed("no-sitemaps"), &seed.NoSitemaps, f.reach.NoSitemaps)
		override(changed("no-traps"), &seed.NoTraps, f.reach.NoTraps)
		f.options.Seeds = append(f.options.Seeds, seed)
	}
	if len(f.options.Seeds) == 0 {
		return usagef("give a URL to crawl: %s has no seeds to resume", c.Path())
	}
	f.options.UseSeedSettings = true
	for i := range f.options.Seeds {
		m, now := &f.options.Seeds[i].Network, f.network.settings()
		override(changed("delay"), &m.Delay, now.Delay)
		override(changed("allow-private"), &m.AllowPrivate, now.AllowPrivate)
		override(changed("user-agent"), &m.UserAgent, now.UserAgent)
		override(changed("contact"), &m.Contact, now.Contact)
		override(changed("timeout"), &m.Timeout, now.Timeout)
		override(changed("max-body"), &m.MaxBody, now.MaxBody)
		override(changed("strict"), &m.Strict, now.Strict)
		f.network.resumeRendering(command, &m.Render)
	}
	return nil
}

func override[T any](when bool, setting *T, value T) {
	if when {
		*setting = value
	}
}

func (n *networkFlags) settings() storage.NetworkSettings {
	settings := storage.NetworkSettings{Render: n.rendering(), Delay: n.rules.Delay, Contact: n.contact, AllowPrivate: n.rules.AllowPrivate, Strict: n.rules.Strict}
	override(n.set.Changed("timeout"), &settings.Timeout, n.rules.Timeout)
	override(n.set.Changed("max-body"), &settings.MaxBody, n.rules.MaxBody)
	override(n.set.Changed("user-agent"), &settings.UserAgent, n.rules.UserAgent)
	return settings
}

// runCrawl crawls with live progress and, under --json, prints each URL's record.
func (a *app) runCrawl(ctx context.Context, c service.Client, crawl service.Crawl) (service.CrawlResult, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var progress atomic.Pointer[crawler.Progress]
	progress.Store(&crawler.Progress{})
	defer a.console.Progress(crawlStatus(progress.Load))()
	encoder := report.NewEncoder(a.console)
	crawl.Records = a.json
	return service.Run(ctx, c, crawl, func(event service.CrawlEvent) {
		if event.URL == nil {
			progress.Store(event.Progress)
		} else if err := encoder.Encode(report.OfURL(*event.URL)); err != nil {
			cancel(fmt.Errorf("cannot print the results: %w", err))
		}
	})
}

// crawlVerdict returns an error if the crawl could not do its job.
func crawlVerdict(summary crawler.CrawlSummary, stats storage.Stats, failOnError bool) error {
	var dead []storage.URL
	for _, seed := range summary.Seeds {
		if refused := seed.Reason != "" && seed.State != storage.StateQueued; refused && (seed.Reason != filters.NoIndex || stats.Pages+stats.Feeds == 0) {
			dead = append(dead, seed)
		}
	}
	stored := summary.Count(string(storage.StatePage)) + summary.Count(string(storage.StateFeed))
	failed := summary.Count(string(storage.StateFailed))
	switch {
	case len(dead) == 1 && len(summary.Seeds) == 1 && stored == 0:
		return fmt.Errorf("nothing was stored from %s: %s", dead[0].URL, cause(dead[0].Reason, dead[0].Detail))
	case len(dead) > 0 && len(dead) == len(summary.Seeds) && stored == 0:
		return fmt.Errorf("all %d seeds failed or were refused; the first, %s: %s", len(dead), dead[0].URL, cause(dead[0].Reason, dead[0].Detail))
	case failOnError && (failed+int64(summary.LinksBroken) > 0 || len(dead) > 0 || hasTally(summary.Run, filters.HTTPStatus, filters.MalformedFeed)):
		return errors.New("some URLs failed, and --fail-on-error is set")
	}
	return nil
}

func hasTally(run storage.Run, reasons ...filters.Reason) bool {
	return slices.ContainsFunc(run.Tallies, func(t storage.Tally) bool { return slices.Contains(reasons, t.Reason) })
}
