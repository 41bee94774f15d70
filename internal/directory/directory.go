// Package directory finds feeds and sites that the user might follow: those
// that crawls have met, and those that the subscriptions link to.
package directory

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/sites"
	"github.com/tiptoe/tiptoe/storage"
)

// shownSites is how many of the sites that link to an entry it names.
const shownSites = 5

// An Entry is a site that the user does not follow.
type Entry struct {
	// Name is the site's, as [filters.Site] gives it, and Home its address.
	Name, Home string
	// Feed is its main feed. It is zero if none is known.
	Feed storage.Feed
	// LinkedFrom counts the other sites that link to it, and LinkedBy names the first few.
	LinkedFrom int
	LinkedBy   []string
	// Articles counts the subscriptions' articles that link to it. Only Suggested sets it.
	Articles int
	// Newest is the date of the feed's newest item, if it has dates.
	Newest time.Time
}

func (e *Entry) setLinks(sites []string) {
	e.LinkedFrom, e.LinkedBy = len(sites), sites[:min(len(sites), shownSites)]
}

// Discovered returns the main feed of each site that a crawl found and the user
// does not follow. The most linked come first, and then the most alive.
func Discovered(ctx context.Context, db *storage.DB) ([]Entry, error) {
	known, err := readSites(ctx, db)
	if err != nil {
		return nil, err
	}
	linking, err := crawler.LinkGraph(db).LinkingSites(ctx, slices.Collect(maps.Keys(known.found)))
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for name, c := range known.found {
		if !known.followed[name] {
			c.setLinks(linking[name])
			entries = append(entries, c.Entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.LinkedFrom-a.LinkedFrom, trouble(a.Feed)-trouble(b.Feed), b.Newest.Compare(a.Newest),
			cmp.Compare(b.Feed.Items, a.Feed.Items), cmp.Compare(a.Name, b.Name))
	})
	return entries, nil
}

func trouble(feed storage.Feed) int {
	if feed.Status == storage.PollFailed || feed.Items == 0 {
		return 1
	}
	return 0
}

// feedSites is what the stored feeds say of sites.
type feedSites struct {
	followed map[string]bool
	found    map[string]candidate
	// ofFeed holds the site of each subscription.
	ofFeed map[storage.FeedID]string
}

// A candidate is a feed that may be its site's main one. Lower ranks are better.
type candidate struct {
	Entry
	rank []int
}

func readSites(ctx context.Context, db *storage.DB) (feedSites, error) {
	s := feedSites{map[string]bool{}, map[string]candidate{}, map[storage.FeedID]string{}}
	for feed, err := range db.Feeds(ctx) {
		if err != nil {
			return s, err
		}
		path, err := db.Why(feed.URL)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return s, err
		}
		c, crawled := candidateFor(feed, path)
		if feed.Subscribed {
			s.ofFeed[feed.ID], _ = filters.Site(cmp.Or(cleanSite(feed), feed.URL))
			for _, address := range []string{c.Home, cleanSite(feed), feed.Given} {
				if address != "" {
					name, _ := filters.Site(address)
					s.followed[name] = true
				}
			}
		} else if best, known := s.found[c.Name]; crawled && (!known || slices.Compare(c.rank, best.rank) < 0) {
			s.found[c.Name] = c
		}
	}
	return s, nil
}

func cleanSite(feed storage.Feed) string {
	clean, _ := filters.Clean(feed.Site)
	return clean
}

// candidateFor works out a feed's site and rank from the URLs that led to it,
// and reports whether a crawl found it as a feed to read.
func candidateFor(feed storage.Feed, path []storage.URL) (c candidate, crawled bool) {
	c.Feed, c.Newest = feed, feed.Polling.Newest
	c.Name, c.Home = filters.Site(feed.URL)
	if len(path) == 0 || path[len(path)-1].ID == 0 {
		return c, false
	}
	for len(path) > 1 && path[len(path)-1].Redirected {
		path = path[:len(path)-1]
	}
	link, onPage := path[len(path)-1], ""
	if len(path) > 1 {
		onPage = path[len(path)-2].URL
	}
	// A feed service hosts the feeds of many sites. A feed belongs to another
	// host's site if it says so itself, or if it says nothing and that site advertises it.
	claimed := cleanSite(feed)
	if claimed == "" && link.Expect == filters.Feed {
		claimed = onPage
	}
	if claimed != "" {
		name, home := filters.Site(claimed)
		if advertiser, _ := filters.Site(cmp.Or(onPage, feed.URL)); name == advertiser || isFeedService(c.Name) || strings.HasPrefix(name, c.Name+"/") {
			c.Name, c.Home = name, home
		}
	}
	kind := kindOf(feed)
	c.rank = []int{kind, trouble(feed), link.Depth, int(link.ID.Place())}
	return c, feed.Format != "" && feed.Format != "sitemap" && feed.Status != storage.PollGone && kind != commentFeed
}

func isFeedService(site string) bool {
	return strings.HasPrefix(site, "feeds.") || strings.HasPrefix(site, "feed.") || strings.HasPrefix(site, "rss.")
}

// These are the kinds of feed, the best first.
const (
	wholeFeed = iota
	partFeed
	commentFeed
)

func kindOf(feed storage.Feed) int {
	title := strings.ToLower(feed.Title)
	switch {
	case sites.IsCommentFeed(feed.URL) || strings.HasPrefix(title, "comments on: ") || strings.HasPrefix(title, "comments for "):
		return commentFeed
	case sites.IsPartFeed(feed.URL):
		return partFeed
	}
	return wholeFeed
}
