// Package daemon keeps a database current while a server runs. It polls feeds
// as they fall due, follows the lists of subscriptions, runs rules, prunes, fetches
// thumbnails and updates the search index. With nothing to do it writes nothing.
package daemon

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/service"
)

// Config says what a Daemon works on. Lists, PruneAfter and OnFeed may be zero.
type Config struct {
	// Service has a Crawler and an Index.
	Service *service.Service
	Log     service.Log

	Lists *Lists
	// MinInterval is the crawler's, by which polls are gathered into runs.
	MinInterval time.Duration
	// PruneAfter is the age at which items are deleted.
	PruneAfter time.Duration
	Thumbnails bool
	// Command, if it has a Line, is given the new items. It has been started.
	Command deliver.Command
	// OnFeed is given the result of each scheduled poll. Calls may overlap.
	OnFeed func(crawler.PollResult)
}

// A Daemon does a server's work in the background. It is its service's
// [service.Observer], and so learns of each change that a command or the reader makes.
type Daemon struct {
	service    *service.Service
	config     Config
	schedule   *schedule
	thumbnails *thumbnailQueue
	// pruneSoon says that there are new items, which may be old enough to prune.
	pruneSoon signal
	// rulesSoon says that there may be work for the rules.
	rulesSoon signal
	// textLeft says that a poll was interrupted, perhaps before its full text.
	textLeft signal
	// commandSoon says that there may be items for the command.
	commandSoon signal
	// crawlSoon says that a crawl's schedule has changed.
	crawlSoon signal
	// offline says that the last poll found no network.
	offline atomic.Bool
	// listed holds the addresses that the lists name. It is nil without lists.
	listed atomic.Pointer[map[string]bool]
}

// New returns a Daemon that observes the service. It does nothing until Run.
func New(config Config) *Daemon {
	d := &Daemon{
		service: config.Service, config: config, schedule: newSchedule(config.MinInterval),
		thumbnails: newThumbnailQueue(), pruneSoon: newSignal(), rulesSoon: newSignal(), textLeft: newSignal(), commandSoon: newSignal(),
		crawlSoon: newSignal(),
	}
	d.service.Observer = d
	return d
}

// Run works until ctx ends, and then returns nil once all its work has stopped.
// An error means that the database can no longer be read or written.
func (d *Daemon) Run(ctx context.Context) error {
	group, running := errgroup.WithContext(ctx)
	for _, job := range []func(context.Context) error{d.watchCrawler, d.pollAsDue, d.crawlAsDue, d.finishText, d.runCommand, d.followLists, d.runRules, d.prune, d.fetchThumbnails} {
		group.Go(func() error { return job(running) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// watchCrawler ends the server after a failed commit. It would else seem healthy, and never fetch again.
func (d *Daemon) watchCrawler(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-d.service.Crawler.Done():
	}
	return d.service.Crawler.Err()
}

// ItemsChanged starts the work that follows a change to the items.
func (d *Daemon) ItemsChanged() {
	d.rulesSoon.raise()
	d.pruneSoon.raise()
	d.commandSoon.raise()
	d.service.Index.Refresh()
}

// FeedsChanged has the schedule read the feeds again.
func (d *Daemon) FeedsChanged() { d.schedule.wakeNow() }

// BeginPoll leaves the first fetch of a subscription to the command that makes it.
func (d *Daemon) BeginPoll(subscriptions []crawler.Subscription) (onFeed func(crawler.PollResult), end func(crawler.PollSummary)) {
	var addresses []string
	for _, s := range subscriptions {
		if clean, err := service.CleanAddress(s.URL); err == nil {
			addresses = append(addresses, clean)
		}
	}
	release := d.schedule.reserve(addresses)
	onFeed, finish := d.watch(nil)
	return onFeed, func(summary crawler.PollSummary) {
		finish(summary)
		release()
	}
}

// A signal wakes one goroutine. Those raised while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await waits for the signal, for at most so long. It returns false once ctx has ended.
func (s signal) await(ctx context.Context, longest time.Duration) bool {
	select {
	case <-s:
	case <-time.After(longest):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool { return signal(nil).await(ctx, d) }
