// Package crawl is one run of a crawl. It decides which URLs to fetch and records
// what came of them; the frontier decides when each is fetched.
//
// The crawl changes only in steps. A step runs under the lock, and collects the
// records and tasks that follow from one event, such as a result.
package crawl

import (
	"cmp"
	"context"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/linkcheck"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/crawler/internal/trap"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/storage"
)

// Options are those of crawler.CrawlOptions, which describes them.
type Options struct {
	Seeds                     []storage.Seed
	MaxPages, MaxPagesPerHost int
	Every                     *time.Duration
	Scheduled                 bool
	Refresh, Subscribe        bool
	ConfirmRemovals           bool
	CheckLinks                bool
	Concurrency               int
	// RulesFor, if set, gives the rules for the URLs of a seed with these settings.
	RulesFor func(storage.NetworkSettings) frontier.Rules
	Hooks    Hooks
}

// A Summary has the fields of crawler.CrawlSummary.
type Summary struct {
	storage.Run
	Seeds                              []storage.URL
	Queued                             int
	Unchanged, Removed                 int
	Rendered, NotRendered, NeedScripts int
	ResumedRefresh                     bool
	OtherDocuments                     []string
	Subscribed                         []string
	Traps                              []trap.Summary
	KeptMissing                        []Missing
	LinksChecked, LinksBroken          int
}

// Progress counts what a crawl has stored, the URLs that it has dealt with, and those that it has yet to.
type Progress struct{ Pages, Feeds, Done, Queued int }

// maxSpareRecords bounds the room that one step leaves to the next.
const maxSpareRecords = 4096

// A Crawl is one run.
type Crawl struct {
	env     *run.Env
	options Options
	logs    *urlqueue.Logs
	// wake tells the crawl's own goroutine that it may have work.
	wake     chan struct{}
	rules    *seedRules
	output   *output
	renderer *renderer
	// tasks ends when the crawl withdraws its tasks.
	tasks  context.Context
	checks linkcheck.Counts

	// The lock of logs guards the rest.
	scope    *scope.Scope
	queue    *urlqueue.Queue
	links    *links
	refresh  refresh
	progress Progress
	summary  Summary
	// putOff holds the results of the URLs that were put off between two attempts.
	putOff map[storage.URLID]*frontier.Result
	// noRobots counts the URLs that stay queued because robots.txt is unreachable.
	noRobots int
	// guesses counts the guessed sitemaps that are in the frontier.
	guesses int
	// missingHosts holds the hosts at which a URL that was fetched before has answered 404.
	missingHosts map[string]bool
	// spare is an empty batch, with the room that earlier steps have made.
	spare batch
	over  bool
}

// New returns a crawl that has not started.
func New(env *run.Env, logs *urlqueue.Logs, options Options) (*Crawl, error) {
	s, err := scope.New(options.Seeds)
	if err != nil {
		return nil, err
	}
	return &Crawl{
		env: env, options: options, logs: logs, scope: s, wake: make(chan struct{}, 1),
		putOff: map[storage.URLID]*frontier.Result{}, missingHosts: map[string]bool{},
	}, nil
}

// Run fetches all that the seeds reach and that is not yet stored. If ctx ends,
// it returns the summary so far with ctx's error, and the rest stays queued.
func (c *Crawl) Run(ctx context.Context) (Summary, error) {
	log, err := c.env.Start(ctx, "crawl")
	if err != nil {
		return Summary{}, err
	}
	tasks, withdraw := context.WithCancel(ctx)
	defer withdraw()
	c.output = newOutput(c.env, log, c.options, c.signal)
	c.renderer = newRenderer(c.env, c.output)
	c.rules = newSeedRules(c.env, c.options.RulesFor, c.output.limit)

	ending := storage.EndInterrupted
	if err = c.open(tasks); err == nil {
		c.step(c.start)
		ending, err = c.loop(ctx)
		withdraw()
		c.output.awaitRendering()
		err = cmp.Or(err, c.close(context.WithoutCancel(ctx), ending, err == nil))
	}
	c.output.close()
	err = cmp.Or(err, c.refresh.revisits.end(context.WithoutCancel(ctx), c.env))
	if c.options.Subscribe && err == nil {
		c.summary.Subscribed, err = subscribeToSeeds(ctx, c.env, log, c.scope.Seeds(), c.summary.Seeds, c.links.redirects)
	}
	if c.options.CheckLinks && err == nil {
		err = c.checkLinks(ctx)
		unchecked := int(c.checks.Queued.Load())
		if c.summary.Queued += unchecked; unchecked > 0 && ending == storage.EndDone {
			ending = storage.EndWaiting
		}
	}
	c.summary.Run, err = log.End(ctx, ending, err)
	return c.summary, err
}

// Progress returns how far the crawl has got.
func (c *Crawl) Progress() Progress {
	c.logs.Lock()
	defer c.logs.Unlock()
	progress := c.progress
	if c.queue != nil {
		progress.Queued = c.queue.Len() + c.noRobots
	}
	progress.Done += int(c.checks.Checked.Load())
	progress.Queued += int(c.checks.Queued.Load())
	return progress
}

// Visit adds a link from a stored page, as if the page held it.
func (c *Crawl) Visit(from storage.URL, url string) {
	c.step(func(b *batch) { c.links.add(b, linkFrom(from, url), nil) })
}

// open reads what earlier runs left.
func (c *Crawl) open(ctx context.Context) (err error) {
	if err := run.LinkGraph(c.env.DB).Build(ctx, nil); err != nil {
		return err
	}
	c.logs.Lock()
	defer c.logs.Unlock()
	if err := restoreSeeds(ctx, c.env.DB, c.scope); err != nil {
		return err
	}
	again, err := c.startsRendering(ctx)
	if err != nil {
		return err
	}
	if c.refresh, err = beginRefresh(c.env.DB, c.scope.Seeds(), c.output.log.ID, c.options.Refresh || again); err != nil {
		return err
	}
	if c.refresh.revisits, err = newRevisits(c.env, c.scope, c.options); err != nil {
		return err
	}
	c.links = newLinks(c.env.DB, c.scope, c.refresh)
	c.links.retryBroken = c.options.CheckLinks
	if c.links.traps, err = loadTraps(c.env.DB, c.scope); err != nil {
		return err
	}
	c.tasks = ctx
	c.queue, err = c.logs.Open(ctx, urlqueue.Options{Classify: c.links.classify, Refresh: c.refresh.id != 0 || c.options.Scheduled, Wake: c.signal, MaxPerHost: c.options.MaxPagesPerHost})
	if err != nil {
		return err
	}
	c.links.queue, c.summary.ResumedRefresh = c.queue, c.refresh.resumed
	c.queue.Load()
	c.links.retryRedirects()
	return nil
}

// start queues the seeds.
func (c *Crawl) start(b *batch) {
	for _, seed := range c.scope.Seeds() {
		if !seed.Stored.Untrusted {
			c.env.Trust(seed.Address)
		}
		b.write(func(tx *storage.Tx) { storeSeed(tx, seed.Stored, c.options, c.env.Now()) })
		c.links.addSeed(b, seed, c.rules.of(seed.Stored.Network).Settings.UserAgent)
	}
	c.addSeedRoutes(b)
}

// step changes the crawl's state, and then acts on the batch that came of it.
func (c *Crawl) step(change func(*batch)) {
	c.logs.Lock()
	if c.over {
		c.logs.Unlock()
		return
	}
	b := c.spare
	change(&b)
	tasks := c.tasksFor(&b)
	if c.err() != nil {
		c.logs.Unlock()
		c.signal()
		return
	}
	c.summary.OtherDocuments = withLeftOut(c.summary.OtherDocuments, b.records)
	// Submitting under the lock keeps each log free of gaps, whenever the process dies.
	c.output.submit(b)
	c.queue.Share(b.records)
	if len(b.records) <= maxSpareRecords {
		c.spare = batch{records: b.records[:0], added: b.added[:0]}
	}
	if c.queue.InFlight() == 0 || c.full() || len(c.links.toFollowAgain) > 0 {
		c.signal()
	}
	c.logs.Unlock()
	for _, group := range tasks {
		c.env.Frontier.Add(group.host.Context(), group.tasks...)
	}
	if len(b.guesses) > 0 {
		c.env.Frontier.Add(c.tasks, b.guesses...)
	}
}

// loop keeps the windows full until the crawl is over.
func (c *Crawl) loop(ctx context.Context) (storage.Ending, error) {
	for {
		c.logs.Lock()
		c.queue.SetStalled(c.output.isStalled())
		releaseIn := c.queue.Release(time.Now().Add(c.env.Rules.MaxWait))
		refills, toFollowAgain := c.queue.TakeRefills(), c.links.takeFollowAgain()
		var rechecks []storage.URLID
		if c.queue.InFlight()+len(refills) == 0 {
			rechecks = c.links.takeRechecks()
		}
		work := len(refills) + len(toFollowAgain) + len(rechecks)
		// A hook that has yet to run may queue more.
		idle := c.queue.InFlight()+c.guesses+work == 0 && !c.output.mayQueueMore()
		full, ending, err := c.full(), c.ending(), c.err()
		c.logs.Unlock()

		if err = cmp.Or(context.Cause(ctx), err); err != nil || idle || full {
			return ending, err
		}
		if err := cmp.Or(c.refill(refills), c.followAgain(ctx, toFollowAgain), c.recheck(ctx, rechecks)); err != nil {
			return ending, cmp.Or(context.Cause(ctx), err)
		}
		if work == 0 {
			select {
			case <-c.wake:
			case <-time.After(releaseIn):
			case <-ctx.Done():
			}
		}
	}
}

func (c *Crawl) err() error { return cmp.Or(c.queue.Err(), c.links.err, c.output.err()) }

func (c *Crawl) full() bool { return c.options.MaxPages > 0 && c.progress.Pages >= c.options.MaxPages }

func (c *Crawl) ending() storage.Ending {
	switch {
	case c.queue.Len()+c.noRobots == 0:
		return storage.EndDone
	case (c.queue.HoldsAny() || c.noRobots > 0) && !c.full():
		return storage.EndWaiting
	}
	return storage.EndLimit
}

func (c *Crawl) signal() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// close ends the steps, and reports the URLs that no link has admitted. The tasks must have been withdrawn.
func (c *Crawl) close(ctx context.Context, ending storage.Ending, finished bool) error {
	err := c.output.drain(ctx)
	c.logs.Lock()
	c.over, c.summary.Queued = true, c.queue.Len()+c.noRobots
	var results []storage.URLID
	for _, seed := range c.scope.Seeds() {
		if id, ok := c.links.seedIDs[seed.Result]; ok {
			results = append(results, id)
		} else if e := c.queue.Find(seed.Result); e.Known {
			results = append(results, e.ID())
		}
	}
	if err = cmp.Or(err, c.env.Writer.Flush(ctx), c.err()); err == nil {
		c.summary.Traps, err = c.links.traps.judge.Cuts(), c.links.traps.save(c.env.DB)
	}
	complete := finished && c.refresh.isComplete(c.scope.Seeds(), ending, c.queue.IsHeld)
	c.queue.Close()
	c.logs.Unlock()
	if err == nil && complete {
		err = c.endRefresh(ctx)
	}
	if err != nil {
		return err
	}

	if err := c.reportRefused(); err != nil {
		return err
	}
	c.summary.Seeds, err = c.env.DB.LogIndex().Records(results...)
	return cmp.Or(err, c.output.drain(ctx))
}
