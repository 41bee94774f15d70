package poll

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// resolve finds what to follow for a new subscription whose address gave a page.
func (s feedSource) resolve(ctx context.Context, feed storage.Feed, start run.Answer) (update, error) {
	if s.leadsElsewhere(feed, start) {
		failure := start.AsFeed()
		failure.Detail = fmt.Sprintf("it leads to %s: %s", start.URL, failure.Detail)
		if declared := discover.Declared(start); len(declared) > 0 {
			failure.Detail += "; if that is the site that you want, add its feed, " + declared[0]
		}
		return s.withoutItems(failure), nil
	}
	if u, ok, err := listSource(s).followSelected(ctx, feed, start); ok || err != nil {
		return u, err
	}
	// A page at a feed's address is more likely a challenge than the site.
	thorough := feed.Polling.Misses%missesBetweenSearches == 0 && !discover.IsFeedAddress(feed.URL)
	search := discover.Search{Guess: thorough, Enough: discover.AnyFeed, IgnoreRobots: feed.IgnoreRobots}
	found, failure, err := discover.From(ctx, s.env, start, run.AddressOf(feed), search)
	if err != nil {
		return update{}, err
	}
	if len(found) > 0 {
		u, err := s.updateFrom(ctx, feed, found[0].Answer, finding{site: start.URL, note: otherFeeds(start, found[0])})
		u.keepsExemption = u.movedTo == found[0].Asked && found[0].Exempt
		return u, err
	}
	// Nothing stands in for a feed that exists, but is down or forbidden.
	if thorough && !failure.Transient() && failure.Reason != filters.RobotsDisallow {
		if u, ok, err := sitemapSource(s).follow(ctx, feed, start); ok || err != nil {
			return u, err
		}
		if u, ok, err := listSource(s).follow(ctx, feed, start); ok || err != nil {
			return u, err
		}
		failure.Detail += "; found no feed or sitemap of its site"
		if !feed.Imported {
			failure.Detail += ", and no list on the page"
		}
	}
	return s.withoutItems(failure), nil
}

// leadsElsewhere reports whether an address that was meant as a feed, or as part
// of a site, now gives a page that has nothing to do with it. Dead feeds and sold
// domains redirect to some home page.
func (s feedSource) leadsElsewhere(feed storage.Feed, a run.Answer) bool {
	if a.Page == nil || discover.IsFeedAddress(a.URL) && !isHomePage(a.Page.Canonical) {
		return false
	}
	if discover.IsFeedAddress(feed.URL) && !isHomePage(feed.URL) || discover.IsFeedAddress(feed.URL) && a.URL != feed.URL {
		return true
	}
	// Someone who types one address, such as a short link, sees what comes of it.
	typed := s.adding && !feed.Imported
	return !typed && !isSubdomain(a.URL, feed.URL) && isHomePage(a.URL) && discover.Folder(feed.URL) != "/"
}

func isHomePage(address string) bool { return address != "" && filters.RequestTarget(address) == "/" }

func siteName(address string) string { return strings.TrimPrefix(filters.Host(address), "www.") }

// isSubdomain reports whether an address is on a host under a site's, as a blog that got a host of its own is.
func isSubdomain(address, site string) bool {
	return strings.HasSuffix(siteName(address), "."+siteName(site))
}

// otherFeeds names the feeds that a page declares beside the chosen one.
func otherFeeds(start run.Answer, chosen discover.Found) string {
	const most = 5
	others := slices.DeleteFunc(discover.Declared(start), func(address string) bool { return address == chosen.Asked })
	if len(others) == 0 {
		return ""
	}
	return "the page also offers " + strings.Join(others[:min(len(others), most)], ", ")
}
