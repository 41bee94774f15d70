// Package discover finds a site's feeds: those that its page links to, and
// those at well-known paths. It fetches and parses each one before it counts.
package discover

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
)

const (
	// maxCandidates bounds the links of one page that are tried as feeds.
	maxCandidates = 24
	// Guessing stops at a server that fails so many guesses in a row.
	maxFailedGuesses = 2
)

// A Via says how a feed was found.
type Via string

// These are the ways of finding a feed, in the order in which they are tried.
const (
	ViaSelf   Via = "self"
	ViaLink   Via = "link"
	ViaAnchor Via = "anchor"
	ViaGuess  Via = "guess"
)

// A Search says how far to look for feeds.
type Search struct {
	// Guess also tries the well-known paths.
	Guess bool
	// Enough, if set, picks the one feed that is wanted, and so ends the search.
	Enough func(run.Answer) bool
	// Except is an address that is known not to work.
	Except string
}

// AnyFeed is the Enough of a search that wants the best feed.
func AnyFeed(run.Answer) bool { return true }

// A candidate is an address that may be a feed.
type candidate struct {
	url      string
	via      Via
	comments bool
}

// A Found is a candidate that parsed as a feed.
type Found struct {
	run.Answer
	Via Via
}

// At fetches a site and looks for its feeds. If it finds none, failure says why.
func At(ctx context.Context, env *run.Env, site string, from run.Address, s Search) (found []Found, failure run.Answer, err error) {
	start, err := env.Get(ctx, run.Task(site, fetch.ToFindFeeds, filters.Feed), from)
	if err != nil {
		return nil, start, err
	}
	return From(ctx, env, start, from, s)
}

// From is At for a site that has been fetched.
func From(ctx context.Context, env *run.Env, start run.Answer, from run.Address, s Search) (found []Found, failure run.Answer, err error) {
	if start.Feed != nil && (s.Enough == nil || s.Enough(start)) {
		return []Found{{start, ViaSelf}}, start, nil
	}
	if failure = start.AsFeed(); !IsSite(start) {
		return nil, failure, nil
	}
	tried := map[string]bool{start.URL: true, s.Except: true}
	failedGuesses := 0
	for _, next := range candidatesOf(start, s.Guess) {
		if next.via == ViaGuess && (len(found) > 0 || failedGuesses == maxFailedGuesses) {
			break
		}
		// Comments must not stand in for a main feed that is merely down.
		if tried[next.url] || next.comments && s.Enough != nil && failure.Transient() {
			continue
		}
		a, err := env.Get(ctx, run.Task(next.url, fetch.ToFindFeeds, filters.Feed), from)
		if err != nil {
			return nil, failure, err
		}
		if failedGuesses++; next.via != ViaGuess || !a.Transient() {
			failedGuesses = 0
		}
		repeat := tried[a.URL]
		tried[next.url], tried[a.URL] = true, true
		switch {
		case a.Feed == nil:
			failure = worseFailure(failure, a, next)
		case repeat:
		case s.Enough == nil:
			found = append(found, Found{a, next.via})
		case s.Enough(a):
			return []Found{{a, next.via}}, failure, nil
		}
	}
	return found, failure, nil
}

// IsSite reports whether there may be feeds to find behind an answer: it is a
// page, or a home page that is closed to crawlers or has no root.
func IsSite(a run.Answer) bool {
	closed := a.Reason == filters.HTTPStatus && !a.Failed() && filters.RequestTarget(a.Home) == "/"
	return a.Page != nil || closed || a.Reason == filters.NotAFeed && a.Kind == "" && !IsFeedAddress(a.Home)
}

// worseFailure keeps the more useful of two failures. What went wrong with a
// feed that the page declares says more than that the page is not a feed.
func worseFailure(sofar, next run.Answer, c candidate) run.Answer {
	if sofar.Page == nil || next.Page != nil || c.via != ViaLink && !next.Transient() {
		return sofar
	}
	next = next.AsFeed()
	next.Detail = fmt.Sprintf("%s: %s", c.url, next.Detail)
	return next
}

// candidatesOf returns the addresses to try for a page, best first.
func candidatesOf(start run.Answer, guess bool) (candidates []candidate) {
	add := func(links []page.FeedLink, via Via) {
		for _, link := range links {
			candidates = append(candidates, candidate{link.URL, via, link.Comments})
		}
	}
	if start.Page != nil {
		add(start.Page.Feeds, ViaLink)
		add(start.Page.Anchors, ViaAnchor)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		switch {
		case a.comments == b.comments:
			return 0
		case a.comments:
			return 1
		}
		return -1
	})
	candidates = candidates[:min(len(candidates), maxCandidates)]
	if guess {
		for _, path := range []string{"/feed", "/rss", "/feed.xml", "/rss.xml", "/atom.xml", "/index.xml", "/feed.json", "/?feed=rss2"} {
			candidates = append(candidates, candidate{url: filters.Origin(start.URL) + path, via: ViaGuess})
		}
	}
	return candidates
}

// IsFeedAddress reports whether an address is written like a feed's, and not a site's.
func IsFeedAddress(address string) bool {
	file, _, _ := strings.Cut(filters.RequestTarget(address), "?")
	return page.LooksLikeFeed(address) || slices.Contains([]string{".xml", ".json", ".rdf"}, strings.ToLower(path.Ext(file)))
}
