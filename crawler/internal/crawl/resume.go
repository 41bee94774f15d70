package crawl

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// restoreSeeds moves each seed to where earlier runs were redirected.
func restoreSeeds(ctx context.Context, db *storage.DB, s *scope.Scope) (failure error) {
	// Each seed's host is read once, however many seeds it has.
	targets, read := map[string]string{}, map[string]bool{}
	s.Restore(func(url string) string {
		if host := filters.Host(url); !read[host] {
			read[host] = true
			for u, err := range db.URLs(ctx, storage.URLQuery{Host: host, State: storage.StateRedirect}) {
				targets[u.URL], failure = u.Detail, cmp.Or(failure, err)
			}
		}
		return targets[url]
	})
	return failure
}

// classify decides what this run does with a URL that another run recorded.
func (l *links) classify(u storage.URL) (urlqueue.State, uint8) {
	state := l.stateOf(u)
	if state == urlqueue.Waiting && u.Attempts > 0 && u.Reason != "" && u.Reason != filters.RedirectLoop {
		l.failed[u.ID] = true
	}
	if u.State == storage.StateRedirect && state == urlqueue.Done {
		l.redirects.add(u, true)
	}
	if u.FollowAgain {
		l.toFollowAgain = append(l.toFollowAgain, u.ID)
	}
	if l.traps.staysCut(u) {
		return state, l.staleVersion()
	}
	return state, l.scope.Version()
}

func (l *links) stateOf(u storage.URL) urlqueue.State {
	fetched := u.State != storage.StateQueued && u.State != storage.StateSkipped && u.State != storage.StateFailed
	askAgain := u.State == storage.StateRejected &&
		(u.Reason != filters.NoIndex && l.scope.IsSeed(u.URL) || l.retryBroken && storage.IsBroken(u.Reason, u.Status))
	switch {
	case fetched && !askAgain && !l.nowWantsDocument(u) && !l.refresh.wants(u):
		return doneState(u)
	case l.belongs(u) && !l.traps.staysCut(u):
		return urlqueue.Waiting
	case scope.Refused(u) || u.State == storage.StateQueued:
		return refusedState(u)
	}
	return urlqueue.OutOfScope
}

// belongs reports whether a stored URL is this crawl's to fetch. No scope stops the
// feeds and sitemaps of other seeds, so they belong only if the page that led to them does.
func (l *links) belongs(u storage.URL) bool {
	if !l.scope.Admits(u) {
		return false
	}
	if u.Expect == "" {
		return true
	}
	for hops := 0; u.Expect != "" && !l.scope.IsSeed(u.URL); hops++ {
		if u.ReferrerID == 0 || hops > 2*redirect.MaxHops {
			return false
		}
		var err error
		// Another crawl's record of the referrer may not be on disk yet.
		if u, err = l.db.URL(u.ReferrerID); errors.Is(err, storage.ErrNotFound) || l.fail(err) {
			return false
		}
	}
	return l.scope.Admits(u)
}

// retryRedirects queues again the temporary redirects that led an earlier run to
// a failure, such as a maintenance page.
func (l *links) retryRedirects() {
	if len(l.failed) == 0 {
		return
	}
	var again []string
	for _, from := range slices.Collect(maps.Values(l.redirects)) {
		if redirect.IsPermanent(from.Status) || !l.belongs(from.URL) {
			continue
		}
		if end := l.queue.Find(l.redirects.end(from.Detail)); end.Known && l.failed[end.ID()] {
			again = append(again, from.URL.URL)
		}
	}
	for _, url := range again {
		l.queue.Set(l.queue.Find(url), urlqueue.Waiting)
		delete(l.redirects, url)
	}
}

// storedChain recovers the redirects that led to a URL in an earlier run.
func storedChain(db *storage.DB, u storage.URL) *redirectChain {
	via := newRedirectChain(u.URL)
	for hops := 0; u.Redirected && hops < redirect.MaxHops; hops++ {
		var err error
		if u, err = db.URL(u.ReferrerID); err != nil {
			break // Not committed yet, which costs only a loop found one hop later.
		}
		via.Prepend(u.URL)
	}
	return via
}
