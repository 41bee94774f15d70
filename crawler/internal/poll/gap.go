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

func byDateDescending(a, b storage.Entry) int { return dateOf(b).Compare(dateOf(a)) }

// newestEntriesFirst sorts a copy of entries by date, if they all have one.
func newestEntriesFirst(entries []storage.Entry) (_ []storage.Entry, dated bool) {
	if slices.ContainsFunc(entries, func(entry storage.Entry) bool { return dateOf(entry).IsZero() }) {
		return entries, false
	}
	return slices.SortedStableFunc(slices.Values(entries), byDateDescending), true
}

// splitPinned sets apart the entries that are older than the last, in a page that is
// otherwise newest first. They are pinned or were edited, and do not show how far back it goes.
func splitPinned(entries []storage.Entry) (pinned, rest []storage.Entry) {
	for _, entry := range entries {
		if dateOf(entry).Before(dateOf(entries[len(entries)-1])) {
			pinned = append(pinned, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	if len(rest) < 2 || len(pinned) > len(rest) || !dateOf(rest[0]).After(dateOf(rest[len(rest)-1])) || !slices.IsSortedFunc(rest, byDateDescending) {
		return nil, entries
	}
	return pinned, rest
}

// looksPinned reports whether an undated page has only its first entry or two left of what it had.
func looksPinned(known []uint64, had int) bool {
	count := slices.Index(known, 0)
	return count > 0 && count <= 2 && 2*count < min(had, len(known)) && !slices.ContainsFunc(known[count:], isKnown)
}

// A pageCheck says how one page of a feed stands to the items from before a gap.
type pageCheck struct {
	// fresh holds the entries down to the last of those items.
	fresh []storage.Entry
	// meets says that the page goes back to one of them, and passes that it goes back beyond their time.
	meets, passes bool
}

func (s feedSource) checkPage(f storage.Feed, gap storage.ItemGap, page []storage.Entry) (pageCheck, error) {
	pinned, entries := splitPinned(page)
	entries, dated := newestEntriesFirst(entries)
	known, err := s.env.DB.KnownEntries(f.ID, entries)
	if err != nil || !dated && looksPinned(known, f.Polling.Entries) {
		return pageCheck{fresh: page}, err
	}
	old := func(i int) bool { return isKnown(known[i]) && (gap.Polls == 0 || known[i] <= gap.LastItem) }
	dated = dated && !gap.Newest.IsZero()
	for i, entry := range slices.Backward(entries) {
		// An old item that was edited may be listed among the new ones.
		edited := dated && dateOf(entry).After(gap.Newest) && dateOf(entry).Before(s.env.Now())
		if old(i) && (!edited || i == len(entries)-1) {
			return pageCheck{fresh: slices.Concat(pinned, entries[:i]), meets: true}, nil
		}
	}
	if i := slices.IndexFunc(entries, func(entry storage.Entry) bool { return dateOf(entry).Before(gap.Newest) }); dated && i >= 0 {
		return pageCheck{fresh: slices.Concat(pinned, entries[:i]), passes: true}, nil
	}
	return pageCheck{fresh: page}, nil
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
	check, err := s.checkPage(f, gap, first.Feed.Entries)
	if err != nil || check.meets || check.passes {
		return history, err
	}
	maxPages := maxGapPages
	if _, dated := newestEntriesFirst(first.Feed.Entries); !dated {
		maxPages = maxUndatedGapPages
	}
	history = s.readArchive(ctx, f, first, maxPages, func(entries []storage.Entry) ([]storage.Entry, bool) {
		check, err = s.checkPage(f, gap, entries)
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
