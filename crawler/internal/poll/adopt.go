package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A feed's site is searched once this many polls in a row have found no feed.
	missesBeforeSearch = 3
	// A search that finds nothing is repeated only after this many more.
	missesBetweenSearches = 8
	// This many shared items are evidence of the same feed even where something else differs.
	manyShared = 3
	// A feed's detail tells of an adoption for this long.
	adoptionNoteLife = 30 * 24 * time.Hour
)

// searchIsDue reports whether one more miss is cause to search a feed's site.
func (s settings) searchIsDue(feed storage.Feed) bool {
	misses := feed.Polling.Misses
	return misses%missesBetweenSearches == missesBeforeSearch-1 || misses >= missesBeforeSearch && s.adding
}

// rediscover searches a vanished feed's site for the same feed at another address.
// If there is none, it returns the answer that it was given, and names a feed that it passed over.
func (s feedSource) rediscover(ctx context.Context, f storage.Feed, miss run.Answer) (run.Answer, error) {
	site, ok := filters.Clean(f.Site)
	switch {
	case ok && (site != f.URL || f.Format == sitemapFormat):
	case f.Given != "" && f.Given != f.URL && !discover.IsFeedAddress(f.Given):
		site = f.Given
	default:
		site = filters.Origin(f.URL) + "/"
	}
	var readErr error
	passedOver := ""
	same := func(a run.Answer) bool {
		other, err := s.env.DB.Feed(a.Home)
		if err == nil && other.ID != f.ID && other.Subscribed || slices.Contains(f.Adoption.Refused, a.Home) {
			return false
		}
		same := false
		if err == nil || errors.Is(err, storage.ErrNotFound) {
			same, err = s.isSameFeed(f, a.Feed)
		}
		passedOver, readErr = cmp.Or(passedOver, a.Home), err
		return same || err != nil
	}
	found, _, err := discover.At(ctx, s.env, site, run.AddressOf(f), discover.Search{Guess: true, Enough: same, Except: f.URL})
	if err = cmp.Or(err, readErr); err == nil && len(found) > 0 {
		return found[0].Answer, nil
	}
	if miss = miss.AsFeed(); passedOver != "" {
		miss.Detail = joinNotes(miss.Detail, "its site has "+passedOver+", which may be another feed; add it if you want it")
	}
	return miss, err
}

// isSameFeed reports whether a document is surely a known feed's, and not a wider
// or narrower feed of the same site.
func (s feedSource) isSameFeed(f storage.Feed, doc *feed.Feed) (bool, error) {
	sameTitle := f.Title != "" && doc.Title == f.Title
	shares, err := s.env.DB.SharesItems(f.ID, doc.Entries)
	if f.Format == sitemapFormat || !shares || err != nil {
		return f.Format == sitemapFormat && (shares || sameTitle), err // A site that has gained a feed.
	}
	entries, dated := newestEntriesFirst(doc.Entries)
	known, err := s.env.DB.KnownEntries(f.ID, entries)
	if err != nil {
		return false, err
	}
	// The same feed lists new items, then known ones with no others between them.
	first := slices.IndexFunc(known, isKnown)
	end := first
	for end >= 0 && end < len(known) && isKnown(known[end]) {
		end++
	}
	switch shared, listsOlder := end-first, end < len(known); {
	case first < 0, slices.ContainsFunc(known[end:], isKnown):
		return false, nil
	case dated && dateOf(entries[first]).Before(f.Polling.Newest):
		return false, nil // It lacks our newest item.
	case sameTitle || f.Title == "" && doc.Title == "":
		return !listsOlder || shared >= manyShared, nil
	default:
		// A category's title is commonly its site's with more words.
		nested := strings.Contains(f.Title, doc.Title) || strings.Contains(doc.Title, f.Title)
		return shared >= manyShared && !listsOlder && !nested, nil
	}
}

func isKnown(seq uint64) bool { return seq != 0 }

// adoptionNote tells of a recent adoption, and how to undo it.
func adoptionNote(f storage.Feed, now time.Time) string {
	if f.Adoption.From == "" || now.Sub(f.Adoption.At) > adoptionNoteLife {
		return ""
	}
	return fmt.Sprintf("found on its site after %s stopped working; `tiptoe add --undo-move` with that address goes back", f.Adoption.From)
}
