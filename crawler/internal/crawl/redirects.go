package crawl

import (
	"cmp"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// maxKnownRedirects bounds the memory that finds loops across chains.
const maxKnownRedirects = 50_000

// A redirectChain is a chain with the records of its hops. They are not final
// until it ends, since it may lead back to one.
type redirectChain struct {
	*redirect.Chain
	hops []storage.URL
}

func newRedirectChain(start string) *redirectChain {
	return &redirectChain{Chain: redirect.NewChain(start, redirect.MaxHops)}
}

// knownRedirects holds the records of the URLs that redirected, by address.
type knownRedirects map[string]knownRedirect

type knownRedirect struct {
	storage.URL
	// doubtful says that a loop through it may be none: it set a cookie, or an earlier run met it.
	doubtful bool
}

func (k knownRedirects) add(u storage.URL, doubtful bool) {
	if len(k) < maxKnownRedirects {
		k[u.URL] = knownRedirect{u, doubtful}
	}
}

// target returns where a URL redirects, or nothing.
func (k knownRedirects) target(url string) string { return k[url].Detail }

// end returns where the redirects from a URL end.
func (k knownRedirects) end(url string) string {
	for hops := 0; hops < redirect.MaxHops && k.target(url) != ""; hops++ {
		url = k.target(url)
	}
	return url
}

// leads reports whether redirects lead from one URL to another, and whether any of them is doubtful.
func (k knownRedirects) leads(from, to string) (leads, doubtful bool) {
	for hops := 0; hops < redirect.MaxHops && from != "" && from != to; hops++ {
		from, doubtful = k.target(from), doubtful || k[from].doubtful
	}
	return from == to, doubtful
}

// followRedirect treats a redirect as a link, and sets the state of its record u.
// It reports whether the redirect returns to a URL of its chain.
func (l *links) followRedirect(b *batch, via *redirectChain, u *storage.URL, result *frontier.Result) (returns bool) {
	target, setsCookie := result.Location, len(result.Cookies) > 0
	returns, loop := via.Follow(&result.Outcome)
	// A doubtful loop that spans chains is walked as one chain, which then decides.
	if leadsBack, doubtful := l.redirects.leads(target, u.URL); leadsBack && !returns && loop == nil {
		returns = true
		if !doubtful && !setsCookie {
			loop = redirect.Loop(target)
		}
	}
	if loop != nil {
		u.State, u.Reason, u.Detail = storage.StateFailed, filters.RedirectLoop, loop.Error()
		l.scope.Fail(u.URL)
		return true
	}
	u.State, u.Detail, u.Expect = storage.StateRedirect, target, cmp.Or(u.Expect, l.expected[u.ID].Expect)
	l.redirects.add(*u, setsCookie)

	known := l.redirects
	if returns {
		known = nil
	}
	moved := l.scope.Redirect(u.URL, target, known.target)
	onward := &redirectChain{via.Chain, append(slices.Clone(via.hops), *u)}
	// A cookie check that several pages share may send each cookie somewhere else.
	_, cookie := via.Next()
	checksCookie := l.redirects[target].doubtful && cookie != ""
	if returns || checksCookie || len(moved) > 0 && l.queue.Find(target).State() == urlqueue.OutOfScope {
		l.fetchAgain(b, target, onward)
	} else {
		l.add(b, redirectedTo(*u, target), onward)
	}
	for _, seed := range moved {
		if l.queue.Find(seed.URL()).State().IsDone() {
			l.noteFinalURL(seed.URL())
		}
	}
	return returns
}

// fetchAgain fetches a URL once more, as the next hop of a chain.
func (l *links) fetchAgain(b *batch, url string, via *redirectChain) {
	e := l.queue.Find(url)
	if !e.Host.IsOpen() || !e.State().IsDone() {
		return
	}
	r := &request{via: via}
	if at := slices.IndexFunc(via.hops, func(hop storage.URL) bool { return hop.URL == url }); at >= 0 {
		r.record = via.hops[at]
		via.hops = slices.Delete(via.hops, at, at+1)
	} else if known, ok := l.redirects[url]; ok {
		r.record = known.URL
	} else if stored, err := l.db.URL(e.ID()); !l.fail(err) {
		r.record = stored
	}
	delete(l.redirects, url)
	r.record.State, r.record.Detail = storage.StateQueued, ""
	b.records = append(b.records, r.record)
	l.start(b, e, r)
}

// followAsExpected follows a known redirect again, now that a link names it as
// a feed or a sitemap, which may lie out of scope.
func (l *links) followAsExpected(b *batch, link storage.URL) {
	if known, ok := l.redirects[link.URL]; ok && known.Expect == "" {
		known.Expect = link.Expect
		l.redirects[link.URL] = known
		l.add(b, redirectedTo(known.URL, known.Detail), nil)
	}
}

func redirectedTo(from storage.URL, target string) storage.URL {
	u := storage.URL{URL: target, Depth: from.Depth, ReferrerID: from.ID, Redirected: true, Expect: from.Expect, Hops: from.Hops, LowYieldShape: from.LowYieldShape}
	if u.Expect == "" {
		u.Hops = filters.QueryGrowth(from.URL, target, from.Hops)
	}
	return u
}
