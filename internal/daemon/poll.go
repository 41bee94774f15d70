package daemon

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

// maxPolls bounds the polls under way. Each lasts as long as its slowest host,
// so the next one does not wait for it.
const maxPolls = 1024

func (d *Daemon) pollAsDue(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	polls, ctx := errgroup.WithContext(ctx)
	polls.SetLimit(maxPolls)

	var err error
	for d.schedule.wakeNow(); err == nil && d.schedule.await(ctx); {
		var feeds []storage.Feed
		feeds, err = d.feeds(ctx)
		if due := d.schedule.take(feeds, time.Now()); len(due) > 0 {
			polls.Go(func() error { return d.poll(ctx, due) })
		}
	}
	if ctx.Err() != nil {
		err = nil // The cause is the poll's that failed, if any did.
	}
	cancel()
	return cmp.Or(err, polls.Wait())
}

// finishText fetches the full text that was left by an earlier process, an
// interrupted command or a paused host. A poll of no feeds does only that.
func (d *Daemon) finishText(ctx context.Context) error {
	for more := true; more; more = d.textLeft.await(ctx, time.Hour) {
		if err := d.poll(ctx, []storage.FeedID{}); err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) feeds(ctx context.Context) (feeds []storage.Feed, _ error) {
	for feed, err := range d.service.DB.Feeds(ctx) {
		if err != nil {
			return nil, err
		}
		feeds = append(feeds, feed)
	}
	return feeds, nil
}

func (d *Daemon) poll(ctx context.Context, due []storage.FeedID) error {
	unreported := make(map[storage.FeedID]bool, len(due))
	for _, id := range due {
		unreported[id] = true
	}
	onFeed, finish := d.watch(func(result crawler.PollResult) {
		delete(unreported, result.Feed.ID)
		d.schedule.polled(result.Feed, time.Now())
		if result.Offline && !d.offline.Swap(true) {
			d.config.Log.Warn("this machine seems to be offline; the feeds are tried again every few minutes")
		} else if result.Feed.Reason == "" {
			d.offline.Store(false)
		}
		if d.config.OnFeed != nil {
			d.config.OnFeed(result)
		}
	})
	summary, err := d.service.Crawler.Poll(ctx, crawler.PollOptions{Among: due, OnFeed: onFeed})
	finish(summary)
	// These were removed, merged into another feed or polled by a command meanwhile.
	for id := range unreported {
		d.schedule.polled(storage.Feed{ID: id, Subscribed: true}, time.Now())
	}
	return err
}

// watch returns an OnFeed that starts the upkeep of new items and then calls
// next, if any. Call finish when the poll has returned.
func (d *Daemon) watch(next func(crawler.PollResult)) (onFeed func(crawler.PollResult), finish func(crawler.PollSummary)) {
	var fresh []thumbnailRequest
	onFeed = func(result crawler.PollResult) {
		if len(result.New)+result.Updated > 0 {
			d.ItemsChanged()
		}
		if requests := d.thumbnailRequests(result.New); len(fresh) < maxQueued {
			d.thumbnails.add(requests)
			fresh = append(fresh, requests...)
		}
		if next != nil {
			next(result)
		}
	}
	return onFeed, func(summary crawler.PollSummary) {
		d.rulesSoon.raise() // Every poll tries the webhooks that failed.
		if summary.Ending == storage.EndInterrupted {
			d.textLeft.raise()
		}
		if summary.Articles+summary.ArticlesFailed > 0 {
			d.ItemsChanged()
			d.thumbnails.add(fresh) // They were waiting for their articles.
		}
	}
}
