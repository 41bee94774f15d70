package service

import (
	"context"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

func crawlRequests() []Handler { return []Handler{query(Progress{}), query(Seeds{}), job(Crawl{})} }

// progressEvery is how often a crawl reports its progress.
const progressEvery = 150 * time.Millisecond

// Progress asks how far the process's crawler has got. It is zero if there is none.
type Progress struct{}

func (Progress) get(_ context.Context, s *Service) (crawler.Progress, error) {
	if s.Crawler == nil {
		return crawler.Progress{}, nil
	}
	return s.Crawler.Progress(), nil
}

// Seeds asks for the seeds of every crawl so far.
type Seeds struct{}

func (Seeds) get(ctx context.Context, s *Service) ([]storage.Seed, error) {
	return collect(s.DB.Seeds(ctx))
}

// Crawl crawls sites.
type Crawl struct {
	Options crawler.CrawlOptions
	// Config, if set, replaces the settings of the process's crawler for this crawl.
	Config *crawler.Config
	// Records asks for an event for each URL.
	Records bool
}

// A CrawlEvent holds either a URL's record, once it is final and on disk, or the crawl's progress.
type CrawlEvent struct {
	URL      *storage.URL
	Progress *crawler.Progress
}

// A CrawlResult is the account of a crawl, with the hosts that it left paused.
type CrawlResult struct {
	Summary crawler.CrawlSummary
	Paused  []storage.Host
}

func (j Crawl) run(ctx context.Context, s *Service, emit func(CrawlEvent)) (CrawlResult, error) {
	c, release, err := s.crawlerWith(j.Config)
	if err != nil {
		return CrawlResult{}, err
	}
	defer release()
	defer s.observer().SchedulesChanged()
	ctx, ended := s.crawls.start(ctx, j.Options.Seeds)
	defer ended()
	defer s.observer().ItemsChanged()
	defer s.observer().FeedsChanged()
	var emitting sync.Mutex
	send := func(event CrawlEvent) {
		emitting.Lock()
		defer emitting.Unlock()
		emit(event)
	}
	if j.Records {
		j.Options.OnURL = func(u storage.URL) { send(CrawlEvent{URL: &u}) }
	}
	stop := every(progressEvery, func() { send(CrawlEvent{Progress: new(c.Progress())}) })
	defer stop()
	summary, err := c.Crawl(ctx, j.Options)
	return CrawlResult{summary, c.Progress().Paused}, err
}

// crawlerWith returns the process's crawler or, given settings, one with those that shares its frontier.
func (s *Service) crawlerWith(config *crawler.Config) (c *crawler.Crawler, release func(), err error) {
	switch {
	case s.Crawler == nil:
		return nil, nil, noCrawler()
	case config == nil:
		return s.Crawler, func() {}, nil
	}
	if c, err = s.Crawler.With(*config); err != nil {
		return nil, nil, errorf(Invalid, "%v", err)
	}
	return c, func() { _ = c.Close() }, nil // It has no writer of its own that could fail.
}

// every calls tick in the background until stop is called, which waits for it.
func every(interval time.Duration, tick func()) (stop func()) {
	stopping := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-time.After(interval):
				tick()
			case <-stopping:
				return
			}
		}
	})
	return func() {
		close(stopping)
		ticking.Wait()
	}
}

func noCrawler() error {
	return errorf(Unavailable, "the process that was fetching for this database has ended; run the command again")
}
