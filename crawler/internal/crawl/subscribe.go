package crawl

import (
	"context"
	"errors"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// subscribeToSeeds subscribes to each seed's main feed, and returns the feeds' addresses. results holds what came of each seed.
func subscribeToSeeds(ctx context.Context, env *run.Env, log *run.Log, seeds []*scope.Seed, results []storage.URL, redirects knownRedirects) ([]string, error) {
	feeds := make([]string, len(results))
	err := run.Each(ctx, results, func(u storage.URL) string { return u.URL }, func(ctx context.Context, i int) error {
		address, fetched, err := mainFeed(ctx, env, results[i], seeds[i].Address, redirects)
		if address == "" || err != nil {
			return err
		}
		feeds[i] = address
		return env.Writer.Do(context.WithoutCancel(ctx), 0, func(tx *storage.Tx) {
			log.Items += poll.SubscribeCrawled(env, tx, address, seeds[i].Address, fetched)
		})
	})
	return slices.DeleteFunc(feeds, func(address string) bool { return address == "" }), err
}

// mainFeed returns the first feed that a seed advertises and the crawl has
// stored. Failing that it looks further, and then returns the feed's answer too.
func mainFeed(ctx context.Context, env *run.Env, seed storage.URL, from run.Address, redirects knownRedirects) (string, run.Answer, error) {
	if seed.State == storage.StateFeed {
		return seed.URL, run.Answer{}, nil
	}
	page, err := ParseStored(ctx, env, seed.ID)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return "", run.Answer{}, err
	}
	if page == nil && seed.Reason != filters.NoIndex {
		return "", run.Answer{}, nil
	}
	if page != nil {
		for _, link := range page.Feeds {
			if address := storedFeed(env.DB, link.URL, redirects); address != "" && !link.Comments {
				return address, run.Answer{}, nil
			}
		}
	}
	found, _, err := discover.At(ctx, env, seed.URL, from, discover.Search{Guess: true, Enough: discover.AnyFeed})
	if len(found) == 0 {
		return "", run.Answer{}, err
	}
	return found[0].Home, found[0].Answer, err
}

// storedFeed returns the address under which the crawl stored the feed that a link led to.
func storedFeed(db *storage.DB, link string, redirects knownRedirects) string {
	for hops := 0; hops < redirect.MaxHops && link != ""; hops++ {
		if feed, err := db.Feed(link); err == nil && feed.Format != "" {
			return feed.URL
		}
		link = redirects.target(link)
	}
	return ""
}
