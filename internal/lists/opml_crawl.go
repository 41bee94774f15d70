package lists

import (
	"net/url"
	"strconv"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// attrCrawl marks an outline as a scheduled crawl, and holds its settings as a URL query.
const attrCrawl = "tiptoe:crawl"

// A Crawl is a seed on a schedule. Of the seed's network settings OPML carries only the delay.
type Crawl struct {
	Seed                      storage.Seed
	Every                     time.Duration
	MaxPages, MaxPagesPerHost int
}

func crawlOutline(c Crawl) opmlOutline {
	settings := url.Values{
		"every": {c.Every.String()}, "scope": {string(c.Seed.Scope)}, "delay": {c.Seed.Network.Delay.String()},
		"include": c.Seed.Include, "exclude": c.Seed.Exclude,
	}
	for name, n := range map[string]int{"max-pages": c.MaxPages, "max-pages-per-host": c.MaxPagesPerHost} {
		if n > 0 {
			settings.Set(name, strconv.Itoa(n))
		}
	}
	if c.Seed.Depth != nil {
		settings.Set("depth", strconv.Itoa(*c.Seed.Depth))
	}
	if c.Seed.NoSitemaps {
		settings.Set("no-sitemaps", "true")
	}
	if c.Seed.NoTraps {
		settings.Set("no-traps", "true")
	}
	return opmlOutline{Type: "link", Text: c.Seed.URL, Link: c.Seed.URL, Crawl: settings.Encode()}
}

// parseCrawl reports false if anything in a crawl's outline is wrong.
func parseCrawl(address, query string) (c Crawl, ok bool) {
	settings, err := url.ParseQuery(query)
	entry, ok := parseAddress(address)
	ok = ok && err == nil
	number := func(name string) int {
		n, err := strconv.Atoi(settings.Get(name))
		ok = ok && (err == nil && n >= 0 || !settings.Has(name))
		return n
	}
	duration := func(name string) time.Duration {
		d, err := time.ParseDuration(settings.Get(name))
		ok = ok && (err == nil || !settings.Has(name))
		return d
	}
	c.Seed = storage.Seed{
		URL: entry.URL, Scope: filters.Extent(settings.Get("scope")), Include: settings["include"], Exclude: settings["exclude"],
		NoSitemaps: settings.Get("no-sitemaps") == "true", NoTraps: settings.Get("no-traps") == "true",
		Network: storage.NetworkSettings{Delay: duration("delay")},
	}
	if settings.Has("depth") {
		c.Seed.Depth = new(number("depth"))
	}
	c.Every, c.MaxPages, c.MaxPagesPerHost = duration("every"), number("max-pages"), number("max-pages-per-host")
	_, err = filters.NewScope(c.Seed.Scope, c.Seed.Include, c.Seed.Exclude)
	return c, ok && err == nil && c.Every >= time.Second
}
