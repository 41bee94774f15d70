package crawl

import (
	"cmp"
	"errors"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/crawler/internal/trap"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// links takes the links that a crawl finds through its scope and into its queue.
type links struct {
	db        *storage.DB
	scope     *scope.Scope
	queue     *urlqueue.Queue
	refresh   refresh
	redirects knownRedirects
	traps     *traps
	// retryBroken says that the links which earlier runs found broken are to be fetched again.
	retryBroken bool

	// toFollowAgain holds fetched URLs to which a shorter way has been found.
	toFollowAgain []storage.URLID
	// scopeMoved says that some URLs were refused before the scope last moved.
	scopeMoved bool
	// expected holds the links that name a queued URL as a feed or a sitemap.
	expected map[storage.URLID]storage.URL
	// failed holds the URLs that failed in an earlier run, and are to be tried again.
	failed map[storage.URLID]bool
	// seedIDs holds the id of each seed, which avoids a read from disk at the end of a long crawl.
	seedIDs map[string]storage.URLID
	// mapped holds the origins whose sitemaps have been queued, and the sitemaps that were guessed.
	mapped map[string]bool
	// err is the first error in reading the database, which ends the crawl.
	err error
}

func newLinks(db *storage.DB, s *scope.Scope, r refresh) *links {
	return &links{
		db: db, scope: s, refresh: r, redirects: knownRedirects{},
		expected: map[storage.URLID]storage.URL{}, failed: map[storage.URLID]bool{}, mapped: map[string]bool{},
		seedIDs: map[string]storage.URLID{},
	}
}

// fail keeps the first error, and reports whether err is one.
func (l *links) fail(err error) bool {
	l.err = cmp.Or(l.err, err)
	return err != nil
}

// add handles one link, and returns the id of its URL. u holds what the link
// says: the address, its depth and where it came from.
func (l *links) add(b *batch, u storage.URL, via *redirectChain) storage.URLID {
	e := l.queue.Find(u.URL)
	u.ID = e.ID()
	l.addEntry(b, e, u, via)
	return u.ID
}

func (l *links) addEntry(b *batch, e urlqueue.Entry, u storage.URL, via *redirectChain) {
	if !e.Known || l.shouldRecheck(e, u) {
		l.record(b, e, u, via)
		return
	}
	if u.NoFollow {
		return
	}
	l.traps.clear(b, u)
	if urlqueue.Depth(u.Depth) < e.Depth && (l.scope.LimitsDepth() || u.Depth == 0) {
		e.Depth = urlqueue.Depth(u.Depth)
		l.queue.Set(e, e.State())
		l.noteLowerDepth(b, u, e.State().IsDone())
	}
	if u.Expect != "" && e.State().IsQueued() {
		l.expected[u.ID] = u
	} else if u.Expect != "" {
		l.followAsExpected(b, u)
	}
}

// record checks a URL, writes it to its log, and queues it if it passes.
func (l *links) record(b *batch, e urlqueue.Entry, u storage.URL, via *redirectChain) {
	e.Depth, e.ScopeVersion = urlqueue.Depth(u.Depth), l.scope.Version()
	u.State = storage.StateQueued
	u.Reason, u.Detail = l.scope.Check(u)
	switch {
	case u.Reason != "":
		u.State = storage.StateSkipped
		l.queue.Refuse(e, refusedState(u), u.Reason)
	case l.cut(b, e, u):
		return
	case e.Host.IsOpen() && (via != nil || e.Known || l.queue.IsNext(e)):
		// A redirect's target goes ahead, with its cookies. The rest keep their order.
		l.start(b, e, &request{record: u, via: via})
	default:
		l.queue.Set(e, urlqueue.Waiting)
	}
	if u.Reason == "" {
		l.traps.noteSuspected(u)
	}
	b.record(e, u)
}

// start has a URL fetched, by this crawl unless another is about to.
func (l *links) start(b *batch, e urlqueue.Entry, r *request) {
	if r.via == nil && l.queue.ActiveElsewhere(e) && !l.scope.IsSeed(r.record.URL) {
		l.queue.Set(e, urlqueue.Elsewhere)
		return
	}
	l.queue.Set(e, urlqueue.Active)
	r.host, b.started = e.Host, append(b.started, r)
}

// shouldRecheck reports whether a refused URL may pass the link gate by this link.
func (l *links) shouldRecheck(e urlqueue.Entry, u storage.URL) bool {
	switch state := e.State(); {
	case u.NoFollow || state < urlqueue.WrongType:
		return false
	case state == urlqueue.WrongType:
		return u.Expect != "" && l.scope.Admits(u)
	case state == urlqueue.NoFollow || urlqueue.Depth(u.Depth) < e.Depth:
		return true
	case u.Expect == "" && e.ScopeVersion == l.scope.Version() && !l.scope.IsSeed(u.URL):
		return false
	}
	return l.scope.Admits(u) && !l.traps.cuts(u)
}

// addSeed queues a seed. If an earlier run fetched it, perhaps with sitemaps turned off, it queues its sitemaps.
func (l *links) addSeed(b *batch, seed *scope.Seed, userAgent string) {
	l.seedIDs[seed.Stored.URL] = l.add(b, storage.URL{URL: seed.Stored.URL}, nil)
	if seed.URL() != seed.Stored.URL {
		l.add(b, storage.URL{URL: seed.URL()}, nil)
	}
	e := l.queue.Find(seed.URL())
	if !e.State().IsDone() {
		return
	}
	stored, err := l.db.Robots(filters.Origin(seed.URL()))
	if errors.Is(err, storage.ErrNotFound) || l.fail(err) {
		return
	}
	l.followRobots(b, storage.URL{ID: e.ID(), URL: seed.URL()}, politeness.ParseRobots(stored.Body, politeness.ProductToken(userAgent)))
}

func linkFrom(from storage.URL, url string) storage.URL {
	return storage.URL{URL: url, Depth: from.Depth + 1, ReferrerID: from.ID, Hops: filters.QueryGrowth(from.URL, url, from.Hops)}
}

// followPage adds a page's links with this [storage.URL.LowYieldShape], and returns them for the link graph.
func (l *links) followPage(b *batch, from storage.URL, p *fetch.Page, lowYield uint64) []storage.Outlink {
	found := make([]storage.Outlink, 0, len(p.Feeds)+len(p.Links))
	for _, feed := range p.Feeds {
		if !feed.Comments && !p.NotFound {
			id := l.add(b, storage.URL{URL: feed.URL, Depth: from.Depth + 1, ReferrerID: from.ID, Expect: filters.Feed, NoFollow: p.Directives.NoFollow}, nil)
			found = append(found, storage.Outlink{To: id, Text: feed.Title})
		}
	}
	for _, link := range p.Links {
		if link.Relative && p.NotFound {
			continue // It was written for another address.
		}
		u := linkFrom(from, link.URL)
		u.LowYieldShape = lowYield
		if u.Hops > 0 && lowYield == 0 && !trap.RepeatsItself(u.URL) {
			u.Hops = 0 // The query is merely longer, as a wiki's next title or a deeper folder may be.
		}
		u.NoFollow = link.NoFollow || p.Directives.NoFollow
		found = append(found, storage.Outlink{To: l.add(b, u, nil), Text: link.Text})
	}
	return found
}

func (l *links) followSitemap(b *batch, from storage.URL, s *sitemap.Sitemap) {
	link := storage.URL{Depth: from.Depth + 1, ReferrerID: from.ID}
	if s.Index {
		link.Depth, link.Expect, link.Hops = from.Depth, filters.Sitemap, from.Hops+1
	}
	for _, entry := range s.Entries {
		link.URL = entry.URL
		l.add(b, link, nil)
		l.noteLastMod(entry.URL, entry.LastMod)
	}
}

// followRobots queues the sitemaps that an origin's robots.txt names, once a run.
func (l *links) followRobots(b *batch, from storage.URL, robots *politeness.Robots) {
	origin := filters.Origin(from.URL)
	if robots == nil || l.mapped[origin] || from.Expect != "" || !l.scope.WantsSitemaps(from) {
		return
	}
	l.mapped[origin] = true
	for _, address := range run.SitemapsOf(robots, origin) {
		l.add(b, storage.URL{URL: address, Depth: from.Depth, ReferrerID: from.ID, Expect: filters.Sitemap}, nil)
	}
}

// noteFinalURL notes that a URL did not redirect. If it is where a seed leads, the scope moves there.
func (l *links) noteFinalURL(url string) {
	if l.scope.Arrive(url) {
		l.scopeMoved = true
	}
}

// finish gives a fetched URL its state. One that was refused for its content type
// is queued again if a link has named it as a feed or a sitemap; finish reports whether it was.
func (l *links) finish(b *batch, u storage.URL) (again bool) {
	link, named := l.expected[u.ID]
	delete(l.expected, u.ID)
	if doneState(u) != urlqueue.WrongType {
		return false
	}
	l.queue.Set(l.queue.Find(u.URL), urlqueue.WrongType)
	if named {
		l.add(b, link, nil)
	}
	return l.queue.Find(u.URL).State() != urlqueue.WrongType
}

func doneState(u storage.URL) urlqueue.State {
	if u.State == storage.StateRejected && u.Expect == "" && (u.Reason == filters.ContentType || u.Reason == filters.NotADocument) {
		return urlqueue.WrongType
	}
	return urlqueue.Done
}

func refusedState(u storage.URL) urlqueue.State {
	if u.NoFollow {
		return urlqueue.NoFollow
	}
	return urlqueue.Refused
}
