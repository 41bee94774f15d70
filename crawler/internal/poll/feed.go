package poll

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// maxClockSkew is how far ahead a stored Last-Modified may be, and still be sent.
const maxClockSkew = 24 * time.Hour

// A feedSource gets items from an RSS, Atom or JSON feed. It also finds out what
// a new subscription's address is, and may hand that to another source.
type feedSource struct{ settings }

func (s feedSource) Fetch(ctx context.Context, feed storage.Feed) (update, error) {
	task := run.Task(feed.URL, fetch.ToFindFeeds, filters.Feed)
	task.IgnoreRobots, task.FailedBefore = feed.IgnoreRobots, feed.Polling.Failures > 0
	task.KeepBody = feed.Format == "" // It may prove to be a list page.
	if s.sendsValidators(feed) {
		AskIfChanged(&task.Request, feed.Polling, s.env.Rules.Settings.Strict)
		if modified, err := http.ParseTime(task.LastModified); err == nil && modified.After(s.env.Now().Add(maxClockSkew)) {
			task.LastModified = ""
		}
	}
	a, err := s.env.Get(ctx, task, run.AddressOf(feed))
	if err != nil {
		return update{}, err
	}
	var found finding
	switch {
	case feed.Format == "" && a.Sitemap != nil:
		feed.Polling.Sitemaps = []string{a.Home}
		return sitemapSource(s).Fetch(ctx, feed)
	case feed.Format == "" && discover.IsSite(a):
		return s.resolve(ctx, feed, a)
	case feed.Format != "" && isMiss(a.AsFeed()) && s.searchIsDue(feed):
		if a, err = s.rediscover(ctx, feed, a); err != nil {
			return update{}, err
		}
		found.adopted = a.Feed != nil && a.Home != feed.URL
	}
	return s.updateFrom(ctx, feed, a, found)
}

// A finding says how a feed's answer was come by. It is zero if the feed's own address gave it.
type finding struct {
	// site is the page on which the feed was found.
	site, note string
	adopted    bool
}

// updateFrom returns the update for a feed's answer.
func (s feedSource) updateFrom(ctx context.Context, polled storage.Feed, a run.Answer, found finding) (update, error) {
	if a = a.AsFeed(); a.Reason != "" {
		return s.withoutItems(a), nil
	}
	moved, err := s.followNewAddress(ctx, polled, a)
	if err != nil {
		return update{}, err
	}
	a = moved.Answer
	var history archive
	u := update{size: Size(a.Feed)}
	if a.Feed != nil {
		u.movedTo = a.Home
		if s.Backfill {
			history = s.backfillAll(ctx, polled, a)
		} else if history, err = s.closeGap(ctx, polled, a); err != nil {
			return update{}, err
		}
	}
	u.size += history.size
	u.apply = func(tx *storage.Tx, feed storage.Feed) Result {
		now, from := s.env.Now(), ""
		if found.adopted {
			feed.Adoption.From, feed.Adoption.At = polled.URL, now
		} else if feed.URL != polled.URL && polled.Format != "" {
			from = "moved from " + polled.URL
		}
		feed.Site, feed.Polling.MovedTo, feed.Polling.ItemGap = cmp.Or(feed.Site, found.site), moved.pending, history.catchUp
		a.Detail = joinNotes(from, adoptionNote(feed, now), moved.note, a.Detail, history.note, found.note)
		wantText := s.wantsText(feed)
		result := record(s.env, tx, feed, a, wantText)
		for _, entries := range append(history.pages, moved.left) {
			if len(entries) > 0 {
				older := tx.Ingest(feed.ID, storage.Document{Entries: entries, SeenAt: now, Archive: true, WantText: wantText})
				result.New = append(result.New, older.New...)
				result.Feed.Items += int64(len(older.New))
			}
		}
		for i := range result.New {
			result.New[i].Feed = feed.URL
		}
		if history.missed && result.Feed.Status != storage.PollGone {
			setNextPoll(&result.Feed, now.Add(s.env.Schedule.Min))
			tx.PutFeed(result.Feed)
		}
		return result
	}
	return u, nil
}

// A newAddress is what came of the address that a feed names as its new one.
type newAddress struct {
	// Answer is that of the new address if it works, and else that of the old.
	run.Answer
	// left holds the old document's entries, once the feed has moved.
	left []storage.Entry
	// pending is the new address if it does not work yet, and note says why.
	pending, note string
}

// followNewAddress follows itunes:new-feed-url as a permanent redirect.
func (s feedSource) followNewAddress(ctx context.Context, feed storage.Feed, old run.Answer) (newAddress, error) {
	named, stay := feed.Polling.MovedTo, newAddress{Answer: old}
	if old.Feed != nil {
		named = old.Feed.MovedTo
	}
	// Many podcasts name the address that they have, or one that leads back to it.
	here := func(address string) bool {
		clean, _ := filters.Clean(address)
		return clean == old.URL || clean == old.Home
	}
	address, ok := filters.Clean(named)
	if !ok || here(address) {
		return stay, nil
	}
	a, err := s.env.Get(ctx, run.Task(address, fetch.ToFindFeeds, filters.Feed), run.AddressOf(feed))
	switch {
	case err != nil:
		return stay, err
	case a.Feed == nil:
		stay.pending, stay.note = address, "it names a new address, "+address+", which does not work: "+a.AsFeed().Detail
		return stay, nil
	case here(a.URL) || here(a.Feed.MovedTo):
		return stay, nil
	case old.Feed != nil:
		return newAddress{Answer: a, left: old.Feed.Entries}, nil
	}
	return newAddress{Answer: a}, nil
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

// isMiss reports whether an answer says that there is no feed at the address,
// and not merely that it cannot be had now.
func isMiss(a run.Answer) bool {
	switch a.Reason {
	case filters.NotAFeed, filters.RedirectLoop, filters.Soft404:
		return true
	case filters.HTTPStatus:
		return !a.Failed() && (a.Status != http.StatusGone || a.URL != a.Home)
	case filters.Network, filters.RobotsUnreachable:
		return strings.Contains(a.Detail, "DNS: ") // As when a hosted feed service closes.
	}
	return false
}
