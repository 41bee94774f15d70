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
	"github.com/tiptoe/tiptoe/crawler/internal/platform"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// Guessing stops at a server that fails so many guesses in a row.
const maxFailedGuesses = 2

// A Via says how a feed was found.
type Via string

// These are the ways of finding a feed, in the order in which they are tried.
const (
	ViaSelf     Via = "self"
	ViaLink     Via = "link"
	ViaPlatform Via = "platform"
	ViaAnchor   Via = "anchor"
	ViaGuess    Via = "guess"
)

// A Search says how far to look for feeds.
type Search struct {
	// Guess also tries the well-known paths.
	Guess bool
	// Enough, if set, picks the one feed that is wanted, and so ends the search.
	Enough func(run.Answer) bool
	// Except is an address that is known not to work.
	Except string
	// IgnoreRobots exempts the feeds that the page or its platform states, on the page's own host.
	IgnoreRobots bool
}

// AnyFeed is the Enough of a search that wants the best feed.
func AnyFeed(run.Answer) bool { return true }

// A Found is a candidate that parsed as a feed.
type Found struct {
	run.Answer
	Via Via
	// Asked is its address before any redirect, and Exempt says that robots.txt was ignored for it.
	Asked  string
	Exempt bool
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
		return []Found{{Answer: start, Via: ViaSelf}}, start, nil
	}
	if failure = start.AsFeed(); !IsSite(start) {
		return nil, failure, nil
	}
	env = env.Rendering(storage.Rendering{}) // A site that scripts build gives its shell for every guess.
	tried := map[string]bool{start.URL: true, s.Except: true}
	failedGuesses := 0
	var comments []Found
	for _, next := range candidatesOf(start, s.Guess) {
		if next.via == ViaGuess && (len(found)+len(comments) > 0 || failedGuesses == maxFailedGuesses) {
			break
		}
		// Comments must not stand in for a main feed that is down or forbidden.
		if tried[next.url] || next.comments && s.Enough != nil && isWithheld(failure) {
			continue
		}
		task := run.Task(next.url, fetch.ToFindFeeds, filters.Feed)
		task.IgnoreRobots = s.IgnoreRobots && next.isStated() && filters.Host(next.url) == filters.Host(start.Home)
		a, err := env.Get(ctx, task, from)
		if err != nil {
			return found, failure, err
		}
		failedGuesses++
		if next.via != ViaGuess || !a.Transient() {
			failedGuesses = 0
		}
		repeat, feed := tried[a.URL], Found{a, next.via, next.url, task.IgnoreRobots}
		tried[next.url], tried[a.URL] = true, true
		switch {
		case a.Feed == nil:
			failure = worseFailure(failure, a, next)
			if next.own && !next.comments && next.isStated() && s.Enough != nil && isWithheld(a) {
				return nil, failure, nil // Nor must the site's feed stand in for the page's own.
			}
		case repeat:
		case next.own && !next.comments && holdsComments(a, start.URL):
			comments = append(comments, feed)
		case s.Enough == nil:
			found = append(found, feed)
		case s.Enough(a):
			return []Found{feed}, failure, nil
		}
	}
	if s.Enough == nil {
		return append(found, comments...), failure, nil
	}
	if len(comments) > 0 && !isWithheld(failure) && s.Enough(comments[0].Answer) {
		return comments[:1], failure, nil
	}
	return nil, failure, nil
}

// isWithheld reports whether there may be a feed behind a failure.
func isWithheld(a run.Answer) bool { return a.Transient() || a.Reason == filters.RobotsDisallow }

// IsSite reports whether there may be feeds to find behind an answer: it is a
// page, a home page that is closed to crawlers or has no root, or a platform's page.
func IsSite(a run.Answer) bool {
	if feeds, sure := platform.Feeds(a.Home); sure && len(feeds) > 0 && a.Feed == nil && (!a.Transient() || a.Reason == filters.Challenge) {
		return true
	}
	closed := (a.Reason == filters.HTTPStatus || a.Reason == filters.Challenge) && !a.Failed() && filters.RequestTarget(a.Home) == "/"
	return a.Page != nil || closed || a.Reason == filters.NotAFeed && a.Kind == "" && !IsFeedAddress(a.Home)
}

// worseFailure keeps the more useful of two failures. What went wrong with a
// feed that the page declares says more than that the page is not a feed.
func worseFailure(sofar, next run.Answer, c candidate) run.Answer {
	if sofar.Page == nil && c.via != ViaPlatform || next.Page != nil || !c.isStated() && !next.Transient() {
		return sofar
	}
	next = next.AsFeed()
	next.Detail = fmt.Sprintf("%s: %s", c.url, next.Detail)
	return next
}

// Explain returns an answer's detail. If robots.txt forbids the address, it adds the way to follow it.
func Explain(a run.Answer) string {
	if a.Reason != filters.RobotsDisallow || a.URL == "" {
		return a.Detail
	}
	return a.Detail + "; to follow it all the same, use `tiptoe add --ignore-robots` with " + a.URL
}

// IsFeedAddress reports whether an address is written like a feed's, and not a site's.
func IsFeedAddress(address string) bool {
	file, _, _ := strings.Cut(filters.RequestTarget(address), "?")
	return page.LooksLikeFeed(address) || slices.Contains([]string{".xml", ".json", ".rdf"}, strings.ToLower(path.Ext(file)))
}
