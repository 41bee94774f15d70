package crawler

import (
	"context"
	"errors"
	"sync"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
)

// A Via says how a feed was found.
type Via string

// These are the ways of finding a feed, in the order in which they are tried.
const (
	ViaSelf     Via = "self"
	ViaLink     Via = "link"
	ViaPlatform Via = "platform"
	ViaAnchor   Via = "anchor"
	ViaGuess    Via = "guess"
)

// DiscoverOptions say where and how to look for feeds.
type DiscoverOptions struct {
	Sites []string
	// NoGuess leaves out the well-known paths.
	NoGuess bool
	// Untrusted says that the addresses do not come from the user, as with a
	// web form. They may then not be private.
	Untrusted bool
	// OnSite is given each site's result as it arrives. Calls never overlap.
	OnSite func(Discovery) `json:"-"`
}

// A Discovery is what was found at one site.
type Discovery struct {
	Site string
	// Feeds holds those that were fetched and parsed, best first.
	Feeds []FoundFeed
	// Reason and Detail say why there are none.
	Reason filters.Reason
	Detail string
}

// A FoundFeed is a feed that discovery has verified.
type FoundFeed struct {
	URL, Title, Format string
	Items              int
	Via                Via
}

// Discover finds the feeds of sites. It stores none of them. If ctx's deadline
// passes, OnSite is still given the feeds that were found by then.
func (c *Crawler) Discover(ctx context.Context, options DiscoverOptions) error {
	if options.OnSite == nil {
		return errors.New("discovery needs OnSite, to give its results to")
	}
	ctx, done := c.operation(ctx)
	defer done()
	sites := make([]run.Address, len(options.Sites))
	for i, typed := range options.Sites {
		var err error
		if sites[i], err = run.ParseAddress(typed); err != nil {
			return err
		}
		if !options.Untrusted {
			c.env.Trust(sites[i])
		}
	}
	var reporting sync.Mutex
	return run.Each(ctx, sites, func(site run.Address) string { return site.URL }, func(ctx context.Context, i int) error {
		from := sites[i]
		if options.Untrusted {
			from = run.Address{}
		}
		found, failure, err := discover.At(ctx, c.env, sites[i].URL, from, discover.Search{Guess: !options.NoGuess})
		if err != nil && (len(found) == 0 || !errors.Is(ctx.Err(), context.DeadlineExceeded)) {
			return err
		}
		result := Discovery{Site: sites[i].URL}
		for _, f := range found {
			result.Feeds = append(result.Feeds, FoundFeed{f.Home, f.Feed.Title, f.Feed.Format, len(f.Feed.Entries), Via(f.Via)})
		}
		if len(found) == 0 {
			result.Reason, result.Detail = failure.Reason, discover.Explain(failure)
		}
		reporting.Lock()
		defer reporting.Unlock()
		options.OnSite(result)
		return err
	})
}
