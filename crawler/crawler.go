// Package crawler crawls sites and follows feeds, politely, into a [storage.DB].
//
// Whatever a [Crawler] is asked to do, each of its requests goes through one
// frontier, which keeps to robots.txt and to each host's pace.
package crawler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/cluster"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/storage"
)

var errNoDatabase = errors.New("this crawler has no database")

// A Crawler makes requests under one [Config]. Its methods may be called concurrently.
type Crawler struct {
	config Config
	env    *run.Env
	shared *shared
	// parent is the Crawler whose With made this one, if any.
	parent *Crawler
	// lifetime ends at Close, or with the cause of a failed commit.
	lifetime context.Context
	end      context.CancelCauseFunc
}

// shared is what a Crawler has in common with those that its With returns.
type shared struct {
	poller *poll.Poller
	logs   *urlqueue.Logs
	// coordinator, if set, has the requests made by other processes.
	coordinator *cluster.Coordinator
	// earlierRequestsEnd is when the requests of earlier runs are certainly over.
	earlierRequestsEnd time.Time
	workers            sync.WaitGroup

	mu sync.Mutex
	// crawls holds the running crawls, each with the Crawler that runs it.
	crawls map[runningCrawl]*Crawler
}

// New starts a Crawler, which the caller must close. With a nil db it can
// Discover, Check and Download, and remembers hosts only for its own life.
func New(db *storage.DB, config Config) (*Crawler, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	env := &run.Env{DB: db, Now: time.Now, Fetcher: fetch.New(fetch.Options{ConnectTo: config.ConnectTo, TLS: config.TLS})}
	env.Rules, env.Schedule = config.rules(&frontier.NamedHosts{}), config.schedule()
	env.Browser, env.Browsers = config.Browser, &run.Browsers{}
	s := &shared{poller: poll.New(), crawls: map[runningCrawl]*Crawler{}}
	c := &Crawler{config: config, env: env, shared: s}
	if db != nil {
		var err error
		if s.earlierRequestsEnd, err = earlierRequestsEnd(db, time.Now()); err != nil {
			return nil, err
		}
	}
	work := env.Fetcher.Work
	if config.Cluster.URL != "" {
		if err := c.coordinate(); err != nil {
			return nil, err
		}
		work = s.coordinator.Work
	}
	c.lifetime, c.end = context.WithCancelCause(context.Background())
	common := frontier.Config{Concurrency: config.Concurrency, UnsureUntil: s.earlierRequestsEnd, Lookup: env.Fetcher.Lookup}
	if db != nil {
		env.Memory, env.Writer = run.NewMemory(db, c.end)
		common.Memory, s.logs = env.Memory, urlqueue.NewLogs(db, env.Writer)
	}
	c.announceWait()
	env.Frontier = frontier.New(common)
	s.workers.Go(func() { c.end(work(c.lifetime, env.Frontier, config.Concurrency)) })
	return c, nil
}

// With returns a Crawler that has other settings, and shares c's frontier,
// workers and database. Where the two ask for the same host, the longer delay
// holds. ConnectTo, TLS and Cluster stay c's, and c's Concurrency bounds them
// both. Closing it ends only its own work, and closing c ends that of both.
func (c *Crawler) With(config Config) (*Crawler, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	env := *c.env
	env.Rules, env.Schedule = config.rules(&frontier.NamedHosts{}), config.schedule()
	env.Browser = cmp.Or(config.Browser, env.Browser)
	env.Rules.Limit = env.Frontier.NewLimit(config.Concurrency)
	child := &Crawler{config: config, env: &env, shared: c.shared, parent: c}
	child.lifetime, child.end = context.WithCancelCause(c.lifetime)
	return child, nil
}

// Close abandons the requests under way and commits the rest. It does not
// close the database.
func (c *Crawler) Close() error {
	c.end(writer.ErrClosed)
	if c.parent != nil {
		return nil
	}
	c.env.Browsers.Close()
	s := c.shared
	if s.coordinator != nil {
		s.workers.Wait() // For a moment, the frontier still takes outcomes.
	}
	c.env.Frontier.Close()
	s.workers.Wait()
	c.env.Fetcher.Close()
	if s.coordinator != nil {
		_ = c.saveHorizon(s.coordinator.Horizon()) // The writer's Close returns a failed commit's error.
	}
	if c.env.Writer == nil {
		return nil
	}
	return c.env.Writer.Close()
}

// Done is closed when the Crawler can do no more: at Close, or when a commit
// fails, as on a full disk. A program that runs for long should then stop.
func (c *Crawler) Done() <-chan struct{} { return c.lifetime.Done() }

// Err returns why Done was closed, or nil before that.
func (c *Crawler) Err() error { return context.Cause(c.lifetime) }

// operation returns a context that also ends when the crawler does, with its cause.
func (c *Crawler) operation(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.lifetime, func() { cancel(context.Cause(c.lifetime)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Progress says how far a Crawler's work has got.
type Progress struct {
	// Pages and Feeds count what the running crawls have stored, Done the URLs
	// that they have dealt with, and Queued those that they have yet to.
	Pages, Feeds, Done, Queued int
	// Paused holds the hosts that are paused now.
	Paused []storage.Host
	// Workers holds the worker processes that have joined, if fetching is
	// handed to a broker. It is nil otherwise.
	Workers []Worker
}

// Progress returns how far the crawler has got, with those that its With returned.
func (c *Crawler) Progress() (progress Progress) {
	c.shared.mu.Lock()
	crawls := maps.Clone(c.shared.crawls)
	c.shared.mu.Unlock()
	for running, owner := range crawls {
		for owner != nil && owner != c {
			owner = owner.parent
		}
		if owner == c {
			p := running.Progress()
			progress.Pages += p.Pages
			progress.Feeds += p.Feeds
			progress.Done += p.Done
			progress.Queued += p.Queued
		}
	}
	progress.Paused, progress.Workers = c.env.Frontier.Paused(), c.remoteWorkers()
	return progress
}
