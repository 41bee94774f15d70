package crawler

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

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
	// Subscribe also subscribes to each seed's main feed.
	Subscribe bool
	// OnURL, if set, is given each URL's record once it is final and on disk.
	// Calls never overlap, and the crawl waits for them.
	OnURL func(storage.URL) `json:"-"`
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
	// ResumedRefresh says that the run went on with a refresh that was cut short.
	ResumedRefresh bool
	// Subscribed holds the addresses of the feeds that Subscribe chose.
	Subscribed []string
}

// A crawl is one run of Crawl. It decides which URLs to fetch and records what
// came of them; the frontier decides when.
//
// The queue is the database. Each host's URLs stand in a log, and only a window
// of each log is in the frontier at a time.
type crawl struct {
	*Crawler
	options CrawlOptions
	ctx     context.Context
	run     *run
	// wake tells the crawl's own goroutine that it may have work.
	wake           chan struct{}
	hashSeeds      [2]maphash.Seed
	refresh        refresh
	resumedRefresh bool

	mu       sync.Mutex
	plan     *plan
	logs     map[string]*hostLog
	lastLog  uint32
	progress Progress
	// active counts the tasks in the frontier, and busyHosts their hosts.
	active, busyHosts int
	// hungry holds the logs whose windows want refilling, and held those whose hosts are paused for long.
	hungry, held []*hostLog
	// shortcuts holds fetched URLs to which a shorter way has been found.
	shortcuts []storage.URLID
	// refused holds the URLs that the link gate refused. A later link may yet admit them.
	refused []storage.URLID
	// misjudged counts the first of them, which were refused before a scope moved.
	misjudged int
	// expected holds the links that name a queued URL as a feed or a sitemap.
	expected map[storage.URLID]storage.URL
	// failed holds the URLs that failed in an earlier run, and are to be tried again.
	failed map[urlKey]bool
	// retries holds the results of the URLs that were put off between two attempts.
	retries map[storage.URLID]*frontier.Result
	// redirects holds the known redirects by address, to find loops that span chains.
	redirects map[string]redirect
	// mapped holds the origins whose sitemaps have been queued.
	mapped map[string]bool
	// stranded says that some URLs stay queued because robots.txt is unreachable.
	stranded           bool
	unchanged, removed int
	over               bool
	err                error
}

// Crawl fetches all that its seeds reach and that is not yet stored. If ctx
// ends, it returns the summary so far with ctx's error, and the rest stays queued.
func (c *Crawler) Crawl(ctx context.Context, options CrawlOptions) (CrawlSummary, error) {
	if c.db == nil {
		return CrawlSummary{}, errNoDatabase
	}
	plan, err := newPlan(options.Seeds)
	if err != nil {
		return CrawlSummary{}, err
	}
	ctx, done := c.operation(ctx)
	defer done()
	tasks, withdraw := context.WithCancel(ctx)
	defer withdraw()
	cr := &crawl{
		Crawler: c, options: options, ctx: tasks, plan: plan,
		wake: make(chan struct{}, 1), hashSeeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		logs: map[string]*hostLog{}, redirects: map[string]redirect{}, mapped: map[string]bool{},
		failed: map[urlKey]bool{}, expected: map[storage.URLID]storage.URL{}, retries: map[storage.URLID]*frontier.Result{},
	}
	if !c.crawling.CompareAndSwap(nil, cr) {
		return CrawlSummary{}, errors.New("a crawl is running already")
	}
	defer c.crawling.Store(nil)
	if cr.run, err = c.startRun(ctx, "crawl"); err != nil {
		return CrawlSummary{}, err
	}

	cr.step(cr.start)
	ending, err := cr.loop()
	cr.mu.Lock()
	cr.over = true
	cr.mu.Unlock()
	withdraw()
	c.frontier.Throttle(c.config.Concurrency)

	summary := CrawlSummary{Queued: cr.progress.Queued, Unchanged: cr.unchanged, Removed: cr.removed, ResumedRefresh: cr.resumedRefresh}
	if closing := cr.conclude(context.WithoutCancel(ctx), &summary); err == nil {
		err = closing
	}
	if cr.refresh.id != 0 && err == nil {
		err = cr.endRefresh(ending)
	}
	if options.Subscribe && err == nil {
		summary.Subscribed, err = cr.subscribeToSeeds(ctx, summary.Seeds)
	}
	summary.Run, err = c.endRun(ctx, cr.run, ending, err)
	return summary, err
}

// start takes up what earlier runs left, and queues the seeds.
func (cr *crawl) start(b *batch) {
	if cr.options.MaxPages > 0 {
		cr.frontier.Throttle(cr.options.MaxPages)
	}
	for log, err := range cr.db.Logs(cr.ctx) {
		if cr.failOn(err) {
			return
		}
		cr.addLog(log.Host, log.Number)
	}
	cr.followStoredRedirects()
	var err error
	if cr.resumedRefresh, err = cr.beginRefresh(); cr.failOn(err) {
		return
	}
	for _, log := range slices.SortedFunc(maps.Values(cr.logs), func(a, b *hostLog) int { return cmp.Compare(a.number, b.number) }) {
		if cr.load(log); !log.hasBacklog() {
			log.seen = nil // It is loaded again if a link leads there.
		}
	}
	cr.retryDetours()
	for _, root := range cr.plan.roots {
		cr.frontier.Name(root.given.url)
		b.writes = append(b.writes, func(tx *storage.Tx) { tx.PutSeed(root.seed) })
		root.id = cr.meet(b, storage.URL{URL: root.seed.URL}, nil)
		if root.url != root.seed.URL {
			root.id = cr.meet(b, storage.URL{URL: root.url}, nil)
		}
		cr.followStoredRobots(b, root)
	}
}

// loop keeps the windows full until the crawl is over.
func (cr *crawl) loop() (storage.Ending, error) {
	for {
		cr.mu.Lock()
		resumeIn := cr.resumeHeld(time.Now())
		hungry, shortcuts := cr.takeHungry(), cr.shortcuts
		cr.shortcuts = nil
		var misjudged []storage.URLID
		if cr.active+len(hungry) == 0 {
			misjudged = cr.takeMisjudged()
		}
		work := len(hungry) + len(shortcuts) + len(misjudged)
		idle := cr.active+work == 0
		full, ending, err := cr.full(), cr.ending(), cr.err
		cr.mu.Unlock()

		if err = cmp.Or(context.Cause(cr.ctx), err); err != nil || idle || full {
			return ending, err
		}
		for _, log := range hungry {
			if err := cr.refill(log); err != nil {
				return ending, err
			}
		}
		if err := cr.takeShortcuts(shortcuts); err != nil {
			return ending, err
		}
		if err := cr.judgeAgain(misjudged); err != nil {
			return ending, err
		}
		if work == 0 {
			select {
			case <-cr.wake:
			case <-time.After(resumeIn):
			case <-cr.ctx.Done():
			}
		}
	}
}

func (cr *crawl) full() bool {
	return cr.options.MaxPages > 0 && cr.progress.Pages >= cr.options.MaxPages
}

func (cr *crawl) ending() storage.Ending {
	switch {
	case cr.progress.Queued == 0:
		return storage.EndDone
	case (len(cr.held) > 0 || cr.stranded) && !cr.full():
		return storage.EndWaiting
	}
	return storage.EndLimit
}

func (cr *crawl) signal() {
	select {
	case cr.wake <- struct{}{}:
	default:
	}
}

// failOn ends the crawl on an error, and reports whether there was one.
func (cr *crawl) failOn(err error) bool {
	if err != nil && cr.err == nil {
		cr.err = err
		cr.signal()
	}
	return err != nil
}

// conclude reports the URLs that no link has admitted, and looks up the seeds.
func (cr *crawl) conclude(ctx context.Context, summary *CrawlSummary) error {
	if err := cmp.Or(cr.writer.Flush(ctx), cr.err); err != nil {
		return err
	}
	slices.Sort(cr.refused)
	for ids := range slices.Chunk(slices.Compact(cr.refused), 1024) {
		var b batch
		for _, id := range ids {
			u, err := cr.db.URL(id)
			if err != nil {
				return err
			}
			if refusedAsLink(u) {
				b.final = append(b.final, u)
			}
		}
		cr.submit(b)
	}
	for _, root := range cr.plan.roots {
		u, err := cr.db.URL(root.id)
		if err != nil {
			return err
		}
		summary.Seeds = append(summary.Seeds, u)
	}
	return nil
}
