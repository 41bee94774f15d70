package crawler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/crawl"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/storage"
)

// CrawlOptions say what one crawl does.
type CrawlOptions struct {
	// Seeds are stored, less any password. To resume a crawl, give them again.
	Seeds []storage.Seed
	// MaxPages and MaxPagesPerHost limit the pages that this run stores. Zero is no limit.
	MaxPages, MaxPagesPerHost int
	// Refresh revisits every known URL in scope, with its validators. A refresh that
	// was cut short is resumed by the next crawl of its seeds, with or without this.
	Refresh bool
	// ConfirmRemovals removes the pages that answer 404 even if they are most of their site.
	ConfirmRemovals bool
	// Subscribe also subscribes to each seed's main feed.
	Subscribe bool
	// CheckLinks ends the crawl by asking whether the links to other sites and
	// to files work, on all the stored pages in scope. [LinkGraph] has the results.
	// Like Subscribe and Every, it does not apply to the seeds with FindFeeds.
	CheckLinks bool
	// UseSeedSettings crawls each seed with its own Network settings, in place of the Config's.
	UseSeedSettings bool
	// Every, unless it is nil, stores a schedule with each seed, which `tiptoe serve`
	// keeps to. The page limits are stored with it. Zero ends the schedule.
	Every *time.Duration
	// Scheduled makes this a run of the schedule of its one seed, which must be
	// stored. It asks again for the known URLs that are due.
	Scheduled bool

	// The hooks are called one at a time, and may call any method of the Crawler
	// but Close. If they fall behind, this crawl waits for them, and no other work does.

	// OnURL, if set, is given each URL's record once it is final and on disk.
	OnURL func(storage.URL) `json:"-"`
	// OnPage, if set, is given each page that this run stores, once it is on disk.
	// The pages that a seed with FindFeeds samples are left out.
	OnPage func(*Page) `json:"-"`
	// Allow, if set, is asked before each URL in scope is requested, except the
	// seeds. One that it refuses is skipped as excluded, and asked about again by the next run.
	Allow func(storage.URL) bool `json:"-"`
}

// A CrawlSummary is the account of one crawl.
type CrawlSummary struct {
	storage.Run
	// Seeds holds the record of each seed, or of the URL to which it redirected.
	Seeds []storage.URL
	// Queued counts the URLs in scope that are left for the next run.
	Queued int
	// Unchanged counts the pages that a refresh found not modified, and Removed those that it found gone.
	Unchanged, Removed int
	// Of the pages that were stored, Rendered were run in the browser, NotRendered
	// failed there, and NeedScripts are empty shells that were not to be run.
	Rendered, NotRendered, NeedScripts int
	// ResumedRefresh says that the run went on with a refresh that was cut short.
	ResumedRefresh bool
	// OtherDocuments holds the kinds of document that were left out, since no seed asked for them.
	OtherDocuments []string
	// Subscribed holds the addresses of the feeds that Subscribe chose.
	Subscribed []string
	// Traps holds the families of addresses that were cut off, the one that lost most links first.
	Traps []Trap
	// KeptMissing holds the hosts whose pages were kept although most of them answered 404.
	KeptMissing []MissingPages
	// LinksChecked counts the addresses that CheckLinks asked about, and LinksBroken those that do not work.
	LinksChecked, LinksBroken int
}

// A Trap is a family of addresses that a crawl cut off.
type Trap struct {
	// Shape is their host, path and query, with * for what varies.
	Shape string
	// Pages counts the pages in a row that had nothing new, and Links the links that were then not followed.
	Pages, Links int
}

// MissingPages says that at a Host, so many pages were Missing of those Stored.
type MissingPages struct {
	Host            string
	Missing, Stored int
}

func summaryOf(s crawl.Summary) CrawlSummary {
	summary := CrawlSummary{
		Run: s.Run, Seeds: s.Seeds, Queued: s.Queued, Unchanged: s.Unchanged, Removed: s.Removed,
		Rendered: s.Rendered, NotRendered: s.NotRendered, NeedScripts: s.NeedScripts, ResumedRefresh: s.ResumedRefresh,
		OtherDocuments: s.OtherDocuments, Subscribed: s.Subscribed, LinksChecked: s.LinksChecked, LinksBroken: s.LinksBroken,
	}
	for _, trap := range s.Traps {
		summary.Traps = append(summary.Traps, Trap(trap))
	}
	for _, kept := range s.KeptMissing {
		summary.KeptMissing = append(summary.KeptMissing, MissingPages(kept))
	}
	return summary
}

// Crawl fetches all that its seeds reach and that is not yet stored. If ctx
// ends, it returns the summary so far with ctx's error, and the rest stays queued.
// Several crawls may run at once, and a URL that two of them reach is fetched once.
func (c *Crawler) Crawl(ctx context.Context, options CrawlOptions) (CrawlSummary, error) {
	if c.env.DB == nil {
		return CrawlSummary{}, errNoDatabase
	}
	ctx, done := c.operation(ctx)
	defer done()
	seeds, err := c.withRendering(options)
	if err != nil {
		return CrawlSummary{}, err
	}
	settings := crawl.Options{
		Seeds: seeds, MaxPages: options.MaxPages, MaxPagesPerHost: options.MaxPagesPerHost,
		Every: options.Every, Scheduled: options.Scheduled,
		Refresh: options.Refresh, ConfirmRemovals: options.ConfirmRemovals, Subscribe: options.Subscribe,
		CheckLinks: options.CheckLinks, Concurrency: c.config.Concurrency,
		Hooks: crawl.Hooks{OnURL: options.OnURL, Allow: options.Allow},
	}
	if options.UseSeedSettings {
		for _, seed := range options.Seeds {
			if err := c.config.withSeed(seed.Network).Validate(); err != nil {
				return CrawlSummary{}, err
			}
		}
		settings.RulesFor = func(seed storage.NetworkSettings) frontier.Rules {
			return *c.config.withSeed(seed).rules(c.env.Rules.Named)
		}
	}
	if slices.ContainsFunc(options.Seeds, findsFeeds) && !options.Scheduled {
		return c.crawlAndFindFeeds(ctx, settings, options.OnPage)
	}
	return c.crawl(ctx, settings, options.OnPage)
}

func (c *Crawler) crawl(ctx context.Context, settings crawl.Options, onPage func(*Page)) (CrawlSummary, error) {
	var running *crawl.Crawl
	if onPage != nil {
		settings.Hooks.OnPage = func(u storage.URL) error { return c.showPage(context.WithoutCancel(ctx), running, u, onPage) }
	}
	running, err := crawl.New(c.env, c.shared.logs, settings)
	if err != nil {
		return CrawlSummary{}, err
	}
	defer c.track(running)()
	summary, err := running.Run(ctx)
	return summaryOf(summary), err
}

// A runningCrawl is a crawl, or a search for feeds.
type runningCrawl interface{ Progress() crawl.Progress }

// track lets Progress see a crawl, until the function that it returns is called.
func (c *Crawler) track(running runningCrawl) func() {
	s := c.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	s.crawls[running] = c
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.crawls, running)
	}
}

// Crawl crawls one site into a database file with the default settings, and gives
// onPage each page that it stores. Calling it again resumes the crawl. For any
// other settings, use [New] and [Crawler.Crawl].
func Crawl(ctx context.Context, dbPath, seed string, onPage func(*Page)) error {
	db, err := storage.Open(dbPath)
	if err != nil {
		return err
	}
	defer db.Close()
	c, err := New(db, DefaultConfig())
	if err != nil {
		return err
	}
	summary, err := c.Crawl(ctx, CrawlOptions{Seeds: []storage.Seed{{URL: seed}}, OnPage: onPage})
	if err == nil && summary.Seeds[0].Reason != "" {
		u := summary.Seeds[0]
		err = &RefusedError{u.URL, u.Reason, u.Detail, u.Status}
	}
	return cmp.Or(err, c.Close())
}
