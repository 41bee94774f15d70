package poll

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// maxGapPages bounds the older pages that one poll reads to close a gap.
	// With no dates, nothing tells when the walk has gone too far, so it is shorter.
	maxGapPages, maxUndatedGapPages = 50, 10
	// maxGapPolls bounds the polls that try to close one gap.
	maxGapPolls = 3
)

func dateOf(entry storage.Entry) time.Time { return cmp.Or(entry.Published, entry.Updated) }

// newestEntriesFirst sorts a copy of entries by date, if they all have one.
func newestEntriesFirst(entries []storage.Entry) (_ []storage.Entry, dated bool) {
	if slices.ContainsFunc(entries, func(entry storage.Entry) bool { return dateOf(entry).IsZero() }) {
		return entries, false
	}
	return slices.SortedStableFunc(slices.Values(entries), func(a, b storage.Entry) int { return dateOf(b).Compare(dateOf(a)) }), true
}

// countPinned counts the first entries that are older than the last, in a feed
// that is otherwise newest first.
func countPinned(entries []storage.Entry) int {
	if len(entries) == 0 {
		return 0
	}
	last := dateOf(entries[len(entries)-1])
	count := slices.IndexFunc(entries, func(entry storage.Entry) bool { return !dateOf(entry).Before(last) })
	if dateOf(entries[count]).After(last) {
		return count
	}
	return 0
}

// A pageCheck says how one page of a feed stands to the items from before a gap.
type pageCheck struct {
	// fresh holds the entries down to the last of those items.
	fresh []storage.Entry
	// meets says that the page goes back to one of them, and passes that it goes back beyond their time.
	meets, passes bool
}

func (s feedSource) checkPage(id storage.FeedID, gap storage.ItemGap, entries []storage.Entry) (pageCheck, error) {
	entries, dated := newestEntriesFirst(entries)
	known, err := s.env.DB.KnownEntries(id, entries)
	if err != nil {
		return pageCheck{}, err
	}
	old := func(i int) bool { return isKnown(known[i]) && (gap.Polls == 0 || known[i] <= gap.LastItem) }
	dated = dated && !gap.Newest.IsZero()
	for i, entry := range slices.Backward(entries) {
		// An old item that was edited may be listed among the new ones.
		edited := dated && dateOf(entry).After(gap.Newest) && dateOf(entry).Before(s.env.Now())
		if old(i) && (!edited || i == len(entries)-1) {
			return pageCheck{fresh: entries[:i], meets: true}, nil
		}
	}
	if i := slices.IndexFunc(entries, func(entry storage.Entry) bool { return dateOf(entry).Before(gap.Newest) }); dated && i >= 0 {
		return pageCheck{fresh: entries[:i], passes: true}, nil
	}
	return pageCheck{fresh: entries}, nil
}

// closeGap reads older pages if more may have been posted since the last poll than
// the feed's first page holds. It reads until it meets what the feed had before.
func (s feedSource) closeGap(ctx context.Context, f storage.Feed, first run.Answer) (history archive, err error) {
	gap := f.Polling.ItemGap
	// A feed may be empty for a while. A list with no entries is one that the user has just chosen.
	hadItems := f.Format != "" && f.Format != sitemapFormat && !f.LastSuccess.IsZero() && (f.Polling.Entries > 0 || f.Items > 0 && f.Follow.Mode == "")
	if !hadItems || len(first.Feed.Entries) == 0 {
		return archive{catchUp: gap}, nil
	}
	if gap.Polls == 0 {
		gap.Newest = f.Polling.Newest
	}
	check, err := s.checkPage(f.ID, gap, first.Feed.Entries[countPinned(first.Feed.Entries):])
	if err != nil || check.meets || check.passes {
		return history, err
	}
	maxPages := maxGapPages
	if _, dated := newestEntriesFirst(first.Feed.Entries); !dated {
		maxPages = maxUndatedGapPages
	}
	history = s.readArchive(ctx, f, first, maxPages, func(entries []storage.Entry) ([]storage.Entry, bool) {
		check, err = s.checkPage(f.ID, gap, entries)
		return check.fresh, err != nil || check.meets || check.passes
	})
	switch {
	case err != nil:
		return history, err
	case history.complete:
		history.note = fmt.Sprintf("older pages read to catch up: %d", len(history.pages))
		return history, nil
	case history.mayRecover && gap.Polls+1 < maxGapPolls:
		if gap.Polls == 0 {
			var stats storage.Stats
			stats, err = s.env.DB.Stats()
			gap.LastItem = stats.LastItem
		}
		gap.Polls++
		history.catchUp = gap
	}
	history.missed = true
	history.note = joinNotes("items may have been missed, since the feed no longer lists any that were known", history.note)
	return history, err
}
