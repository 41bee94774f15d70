package poll

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A feed's site is searched once this many polls in a row have found no feed.
	missesBeforeSearch = 3
	// A search that finds nothing is repeated only after this many more.
	missesBetweenSearches = 8
)

// A feedSource gets items from an RSS, Atom or JSON feed. It also finds out what
// a new subscription's address is, and may hand that to another source.
type feedSource struct{ settings }

func (s feedSource) Fetch(ctx context.Context, feed storage.Feed) (update, error) {
	task := run.Task(feed.URL, fetch.ToFindFeeds, filters.Feed)
	task.IgnoreRobots, task.FailedBefore = feed.IgnoreRobots, feed.Polling.Failures > 0
	task.KeepBody = feed.Format == "" // It may prove to be a list page.
	if !s.refetch && !s.backfill {
		AskIfChanged(&task.Request, feed.Polling, s.env.Rules.Settings.Strict)
	}
	a, err := s.env.Get(ctx, task, run.AddressOf(feed))
	if err != nil {
		return update{}, err
	}
	site, misses := "", feed.Polling.Misses
	switch {
	case feed.Format == "" && a.Sitemap != nil:
		feed.Polling.Sitemaps = []string{a.Home}
		return sitemapSource(s).Fetch(ctx, feed)
	case feed.Format == "" && discover.IsSite(a):
		// A page at a feed's address is more likely a challenge than the site.
		start, thorough := a, misses%missesBetweenSearches == 0 && !discover.IsFeedAddress(feed.URL)
		found, failure, err := discover.From(ctx, s.env, start, run.AddressOf(feed), discover.Search{Guess: thorough, Enough: discover.AnyFeed})
		if err != nil {
			return update{}, err
		}
		if a, site = failure, start.URL; len(found) > 0 {
			a = found[0].Answer
		} else if thorough && !failure.Transient() {
			if u, ok, err := sitemapSource(s).follow(ctx, feed, start); ok || err != nil {
				return u, err
			}
			if u, ok, err := listSource(s).follow(ctx, feed, start); ok || err != nil {
				return u, err
			}
			a.Detail += "; found no feed or sitemap of its site"
		}
	case feed.Format != "" && isMiss(a.AsFeed()) && s.searchIsDue(feed):
		if a, err = s.rediscover(ctx, feed, a); err != nil {
			return update{}, err
		}
	}
	return s.updateFrom(ctx, feed, a.AsFeed(), site), nil
}

// updateFrom returns the update for a feed's answer. site is the page on which the feed was found, if any.
func (s feedSource) updateFrom(ctx context.Context, polled storage.Feed, a run.Answer, site string) update {
	var history archive
	if s.backfill && a.Feed != nil {
		history = s.readArchive(ctx, polled, a)
	}
	u := update{size: Size(a.Feed)}
	if a.Feed != nil {
		u.movedTo = a.Home
	}
	u.apply = func(tx *storage.Tx, feed storage.Feed) Result {
		if a.Feed != nil {
			moved := ""
			if feed.URL != polled.URL && polled.Format != "" {
				moved = "moved from " + polled.URL
			}
			feed.Site = cmp.Or(feed.Site, site)
			a.Detail = joinNotes(moved, a.Detail, history.note)
		}
		wantText := s.fullText || feed.FullText
		result := record(s.env, tx, feed, a, wantText)
		for _, entries := range history.pages {
			older := tx.Ingest(feed.ID, storage.Document{Entries: entries, SeenAt: s.env.Now(), Archive: true, WantText: wantText})
			result.New = append(result.New, older.New...)
		}
		return result
	}
	return u
}

func joinNotes(notes ...string) string {
	var joined []string
	for _, note := range notes {
		if note != "" {
			joined = append(joined, note)
		}
	}
	return strings.Join(joined, "; ")
}

// isMiss reports whether an answer says that there is no feed at the address,
// and not merely that it cannot be had now.
func isMiss(a run.Answer) bool {
	switch a.Reason {
	case filters.NotAFeed, filters.RedirectLoop:
		return true
	case filters.HTTPStatus:
		return !a.Failed() && (a.Status != http.StatusGone || a.URL != a.Home)
	case filters.Network, filters.RobotsUnreachable:
		return strings.Contains(a.Detail, "DNS: ") // As when a hosted feed service closes.
	}
	return false
}

// searchIsDue reports whether one more miss is cause to search a feed's site.
func (s settings) searchIsDue(feed storage.Feed) bool {
	misses := feed.Polling.Misses
	return misses%missesBetweenSearches == missesBeforeSearch-1 || misses >= missesBeforeSearch && s.adding
}

// rediscover searches a vanished feed's site for the same feed at another
// address. If there is none, it returns the answer that it was given.
func (s feedSource) rediscover(ctx context.Context, feed storage.Feed, miss run.Answer) (run.Answer, error) {
	site, ok := filters.Clean(feed.Site)
	switch {
	case ok && (site != feed.URL || feed.Format == sitemapFormat):
	case feed.Given != "" && feed.Given != feed.URL && !discover.IsFeedAddress(feed.Given):
		site = feed.Given
	default:
		site = filters.Origin(feed.URL) + "/"
	}
	var readErr error
	same := func(a run.Answer) bool {
		var shared bool
		shared, readErr = s.env.DB.SharesItems(feed.ID, a.Feed.Entries)
		return shared || readErr != nil || feed.Title != "" && a.Feed.Title == feed.Title
	}
	found, _, err := discover.At(ctx, s.env, site, run.AddressOf(feed), discover.Search{Guess: true, Enough: same, Except: feed.URL})
	if err = cmp.Or(err, readErr); err != nil || len(found) == 0 {
		return miss, err
	}
	return found[0].Answer, nil
}
