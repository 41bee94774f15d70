package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// maxCrawls bounds the scheduled crawls that run at once.
	maxCrawls = 16
	// scheduleCheckEvery bounds the wait between looks at the schedules, since a timer stands still while the machine sleeps.
	scheduleCheckEvery = time.Minute
)

// SchedulesChanged has the schedules of the crawls read again.
func (d *Daemon) SchedulesChanged() { d.crawlSoon.raise() }

// crawlAsDue starts each scheduled crawl when it falls due.
func (d *Daemon) crawlAsDue(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var crawls sync.WaitGroup
	defer crawls.Wait()
	defer cancel()
	running, ended := map[string]bool{}, make(chan string, maxCrawls)
	for {
		for len(ended) > 0 {
			delete(running, <-ended)
		}
		due, wait, err := d.dueCrawls(ctx, time.Now())
		if err != nil {
			return err
		}
		for _, schedule := range due {
			if !running[schedule.Seed] && len(running) < maxCrawls && !d.service.IsCrawling(schedule.Seed) {
				running[schedule.Seed] = true
				crawls.Go(func() {
					d.crawl(ctx, schedule)
					ended <- schedule.Seed
					d.crawlSoon.raise()
				})
			}
		}
		if !d.crawlSoon.await(ctx, wait) {
			return nil
		}
	}
}

// dueCrawls returns the schedules that are due, longest first, and the time until the next is.
func (d *Daemon) dueCrawls(ctx context.Context, now time.Time) (due []storage.Schedule, wait time.Duration, _ error) {
	wait = scheduleCheckEvery
	for schedule, err := range d.service.DB.Schedules(ctx) {
		switch left := schedule.NextRun.Sub(now); {
		case err != nil:
			return nil, 0, err
		case schedule.NextRun.IsZero():
		case left <= 0, left > schedule.Every+scheduleCheckEvery: // The second was planned under a wrong clock.
			due = append(due, schedule)
		default:
			wait = min(wait, left)
		}
	}
	slices.SortFunc(due, func(a, b storage.Schedule) int { return a.NextRun.Compare(b.NextRun) })
	return due, wait, nil
}

func (d *Daemon) crawl(ctx context.Context, schedule storage.Schedule) {
	summary, err := d.service.RunSchedule(ctx, schedule)
	d.ItemsChanged()
	switch {
	case ctx.Err() != nil, errors.Is(err, storage.ErrNotFound):
	case errors.Is(err, service.ErrStopped):
		d.config.Log.Note("Stopped the crawl of %s.", schedule.Seed)
	case err != nil:
		d.config.Log.Warn("the crawl of %s failed: %v", schedule.Seed, err)
		sleep(ctx, scheduleCheckEvery) // The run may still be due.
	default:
		d.config.Log.Note("Crawled %s: asked for %s.", schedule.Seed, console.Count(summary.Count(string(storage.StatePage)), "page"))
	}
}
