// Package poll keeps the subscriptions. It decides which are due, gets the
// items of each from its [Source], and fetches the full text that they want.
package poll

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// Options are those of crawler.PollOptions and crawler.AddOptions, which describe them.
type Options struct {
	Subscriptions            []Subscription
	Among                    []storage.FeedID
	Force, Refetch, FullText bool
	NoFetch, Backfill, Sync  bool
	OnFeed                   func(Result)
}

// A Result has the fields of crawler.PollResult.
type Result struct {
	Feed                          storage.Feed
	New                           []storage.Item
	Updated, Duplicates, Rejected int
	Offline                       bool
}

// A Summary has the fields of crawler.PollSummary.
type Summary struct {
	storage.Run
	NotDue                   int
	NextDue                  time.Time
	Articles, ArticlesFailed int
	Added                    int
	Removed                  []string
	Offline                  int
}

// A Poller keeps the polls of one database from fetching the same thing at once.
type Poller struct {
	// inFlight holds the ids of the feeds that are being fetched.
	inFlight sync.Map
	articles articleClaims
	network  networkWatch
}

// New returns a Poller.
func New() *Poller { return &Poller{articles: articleClaims{items: map[uint64]bool{}}} }

// A pollRun is one call of Poll or Add.
type pollRun struct {
	settings
	shared *Poller
	log    *run.Log
	// newlyAdded holds the new subscriptions, which are dropped if they prove to have no feed.
	newlyAdded map[storage.FeedID]bool
	summary    Summary

	// reporting keeps the calls of OnFeed apart.
	reporting sync.Mutex

	// mu guards held, and answered, which holds the hosts that have answered.
	mu       sync.Mutex
	held     []heldFailure
	answered map[string]bool
}

// Poll fetches the subscriptions that are due, or those that options name.
func (p *Poller) Poll(ctx context.Context, env *run.Env, options Options) (Summary, error) {
	options.Force = options.Force || options.Refetch
	r := &pollRun{settings: settings{Options: options, env: env.WithScriptCache()}, shared: p}
	feeds, err := r.chosenFeeds(ctx)
	if err != nil {
		return Summary{}, err
	}
	now, due := env.Now(), feeds[:0]
	for _, feed := range feeds {
		switch {
		case feed.Status == storage.PollGone:
			if len(options.Subscriptions) > 0 {
				r.report(Result{Feed: feed})
			}
		case r.Force || isDue(feed, now):
			due = append(due, feed)
		default:
			r.summary.NotDue++
			if at := feed.DueAt(now); r.summary.NextDue.IsZero() || at.Before(r.summary.NextDue) {
				r.summary.NextDue = at
			}
		}
	}
	err = r.pollAll(ctx, "poll", due)
	return r.summary, err
}

// isDue reports whether a feed is due, or so nearly that a cron job should take it now.
func isDue(feed storage.Feed, now time.Time) bool {
	early := !now.Before(politeness.Earliest(feed.LastPoll, feed.NextPoll, feed.Polling.NotBefore))
	return !now.Before(feed.DueAt(now)) || early && feed.Polling.Skip().Next(now).Equal(now)
}

// Add subscribes to addresses, and polls them.
func (p *Poller) Add(ctx context.Context, env *run.Env, options Options) (Summary, error) {
	feeds, created, err := subscribeAll(ctx, env, options.Subscriptions, subscribeMode{replace: options.Sync, keepUnlisted: true})
	if err != nil {
		return Summary{}, err
	}
	r := &pollRun{settings: settings{Options: options, env: env.WithScriptCache(), adding: true}, shared: p, newlyAdded: created}
	r.summary.Added = len(created)
	if !options.NoFetch {
		err = r.pollAll(ctx, "add", feeds)
	}
	// This comes last, so that a site in the list has been resolved to its feed.
	if options.Sync && err == nil {
		r.summary.Removed, err = keepOnly(ctx, env, feeds)
	}
	return r.summary, err
}

// chosenFeeds returns the subscriptions that the options name, due or not.
func (r *pollRun) chosenFeeds(ctx context.Context) (feeds []storage.Feed, err error) {
	if len(r.Subscriptions) > 0 {
		var created map[storage.FeedID]bool
		feeds, created, err = subscribeAll(ctx, r.env, r.Subscriptions, subscribeMode{})
		r.summary.Added = len(created)
	} else {
		feeds, err = subscribedFeeds(ctx, r.env)
	}
	among := slices.Sorted(slices.Values(r.Among))
	return slices.DeleteFunc(feeds, func(feed storage.Feed) bool {
		_, found := slices.BinarySearch(among, feed.ID)
		return r.Among != nil && !found
	}), err
}

func subscribedFeeds(ctx context.Context, env *run.Env) (feeds []storage.Feed, _ error) {
	for feed, err := range env.DB.Feeds(ctx) {
		if err != nil {
			return nil, err
		}
		if feed.Subscribed {
			feeds = append(feeds, feed)
		}
	}
	return feeds, nil
}

func (r *pollRun) pollAll(ctx context.Context, command string, feeds []storage.Feed) (err error) {
	if len(feeds) == 0 && !isTextDue(ctx, r.env) {
		return nil
	}
	if r.log, err = r.env.Start(ctx, command); err != nil {
		return err
	}
	for _, feed := range feeds {
		r.env.Trust(run.AddressOf(feed))
	}
	r.answered = map[string]bool{}
	texts := r.newTextQueue(ctx, feeds)
	if err = texts.start(); err == nil {
		err = run.Each(ctx, feeds, func(feed storage.Feed) string { return feed.URL }, func(ctx context.Context, i int) error {
			result, err := r.pollOne(ctx, feeds[i])
			if err == nil && result.Feed.URL != "" {
				r.report(result)
				texts.addNew(result)
			}
			return err
		})
	}
	err = texts.finish(cmp.Or(err, r.storeHeld(ctx)))
	r.summary.Run, err = r.log.End(ctx, storage.EndDone, err)
	return err
}

// pollOne fetches and stores one feed. The result is zero if the feed was removed
// meanwhile, or if its failure is held back.
func (r *pollRun) pollOne(ctx context.Context, feed storage.Feed) (result Result, err error) {
	if _, busy := r.shared.inFlight.LoadOrStore(feed.ID, true); busy {
		feed.Status, feed.Reason, feed.Detail = storage.PollDeferred, "", "another poll is fetching it now"
		return Result{Feed: feed}, nil
	}
	u, err := r.fetch(ctx, feed)
	if err == nil && r.hold(feed, u) {
		return Result{}, nil
	}
	defer r.shared.inFlight.Delete(feed.ID)
	if err != nil {
		return Result{}, err
	}
	// What has been fetched is kept and reported, even if the poll is interrupted.
	err = r.env.Writer.Do(context.WithoutCancel(ctx), u.size, func(tx *storage.Tx) { result = r.store(tx, feed, u) })
	return result, err
}

// hold keeps back a failure that may be the machine's fault, and reports whether it did.
func (r *pollRun) hold(feed storage.Feed, u update) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if mayBeOffline(feed, u.failure) {
		r.held = append(r.held, heldFailure{feed, u})
		return true
	}
	if u.failure.Result == nil || u.failure.Attempts > 0 && u.failure.Status != 0 {
		r.answered[filters.Host(feed.URL)] = true
	}
	return false
}

// store applies an update to the feed as it now stands, which an Add or Remove may have changed.
func (r *pollRun) store(tx *storage.Tx, polled storage.Feed, u update) Result {
	feed, ok := tx.Feed(polled.URL)
	if !ok {
		return Result{}
	}
	if u.movedTo != "" && u.movedTo != feed.URL && feed.URL == polled.URL {
		if other, _ := tx.Feed(u.movedTo); other.Subscribed && other.ID != feed.ID && r.newlyAdded[polled.ID] {
			r.summary.Added--
		}
		feed = move(tx, feed, u.movedTo)
		feed.IgnoreRobots = u.keepsExemption
	}
	result := u.apply(tx, feed)
	feed = result.Feed
	if r.newlyAdded[polled.ID] && feed.Format == "" && failedForGood(feed) {
		tx.PurgeFeed(feed.ID)
		result.Feed.Subscribed = false
		r.summary.Added--
	}
	r.log.Items += len(result.New)
	tally := storage.Tally{Outcome: string(feed.Status), Reason: feed.Reason, Example: feed.URL, Detail: feed.Detail}
	if result.Offline {
		tally = storage.Tally{Outcome: tally.Outcome} // It is no problem of the feed's.
	}
	r.log.Count(tx, tally)
	return result
}

func (r *pollRun) report(result Result) {
	if r.OnFeed != nil {
		r.reporting.Lock()
		defer r.reporting.Unlock()
		r.OnFeed(result)
	}
}

// failedForGood reports whether a feed failed in a way that waiting will not mend.
func failedForGood(feed storage.Feed) bool {
	state := storage.StateAfter(feed.Reason, feed.HTTPStatus)
	return feed.Reason != "" && (state == storage.StateRejected || state == storage.StateSkipped || feed.Reason == filters.RedirectLoop)
}
