package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/storage"
)

func seedRequests() []Handler {
	return []Handler{
		list(SeedList{}), query(Seed{}), list(Schedules{}), command(PlanCrawl{}), command(StopCrawl{}),
		command(RemoveSeed{}), list(PageEvents{}),
	}
}

// MinEvery is the shortest time between the runs of a scheduled crawl.
const MinEvery = time.Second

// defaultMaxPages limits each run of a new seed, unless its plan says otherwise.
const defaultMaxPages = 1000

// ErrStopped ends a crawl that [StopCrawl] names.
var ErrStopped = errors.New("the crawl was stopped")

// A SeedStatus is a seed with its schedule.
type SeedStatus struct {
	Seed     storage.Seed
	Schedule storage.Schedule
	// Pages counts the stored pages in its scope.
	Pages   int64
	Running bool
}

// SeedList lists the seeds, by URL.
type SeedList struct{}

func (SeedList) list(ctx context.Context, s *Service, w Window) iter.Seq2[SeedStatus, error] {
	hosts, err := s.hostsBySite(ctx)
	if err != nil {
		return failed[SeedStatus](err)
	}
	return func(yield func(SeedStatus, error) bool) {
		// Counting pages is slow, so seeds are skipped before that.
		for seed, err := range skip(w.Offset, Where(s.DB.Seeds(ctx), func(seed storage.Seed) bool { return seed.URL > w.Cursor })) {
			status := SeedStatus{Seed: seed, Running: s.IsCrawling(seed.URL)}
			if err == nil {
				status.Schedule, err = s.DB.Schedule(seed.URL)
			}
			if err == nil {
				status.Pages, err = s.countPages(ctx, seed, hosts)
			}
			if !yield(status, err) || err != nil {
				return
			}
		}
	}
}

func (SeedList) cursor(status SeedStatus) string { return status.Seed.URL }

// Seed asks for one seed.
type Seed struct{ URL string }

func (q Seed) get(_ context.Context, s *Service) (storage.Seed, error) { return s.findSeed(q.URL) }

// Schedules lists the schedule of each seed that has been run or planned.
type Schedules struct{}

func (Schedules) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Schedule, error] {
	return skip(w.Offset, Where(s.DB.Schedules(ctx), func(schedule storage.Schedule) bool { return schedule.Seed > w.Cursor }))
}

func (Schedules) cursor(schedule storage.Schedule) string { return schedule.Seed }

// findSeed returns the seed at an address as a user typed it.
func (s *Service) findSeed(typed string) (storage.Seed, error) {
	seed, err := findAt(typed, s.DB.Seed)
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf("seed %w", err)
	}
	return seed, err
}

// PlanCrawl has a server crawl a seed, now or on a schedule. A seed that the user
// has crawled keeps its own scope and settings. Any other gets this process's
// network settings, or its own delay if that is longer.
type PlanCrawl struct {
	Seed storage.Seed
	// These change the schedule, unless they are nil. Zero is no repeat, and no limit.
	Every                     *time.Duration
	MaxPages, MaxPagesPerHost *int
	// Now makes the next run due at once, as a new seed's first is.
	Now bool
}

func (c PlanCrawl) apply(_ context.Context, s *Service) (None, error) {
	url, err := CleanAddress(c.Seed.URL)
	if err != nil {
		return None{}, err
	}
	if _, err := filters.NewScope(c.Seed.Scope, c.Seed.Include, c.Seed.Exclude); err != nil {
		return None{}, errorf(Invalid, "%v", err)
	}
	if c.Every != nil && *c.Every != 0 && *c.Every < MinEvery {
		return None{}, errorf(Invalid, "the time between runs must be at least %v", MinEvery)
	}
	if s.Crawler == nil {
		return None{}, noCrawler()
	}
	delay := c.Seed.Network.Delay
	c.Seed.URL, c.Seed.Network = url, s.Crawler.NetworkSettings()
	c.Seed.Network.Delay = max(c.Seed.Network.Delay, delay)
	defer s.observer().SchedulesChanged()
	return None{}, s.DB.Update(func(tx *storage.Tx) error {
		stored, known := tx.Seed(url)
		if !known || stored.Untrusted && c.Seed.Scope != "" {
			tx.PutSeed(c.Seed)
		}
		if !known && c.MaxPages == nil {
			c.MaxPages = new(defaultMaxPages)
		}
		tx.EditSchedule(url, func(schedule *storage.Schedule) {
			if c.Every != nil {
				schedule.SetEvery(*c.Every, time.Now())
			}
			set(&schedule.MaxPages, c.MaxPages)
			set(&schedule.MaxPagesPerHost, c.MaxPagesPerHost)
			if c.Now || !known {
				schedule.NextRun = time.Now()
			}
		})
		return nil
	})
}

// PlanOf returns the request that schedules a crawl from an imported list.
func PlanOf(c lists.Crawl, untrusted bool) PlanCrawl {
	c.Seed.Untrusted = untrusted
	return PlanCrawl{Seed: c.Seed, Every: &c.Every, MaxPages: &c.MaxPages, MaxPagesPerHost: &c.MaxPagesPerHost}
}

// StopCrawl stops the crawls of a seed that are running, or are due. What is
// queued stays queued, and a schedule goes on with its next run.
type StopCrawl struct{ URL string }

func (c StopCrawl) apply(ctx context.Context, s *Service) (None, error) {
	seed, err := s.findSeed(c.URL)
	if err != nil {
		return None{}, err
	}
	return None{}, cmp.Or(s.planNextRun(seed.URL, time.Now()), s.crawls.stop(ctx, seed.URL))
}

// planNextRun moves a run that was due at a time on to the next.
func (s *Service) planNextRun(seed string, at time.Time) error {
	return s.DB.Update(func(tx *storage.Tx) error {
		tx.EditSchedule(seed, func(schedule *storage.Schedule) {
			if !schedule.NextRun.After(at) {
				schedule.NextRun = time.Time{}
			}
			if schedule.Every > 0 {
				schedule.SetEvery(schedule.Every, at)
			}
		})
		return nil
	})
}

// RunSchedule makes the run of a seed's schedule that is due, with the seed's stored
// settings. If ctx ends or a commit fails, the run stays due. Its error is the crawl's.
func (s *Service) RunSchedule(ctx context.Context, schedule storage.Schedule) (crawler.CrawlSummary, error) {
	started := time.Now()
	crawling, done := s.crawls.start(ctx, []storage.Seed{{URL: schedule.Seed}})
	defer done()
	seed, err := s.DB.Seed(schedule.Seed)
	if err != nil {
		return crawler.CrawlSummary{}, err
	}
	summary, err := s.Crawler.Crawl(crawling, crawler.CrawlOptions{
		Seeds: []storage.Seed{seed}, UseSeedSettings: true, Scheduled: true, MaxPages: schedule.MaxPages, MaxPagesPerHost: schedule.MaxPagesPerHost,
	})
	if ctx.Err() != nil || s.Crawler.Err() != nil {
		return summary, err
	}
	return summary, cmp.Or(s.planNextRun(seed.URL, started), err)
}

// IsCrawling reports whether a crawl of a seed is running in this process.
func (s *Service) IsCrawling(seed string) bool { return len(s.crawls.of(seed)) > 0 }

// RemoveSeed forgets a seed and its schedule, and returns how many pages it deleted.
type RemoveSeed struct {
	URL string
	// Purge also deletes the pages in its scope, except those in another seed's.
	Purge bool
}

func (c RemoveSeed) apply(ctx context.Context, s *Service) (purged int, _ error) {
	seed, err := s.findSeed(c.URL)
	if err == nil {
		_, err = StopCrawl{seed.URL}.apply(ctx, s)
	}
	if err == nil && c.Purge {
		defer s.observer().ItemsChanged()
		// The seed goes last, so that a purge which is cut short can be run again.
		purged, err = s.purgePages(ctx, seed)
	}
	if err != nil {
		return purged, err
	}
	return purged, s.DB.Update(func(tx *storage.Tx) error {
		tx.RemoveSeed(seed.URL)
		return nil
	})
}

// runningCrawls holds the crawls that a process is running. Its zero value is empty.
type runningCrawls struct {
	mu  sync.Mutex
	all []*runningCrawl
}

type runningCrawl struct {
	seeds  map[string]bool
	cancel context.CancelCauseFunc
	ended  chan struct{}
}

// start returns the context of a crawl, and the function to call when it has ended.
func (r *runningCrawls) start(ctx context.Context, seeds []storage.Seed) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	crawl := &runningCrawl{map[string]bool{}, cancel, make(chan struct{})}
	for _, seed := range seeds {
		url, _ := CleanAddress(seed.URL) // The crawl reports one that is wrong.
		crawl.seeds[url] = true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = append(r.all, crawl)
	return ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.all = slices.DeleteFunc(r.all, func(other *runningCrawl) bool { return other == crawl })
		cancel(nil)
		close(crawl.ended)
	}
}

func (r *runningCrawls) of(seed string) []*runningCrawl {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.all), func(crawl *runningCrawl) bool { return !crawl.seeds[seed] })
}

// stop ends the crawls of a seed, and waits for them.
func (r *runningCrawls) stop(ctx context.Context, seed string) error {
	for _, crawl := range r.of(seed) {
		crawl.cancel(ErrStopped)
		select {
		case <-crawl.ended:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
