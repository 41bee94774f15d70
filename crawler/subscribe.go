package crawler

import (
	"context"

	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/storage"
)

// A Subscription is an address to follow, of a feed or a site, and what the
// user says of it. A zero field leaves an existing subscription's as it is.
type Subscription struct {
	// URL may hold a login, which is stored apart and never shown.
	URL         string
	Name, Color string
	Tags        []string
	Hidden      *bool
	// FullText fetches the article of each new item.
	FullText bool
	// Article, if it is set, names the part of each article's page that is its
	// full text. The zero Selection goes back to the main content.
	Article *storage.Selection
	// IgnoreRobots exempts this one address from robots.txt, or the feed that this page declares.
	IgnoreRobots bool
	// Untrusted says that the address does not come from the user, as with a
	// web form. It may then not be private.
	Untrusted bool
	// Follow, if it has a Mode, follows the page at the address, and looks for no feed.
	Follow storage.Follow
	// Imported says that the address comes from a list of feeds. If it is a
	// page with no feed, the page's own list is then not followed in its place.
	Imported bool
	// UndoMove takes a feed that was found at another address back to the one that had stopped working.
	UndoMove bool
	// Render, if set, says how its pages are to be rendered from now on.
	Render *storage.Rendering
}

// AddOptions say what to subscribe to.
type AddOptions struct {
	Subscriptions []Subscription
	// NoFetch stores the addresses as they are, for the first poll to resolve.
	NoFetch bool
	// Backfill also walks each feed's older pages.
	Backfill bool
	// Sync makes the subscriptions exactly these, in names and tags too.
	Sync bool
	// OnFeed is given each feed's result once it is on disk. Calls never overlap.
	OnFeed func(PollResult) `json:"-"`
}

// Add subscribes to feeds, or to the best feed of sites, and stores their
// items. A new address that has no feed is not kept, unless its server is
// merely down.
func (c *Crawler) Add(ctx context.Context, options AddOptions) (PollSummary, error) {
	if c.env.DB == nil {
		return PollSummary{}, errNoDatabase
	}
	for _, s := range options.Subscriptions {
		if s.Render != nil {
			if err := c.config.checkRendering(*s.Render); err != nil {
				return PollSummary{}, err
			}
		}
	}
	ctx, done := c.operation(ctx)
	defer done()
	summary, err := c.shared.poller.Add(ctx, c.env, poll.Options{
		Subscriptions: subscriptions(options.Subscriptions), OnFeed: onResult(options.OnFeed),
		NoFetch: options.NoFetch, Backfill: options.Backfill, Sync: options.Sync,
	})
	return PollSummary(summary), err
}

func subscriptions(public []Subscription) []poll.Subscription {
	converted := make([]poll.Subscription, len(public))
	for i, s := range public {
		converted[i] = poll.Subscription(s)
	}
	return converted
}

// Remove unsubscribes from feeds. With purge it also deletes their items. If
// an address is unknown the error is [storage.ErrNotFound], and the rest are
// still removed.
func (c *Crawler) Remove(ctx context.Context, addresses []string, purge bool) error {
	if c.env.DB == nil {
		return errNoDatabase
	}
	return poll.Remove(ctx, c.env, addresses, purge)
}
