package crawl

import (
	"net/http"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// outlinkSize is roughly the bytes that a link adds to a commit.
const outlinkSize = 64

// recordResult stores a URL's final result and queues its links.
func (c *Crawl) recordResult(b *batch, r *request, result *frontier.Result) {
	if r.host.Context().Err() != nil {
		return // Withdrawn, and so still queued.
	}
	c.links.traps.forget(r.record)
	e := c.queue.Recall(r.record)
	r.record.Depth = min(r.record.Depth, int(e.Depth))
	u := r.record
	u.Reason, u.Detail, u.Status, u.Attempts = result.Reason, result.Detail, result.Status, result.Attempts
	if u.Attempts > 0 {
		u.FetchedAt = c.env.Now().Truncate(time.Second)
	}
	if !result.Until.IsZero() {
		c.postpone(b, r, u, result)
		return
	}
	if !result.Failed() && result.Attempts > 0 {
		c.queue.NoteAnswer(r.host)
	}
	c.queue.Set(e, urlqueue.Done)
	u.Refresh = c.refresh.id
	c.progress.Done++

	// The record goes first, so that a redirect back to this URL overwrites it.
	at := len(b.records)
	b.records = append(b.records, u)
	continues := false
	switch {
	case result.Location != "":
		continues = c.recordRedirect(b, r, &u, result)
	case result.Page != nil && result.Page.Forward != "" && !result.Page.NotFound && c.scope.IsSeed(u.URL):
		// A seed that forwards is taken as a redirect, so that its scope goes along.
		u.Reason, result.Location = "", result.Page.Forward
		continues = c.recordRedirect(b, r, &u, result)
		c.links.followPage(b, u, result.Page, 0)
	default:
		c.recordAnswer(b, r, &u, result)
	}
	b.records[at] = u
	if again := c.links.finish(b, u); !again && !continues {
		b.final = append(append(b.final, r.hops()...), u)
	}
	if u.State == storage.StateQueued {
		c.noRobots++
	}
}

// postpone puts a URL back to wait, and leaves its host alone until its time is near.
func (c *Crawl) postpone(b *batch, r *request, u storage.URL, result *frontier.Result) {
	if r.record.State == storage.StateQueued {
		b.records = append(b.records, u)
	}
	b.final = append(b.final, r.hops()...)
	if result.Attempts > 0 {
		c.putOff[u.ID] = result
	}
	c.queue.Hold(r.host, result.Until)
	c.queue.Set(c.queue.Find(u.URL), urlqueue.Waiting)
	c.queue.Share([]storage.URL{r.record}) // Another crawl may be waiting for it.
}

// recordRedirect follows a redirect, and reports whether its chain goes on.
func (c *Crawl) recordRedirect(b *batch, r *request, u *storage.URL, result *frontier.Result) bool {
	if r.via == nil {
		r.via = newRedirectChain(u.URL)
	}
	c.judgeNoPage(b, r, u)
	started := len(b.started)
	if returns := c.links.followRedirect(b, r.via, u, result); !returns && redirect.IsPermanent(u.Status) {
		c.removePage(b, r.record)
	}
	return len(b.started) > started
}

// recordAnswer sets the state of a URL that did not redirect, and stores what it gave.
func (c *Crawl) recordAnswer(b *batch, r *request, u *storage.URL, result *frontier.Result) {
	if result.Page != nil || result.Sitemap != nil || result.NotModified() {
		c.links.noteFinalURL(u.URL)
	}
	// Sitemaps come before the page's links, which may name them as mere pages.
	c.links.followRobots(b, *u, result.Robots)
	if u.Expect != "" && result.Page != nil && !c.scope.Admits(storage.URL{URL: u.URL, Depth: u.Depth}) {
		refusePage(u, result)
	}
	var outlinks []storage.Outlink
	if result.Page != nil {
		u.Expect = ""
		lowYield := c.judgePage(b, r, u, result)
		outlinks = c.links.followPage(b, *u, result.Page, lowYield)
		if r.record.FetchedAt.IsZero() && c.scope.IsOnlySeed(u.URL) {
			c.guessSitemaps(b, *u, result)
		}
	}
	if u.Reason == filters.ContentType || u.Reason == filters.NotADocument {
		c.judgeNoPage(b, r, u)
	}
	if u.Expect == filters.Sitemap && result.Feed != nil {
		c.links.followFeed(b, *u, result.Feed)
	}
	before := r.record
	wasFeed := before.State == storage.StateFeed
	if result.Kind == filters.Feed && u.Reason == "" || wasFeed && result.Attempts > 0 {
		c.storeFeed(b, r, result)
	}
	if u.Status == http.StatusNotFound && !before.FetchedAt.IsZero() {
		c.missingHosts[filters.Host(u.URL)] = true
	}
	gone := u.Status == http.StatusGone || u.Reason == filters.NoIndex
	if !before.FetchedAt.IsZero() && (gone || u.Reason == "" && result.Kind != "" && result.Kind != filters.Page) {
		c.removePage(b, before)
	}
	if result.Page != nil && u.Reason != filters.Soft404 {
		b.size += outlinkSize * len(outlinks)
		b.write(func(tx *storage.Tx) { tx.PutLinks(before.ID, outlinks) })
	}

	switch {
	case u.Reason == filters.RobotsUnreachable && u.Expect != filters.Feed && !c.scope.IsSeed(u.URL):
		u.State = storage.StateQueued
		if !before.FetchedAt.IsZero() {
			*u = before
		}
	case u.Reason == filters.Excluded:
		u.State = storage.StateSkipped
	case u.Reason != "":
		u.State = storage.StateAfter(u.Reason, u.Status)
	case result.NotModified() && wasFeed:
	case result.NotModified():
		u.State = storage.StatePage
		c.summary.Unchanged++
	case result.Kind == filters.Page:
		u.State = storage.StatePage
		c.storePage(b, r, *u, result)
	case result.Kind == filters.Feed:
		u.State = storage.StateFeed
		c.progress.Feeds++
	case result.Kind == filters.Sitemap:
		u.State = storage.StateSitemap
		c.links.followSitemap(b, *u, result.Sitemap)
	}
}

// refusePage refuses a page that was let out of scope only as a feed or a sitemap.
func refusePage(u *storage.URL, result *frontier.Result) {
	u.Reason, u.Detail = filters.NotAFeed, run.Answer{Result: result}.AsFeed().Detail
	if u.Expect == filters.Sitemap {
		u.Reason, u.Detail = filters.NotADocument, "an HTML page, not a sitemap"
	}
	result.Page = nil
}

// PageOf returns the record of a result's page.
func PageOf(u storage.URL, result *frontier.Result) storage.Page {
	p := result.Page
	return storage.Page{
		ID: u.ID, URL: u.URL, Title: p.Title, Charset: p.Charset, Language: p.Language, Canonical: p.Canonical,
		FetchedAt: u.FetchedAt, Status: u.Status, Header: result.Header, Signals: signalsOf(u.URL, p.Directives, result),
		Fingerprint: p.Fingerprint, TextSize: p.TextSize,
	}
}

func (c *Crawl) storePage(b *batch, r *request, u storage.URL, result *frontier.Result) {
	page, p := PageOf(u, result), result.Page
	body, served := p.Body, p.Served
	b.write(func(tx *storage.Tx) { tx.PutRenderedPage(page, body, served) })
	b.size += len(body.Zstd) + len(served.Zstd)
	c.summary.countScripts(p)
	if onPage := c.options.Hooks.OnPage; onPage != nil {
		b.calls = append(b.calls, func() error { return onPage(u) })
	}
	c.progress.Pages++
	c.output.countPage()
	c.queue.NotePage(r.host)
}

func (c *Crawl) removePage(b *batch, before storage.URL) {
	b.write(func(tx *storage.Tx) { tx.RemovePage(before.ID) })
	if before.State == storage.StatePage {
		c.summary.Removed++
	}
}

func (c *Crawl) storeFeed(b *batch, r *request, result *frontier.Result) {
	var movedFrom []string
	for _, hop := range slices.Backward(r.hops()) {
		if result.Feed == nil || !redirect.IsPermanent(hop.Status) {
			break
		}
		movedFrom = append(movedFrom, hop.URL)
	}
	b.size += poll.Size(result.Feed)
	b.write(func(tx *storage.Tx) {
		c.output.log.Items += poll.RecordCrawled(c.env, tx, r.record.URL, movedFrom, result)
	})
}
