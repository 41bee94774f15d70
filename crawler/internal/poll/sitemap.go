package poll

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	sitemapFormat   = "sitemap"
	maxSitemapFiles = 200
	maxSitemapPages = 500_000
)

// A sitemapSource makes items of the new pages in the sitemaps of a site that has no feed.
type sitemapSource struct{ settings }

// A siteListing is all that a site's sitemaps list.
type siteListing struct {
	entries []sitemap.Entry
	// last is the last answer, which says why if the listing failed.
	last run.Answer
	// single says that there was only one file, whose validators so cover it all.
	single bool
	// movedTo is the origin to which the first file has moved for good, if it has.
	movedTo string
}

// follow starts to follow a site through its sitemaps, and reports whether it has any.
func (s sitemapSource) follow(ctx context.Context, f storage.Feed, home run.Answer) (update, bool, error) {
	if !discover.IsFolder(f.URL) && !discover.IsFolder(home.URL) {
		return update{}, false, nil // No pages are under it.
	}
	origin := filters.Origin(home.URL)
	f.Site = home.URL
	if home.Page != nil {
		f.Title = home.Page.Title
	}
	f.Polling.ETag, f.Polling.LastModified = "", ""
	named, folder := run.SitemapsOf(home.Robots, origin), discover.Folder(home.URL)
	choices := [][]string{named, {origin + folder + "sitemap.xml"}}
	if folder != "/" {
		choices = append(choices, []string{origin + "/sitemap.xml"})
	}
	for i, sitemaps := range choices {
		if len(sitemaps) == 0 || i > 0 && slices.Contains(named, sitemaps[0]) {
			continue
		}
		f.Polling.Sitemaps = sitemaps
		listing, err := s.readSitemaps(ctx, f)
		if err != nil {
			return update{}, false, err
		}
		// A sitemap stands in only for the pages under the given address.
		elsewhere := folderOf(f) != "/" && listing.last.Sitemap != nil && len(listedPages(f, listing)) == 0
		if !listing.isMissing() && !elsewhere {
			u, err := s.updateFrom(ctx, f, listing)
			return u, true, err
		}
	}
	return update{}, false, nil
}

// isMissing reports whether there are no sitemaps, and not merely none to be had now.
func (l siteListing) isMissing() bool {
	return l.last.Reason != "" && l.last.Reason != filters.MalformedFeed && !l.last.Transient()
}

// Fetch reads the sitemaps. If they have vanished, it looks for a feed or for other sitemaps.
func (s sitemapSource) Fetch(ctx context.Context, f storage.Feed) (update, error) {
	listing, err := s.readSitemaps(ctx, f)
	if err != nil {
		return update{}, err
	}
	if listing.isMissing() && s.searchIsDue(f) {
		found, err := feedSource(s).rediscover(ctx, f, listing.last)
		if err != nil {
			return update{}, err
		}
		if found.Feed != nil {
			return feedSource(s).updateFrom(ctx, f, found, finding{site: f.Site, adopted: true})
		}
		home, err := s.env.Get(ctx, run.Task(siteOf(f), fetch.ToFindFeeds, ""), run.AddressOf(f))
		if err != nil {
			return update{}, err
		}
		if u, ok, err := s.follow(ctx, f, home); ok || err != nil {
			return u, err
		}
	}
	return s.updateFrom(ctx, f, listing)
}

func siteOf(f storage.Feed) string { return cmp.Or(f.Site, filters.Origin(f.URL)+"/") }

// readSitemaps reads a feed's sitemaps and those that they index. A file that
// is missing costs only itself, but one that is cut off or may come back fails the listing:
// its old pages would later pass for new.
func (s sitemapSource) readSitemaps(ctx context.Context, f storage.Feed) (listing siteListing, err error) {
	files := slices.Clone(f.Polling.Sitemaps)
	var lastGood run.Answer
	for i := 0; i < min(len(files), maxSitemapFiles) && len(listing.entries) < maxSitemapPages; i++ {
		task := run.Task(files[i], fetch.ToFindFeeds, filters.Sitemap)
		task.FailedBefore = f.Polling.Failures > 0
		if len(files) == 1 && !s.Refetch {
			task.ETag, task.LastModified = f.Polling.ETag, f.Polling.LastModified
		}
		a, err := s.env.Get(ctx, task, run.AddressOf(f))
		listing.last = a
		if err != nil || a.NotModified() {
			return listing, err
		}
		if a.Sitemap != nil && a.Sitemap.CutOff {
			a.Sitemap, a.Reason, a.Detail = nil, filters.MalformedFeed, files[i]+": "+a.Detail
			return listing, nil
		}
		if a.Sitemap == nil {
			a.Reason, a.Detail = cmp.Or(a.Reason, filters.NotAFeed), files[i]+": "+cmp.Or(a.Detail, "not a sitemap")
			a.Page, a.Feed = nil, nil
			if a.Transient() {
				return listing, nil
			}
			continue
		}
		if origin := filters.Origin(a.Home); i == 0 && origin != filters.Origin(files[0]) {
			listing.movedTo = origin
		}
		if !a.Sitemap.Index {
			lastGood, listing.entries = a, append(listing.entries, a.Sitemap.Entries...)
			continue
		}
		for _, entry := range newestFirst(a.Sitemap.Entries) {
			if len(files) < maxSitemapFiles && !slices.Contains(files, entry.URL) {
				files = append(files, entry.URL)
			}
		}
	}
	if lastGood.Result != nil {
		listing.last, listing.single = lastGood, len(files) == 1
	}
	return listing, nil
}

func newestFirst(entries []sitemap.Entry) []sitemap.Entry {
	slices.SortStableFunc(entries, func(a, b sitemap.Entry) int { return b.LastMod.Compare(a.LastMod) })
	return entries
}
