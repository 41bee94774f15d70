package poll

import (
	"context"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/storage"
)

// A Source is one way of getting a subscription's items.
type Source interface {
	// Fetch makes the requests of one poll, and returns what is to be stored. A
	// site's failure is an update too, and not an error.
	Fetch(ctx context.Context, feed storage.Feed) (update, error)
}

// An update is what one poll changes. It is stored in one transaction.
type update struct {
	// movedTo, if set, is the address that the feed now has.
	movedTo string
	// keepsExemption says that the user's exemption from robots.txt was meant for movedTo.
	keepsExemption bool
	// failure is the answer, if the poll failed for want of a good one.
	failure run.Answer
	// apply stores the items. It is given the feed as it stands by then.
	apply func(*storage.Tx, storage.Feed) Result
	// size is roughly how many bytes apply holds.
	size int
}

// settings are what every Source knows of its run.
type settings struct {
	Options
	env *run.Env
	// adding tells Add from Poll.
	adding bool
}

// wantsText reports whether a feed's new items get their full text.
func (s settings) wantsText(feed storage.Feed) bool { return s.FullText || feed.FullText }

// sourceOf chooses by what the user asked for, or else by the format in which a subscription was last read.
func (s settings) sourceOf(feed storage.Feed) Source {
	s.env = s.env.Rendering(feed.Render)
	switch {
	case feed.Follow.Mode == storage.FollowList:
		return listSource{s}
	case feed.Follow.Mode == storage.FollowWatch:
		return watchSource{s}
	case feed.Format == sitemapFormat:
		return sitemapSource{s}
	}
	return feedSource{s}
}

// sendsValidators reports whether a 304 would do. It would not lead to a feed's older pages.
func (s settings) sendsValidators(feed storage.Feed) bool {
	return !s.Refetch && !s.Backfill && feed.Polling.ItemGap.Polls == 0
}

// withoutItems returns the update for an answer that brought no items: a failure, or a 304.
func (s settings) withoutItems(a run.Answer) update {
	u := update{apply: func(tx *storage.Tx, feed storage.Feed) Result { return record(s.env, tx, feed, a, false) }}
	if a.Reason != "" {
		u.failure = a
	}
	return u
}
