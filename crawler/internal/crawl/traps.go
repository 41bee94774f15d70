package crawl

import (
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/crawler/internal/trap"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// trapCursor holds, by shape, how many pages in a row had nothing new, so that short runs add up.
	trapCursor = "traps"
	// maxSuspected bounds the queued links that a better link can still clear.
	maxSuspected = 200_000
)

// traps applies the verdicts of package trap to a crawl's links.
type traps struct {
	scope  *scope.Scope
	judge  *trap.Judge
	copies trap.Copies
	// suspected holds the queued URLs that were found on a page with nothing new.
	// One turns false when a page with something new links to it too.
	suspected map[storage.URLID]bool
	// active holds those of them that are in the frontier.
	active map[string]*request
}

func loadTraps(db *storage.DB, s *scope.Scope) (*traps, error) {
	saved, err := db.Cursor(trapCursor)
	return &traps{scope: s, judge: trap.New(saved.Parts), suspected: map[storage.URLID]bool{}, active: map[string]*request{}}, err
}

func (t *traps) save(db *storage.DB) error {
	saved, err := db.Cursor(trapCursor)
	if saved.Parts == nil {
		saved.Parts = map[string]uint64{}
	}
	if err != nil || !t.judge.Save(saved.Parts) {
		return err
	}
	return db.SaveCursor(trapCursor, saved)
}

func (t *traps) appliesTo(url string) bool {
	seed, _ := t.scope.SettingsFor(url)
	return !seed.NoTraps
}

// verdict judges a link that has not been fetched.
func (t *traps) verdict(u storage.URL) (trap.Verdict, string) {
	if u.LowYieldShape == 0 || !u.FetchedAt.IsZero() || t.scope.IsSeed(u.URL) || !t.appliesTo(u.URL) {
		return trap.Follow, ""
	}
	if suspected, known := t.suspected[u.ID]; known && !suspected {
		return trap.Follow, ""
	}
	return t.judge.Link(u)
}

func (t *traps) cuts(u storage.URL) bool {
	verdict, _ := t.verdict(u)
	return verdict == trap.Cut
}

// staysCut reports whether a stored URL was cut off by an earlier run, and is by this one too.
func (t *traps) staysCut(u storage.URL) bool {
	return u.Reason == filters.Trap && u.LowYieldShape != 0 && !t.scope.IsSeed(u.URL) && t.appliesTo(u.URL)
}

func (t *traps) noteSuspected(u storage.URL) {
	if u.LowYieldShape != 0 && len(t.suspected) < maxSuspected {
		t.suspected[u.ID] = true
	}
}

// clear takes in a link to a queued URL, which frees it of doubt if its page had something new.
func (t *traps) clear(b *batch, link storage.URL) {
	if link.LowYieldShape != 0 || !t.suspected[link.ID] {
		return
	}
	t.suspected[link.ID] = false
	b.write(func(tx *storage.Tx) {
		if u, ok := tx.URL(link.ID); ok {
			u.LowYieldShape = 0
			tx.PutURL(u)
		}
	})
}

func (t *traps) forget(u storage.URL) {
	delete(t.suspected, u.ID)
	delete(t.active, u.URL)
}

// cut records a URL as a trap if its shape is cut off, and reports whether it is.
func (l *links) cut(b *batch, e urlqueue.Entry, u storage.URL) bool {
	verdict, evidence := l.traps.verdict(u)
	if verdict != trap.Cut {
		return false
	}
	l.traps.forget(u)
	l.traps.judge.CountCut(u.URL)
	u.State, u.Reason, u.Detail = storage.StateSkipped, filters.Trap, evidence
	b.record(e, u)
	e.ScopeVersion = l.staleVersion()
	l.queue.Refuse(e, urlqueue.Refused, u.Reason)
	return true
}

// staleVersion is a version of the scope that has each new link to a refused URL checked again.
func (l *links) staleVersion() uint8 { return l.scope.Version() - 1 }

// testForCatchAll asks for a made-up address if a page may be the one that its
// site gives for any path, and reports whether it did. The page is then recorded after the answer.
func (c *Crawl) testForCatchAll(b *batch, r *request, rules *frontier.Rules, result *frontier.Result) bool {
	t, url := c.links.traps, r.record.URL
	if result.Page == nil || result.Reason != "" || c.scope.IsSeed(url) || !t.appliesTo(url) || c.options.Hooks.Allow != nil {
		return false
	}
	if result.Page.Rendered || result.Page.NeedsScripts { // Such a site gives one shell for every path, and means it.
		return false
	}
	test := t.copies.TestFor(url, &result.Page.Page)
	if test == "" || !c.scope.Admits(storage.URL{URL: test}) {
		return false
	}
	b.guesses = append(b.guesses, frontier.Task{
		Request: fetch.Request{URL: test, Login: c.scope.Login(test)}, Rules: rules, Optional: true,
		Untrusted: c.settingsFor(b, r.record).Untrusted,
		Done: func(answer *frontier.Result) {
			c.step(func(b *batch) {
				if answer.Page != nil {
					t.copies.Tested(test, &answer.Page.Page)
				}
				c.recordResult(b, r, result)
			})
		},
	})
	return true
}

// judgePage refuses the page that a site gives for any path, and returns the
// [storage.URL.LowYieldShape] of a page's links.
func (c *Crawl) judgePage(b *batch, r *request, u *storage.URL, result *frontier.Result) (lowYield uint64) {
	t, p := c.links.traps, result.Page
	if !t.appliesTo(u.URL) {
		return 0
	}
	repeated, catchAll := t.copies.Page(u.URL, &p.Page)
	if catchAll != "" && !c.scope.IsSeed(u.URL) {
		p.NotFound = true
		if u.Reason == "" {
			u.Reason, u.Detail = filters.Soft404, catchAll
		}
	}
	// Only copies are worth the request: many sites name a canonical address on every page.
	if repeated && u.Reason == "" && p.Canonical != "" && !p.Directives.NoFollow {
		c.links.add(b, storage.URL{URL: p.Canonical, Depth: u.Depth, ReferrerID: u.ID, LowYieldShape: u.LowYieldShape}, nil)
	}
	lowYield, worse := t.judge.Page(*u, &p.Page, repeated)
	if worse {
		c.rejudgeActive(b, r)
	}
	return lowYield
}

// judgeNoPage counts a redirect, or an answer that is no document, against its shape.
func (c *Crawl) judgeNoPage(b *batch, r *request, u *storage.URL) {
	lowYield, worse := c.links.traps.judge.NoPage(*u)
	u.LowYieldShape = lowYield
	if worse {
		c.rejudgeActive(b, r)
	}
}

// rejudgeActive applies new verdicts to the URLs that a request's host has in the frontier.
func (c *Crawl) rejudgeActive(b *batch, r *request) {
	t, ctx, host := c.links.traps, r.host.Context(), filters.Host(r.record.URL)
	has := func(want trap.Verdict) func(string) bool {
		return func(url string) bool {
			active := t.active[url]
			if active == nil {
				return false
			}
			verdict, _ := t.verdict(active.record)
			return verdict == want
		}
	}
	c.env.Frontier.Postpone(ctx, host, has(trap.Last))
	for _, url := range c.env.Frontier.Withdraw(ctx, host, has(trap.Cut)) {
		c.links.cut(b, c.queue.Find(url), t.active[url].record)
	}
}
