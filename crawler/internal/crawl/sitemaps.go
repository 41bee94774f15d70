package crawl

import (
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// followFeed takes the items of a feed that was named as a sitemap, which the protocol allows.
func (l *links) followFeed(b *batch, from storage.URL, f *feed.Feed) {
	for _, entry := range f.Entries {
		if url, ok := filters.Clean(entry.Link); ok {
			l.add(b, storage.URL{URL: url, Depth: from.Depth + 1, ReferrerID: from.ID}, nil)
		}
	}
}

// guessSitemaps tries sitemap.xml, in a seed's folder and at its root, if the
// seed leads nowhere: its menu is then probably made by a script.
func (c *Crawl) guessSitemaps(b *batch, seed storage.URL, result *frontier.Result) {
	leadsOn := func(link page.Link) bool { return link.URL != seed.URL && c.scope.Admits(linkFrom(seed, link.URL)) }
	if seed.Reason != "" || c.options.MaxPagesPerHost == 1 || result.Page.Directives.NoFollow || !c.scope.WantsSitemaps(seed) ||
		result.Robots != nil && len(result.Robots.Sitemaps()) > 0 || slices.ContainsFunc(result.Page.Links, leadsOn) {
		return
	}
	base, _ := filters.NewBase(seed.URL)
	for _, ref := range []string{"sitemap.xml", "/sitemap.xml"} {
		url, _ := base.Resolve(ref)
		link := storage.URL{URL: url, Depth: seed.Depth, ReferrerID: seed.ID, Expect: filters.Sitemap, State: storage.StateQueued}
		switch {
		case c.links.mapped[url] || c.queue.Find(url).Known || !c.scope.Admits(link):
		case c.options.Hooks.Allow != nil:
			c.links.add(b, link, nil) // The hook is asked about records.
		default:
			c.links.mapped[url] = true
			c.guesses++
			b.guesses = append(b.guesses, frontier.Task{
				Request: fetch.Request{URL: url, Expect: filters.Sitemap, Login: c.scope.Login(url)},
				Rules:   c.rules.of(c.settingsFor(b, seed).Network), Background: true, Optional: true,
				Untrusted: c.settingsFor(b, seed).Untrusted,
				Done:      func(result *frontier.Result) { c.step(func(b *batch) { c.recordGuess(b, link, result) }) },
			})
		}
	}
}

// recordGuess records a guess that found something. A wrong one is no fault of the site, and leaves no record.
func (c *Crawl) recordGuess(b *batch, link storage.URL, result *frontier.Result) {
	c.guesses--
	e := c.queue.Find(link.URL)
	if e.Known || !e.Host.IsOpen() || result.Sitemap == nil && result.Location == "" {
		return
	}
	link.ID, e.Depth = e.ID(), urlqueue.Depth(link.Depth)
	c.queue.Set(e, urlqueue.Active)
	b.record(e, link)
	c.recordResult(b, &request{record: link, host: e.Host}, result)
}
