package crawler

import (
	"context"
	"io"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/storage"
)

// PollOptions say what one poll does.
type PollOptions struct {
	// Only, if set, subscribes to these addresses and polls nothing else.
	Only []Subscription
	// Among, if it is not nil, limits the poll to these of the subscriptions.
	Among []storage.FeedID
	// Force ignores the schedule, but never robots.txt or a pause.
	Force bool
	// Refetch is Force without the validators.
	Refetch bool
	// FullText fetches the article of each new item, of every feed.
	FullText bool
	// OnFeed is given each feed's result once it is on disk, before its full
	// text is fetched. Calls never overlap.
	OnFeed func(PollResult) `json:"-"`
}

// A PollResult is what came of one feed.
type PollResult struct {
	// Feed is the feed as it now stands, with its Status, Reason and Detail.
	Feed storage.Feed
	New  []storage.Item
	// Duplicates counts the items that were known and unchanged, and Rejected
	// those that strict mode refused.
	Updated, Duplicates, Rejected int
	// Offline says that the feed was put off, because this machine seems to have no network.
	Offline bool
}

// A PollSummary is the account of one Poll or Add.
type PollSummary struct {
	// Run is zero if no feed was due.
	storage.Run
	// NotDue counts the feeds that were left alone, and NextDue is when the
	// first of them falls due.
	NotDue  int
	NextDue time.Time
	// Articles counts the full texts fetched, and ArticlesFailed those that could not be.
	Articles, ArticlesFailed int
	// Added counts the new subscriptions, and Removed holds those that Sync ended.
	Added   int
	Removed []string
	// Offline counts the feeds that were put off for lack of a network.
	Offline int
}

// Poll fetches the subscriptions that are due, and then the full text that is
// wanted, including what an interrupted poll left. A feed that fails is a
// result, not an error.
func (c *Crawler) Poll(ctx context.Context, options PollOptions) (PollSummary, error) {
	if c.env.DB == nil {
		return PollSummary{}, errNoDatabase
	}
	ctx, done := c.operation(ctx)
	defer done()
	summary, err := c.shared.poller.Poll(ctx, c.env, poll.Options{
		Subscriptions: subscriptions(options.Only), Among: options.Among, OnFeed: onResult(options.OnFeed),
		Force: options.Force, Refetch: options.Refetch, FullText: options.FullText,
	})
	return PollSummary(summary), err
}

func onResult(onFeed func(PollResult)) func(poll.Result) {
	if onFeed == nil {
		return nil
	}
	return func(result poll.Result) { onFeed(PollResult(result)) }
}

// Ingest stores the items of a saved document as those of the feed at an
// address. It uses no network, and leaves the feed's schedule alone. A document
// that is refused is a failed result, and changes nothing.
func (c *Crawler) Ingest(ctx context.Context, document io.Reader, address string) (PollResult, error) {
	if c.env.DB == nil {
		return PollResult{}, errNoDatabase
	}
	ctx, done := c.operation(ctx)
	defer done()
	result, err := poll.Ingest(ctx, c.env, document, address)
	return PollResult(result), err
}
