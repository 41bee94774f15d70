package crawler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const home = "http://a.test/"

func TestEveryURLIsAccountedForOnce(t *testing.T) {
	r := newRig(t)
	routes := web.Routes{
		"/robots.txt": web.Text("User-agent: *\nDisallow: /secret"),
		"/feed":       web.Body("text/html", web.RSS("", web.Post("1"))),
		"/map":        web.Body("text/xml", urlset(home+"orphan")),
		"/orphan":     web.Page(),
		"/fragment":   web.Body("text/html", "<li>x</li>"),
		"/picture":    web.Body("image/png", "x"),
		"/hidden":     web.HTML(`<meta name="robots" content="noindex">`, `<a href="/behind">x</a>`),
		"/behind":     web.With("X-Robots-Tag", "nofollow, noai", web.Page("/unfollowed")),
		"/moved":      web.Redirect(301, "/orphan"),
		"/broken":     web.Status(500),
		"/cut":        web.Body("text/xml", "<rss><channel><item>"),
	}
	want := map[string]string{
		"/feed": "feed", "/map": "sitemap", "/fragment": "rejected not-a-document", "/picture": "rejected content-type",
		"/hidden": "rejected noindex", "/moved": "redirect", "/broken": "failed http-status", "/cut": "rejected malformed-feed",
		"/missing": "rejected http-status", "/secret": "skipped robots-disallow", "/x.zip": "skipped content-type", "/t/t/t/t/t": "skipped trap",
	}
	routes["/"] = web.Page(append(slices.Sorted(maps.Keys(want)), "http://b.test/")...)
	r.site("a", routes)

	reported := map[string]int{}
	r.crawl(CrawlOptions{OnURL: func(u storage.URL) {
		reported[u.URL]++
		if stored, err := r.db.URL(u.ID); err != nil || stored.State != u.State || stored.Referrer != u.Referrer {
			t.Errorf("%+v was reported before it was stored: %+v, %v", u, stored, err)
		}
	}}, home)

	want["/unfollowed"], want["/orphan"], want["/behind"], want["/"] = "skipped nofollow", "page", "page", "page"
	for path, why := range want {
		r.wantWhy("http://a.test"+path, why)
		wantEqual(t, "reports of "+path, reported["http://a.test"+path], 1)
	}
	r.wantWhy("http://b.test/", "skipped out-of-scope")
	page, _ := r.db.PageAt(home + "behind")
	wantEqual(t, "signals", page.Signals, []string{"noai"})
	wantEqual(t, "items", r.items(), "1")
}

func TestAPlainLinkOutweighsNofollow(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{
		"/":     web.HTML("", `<a rel=nofollow href=/later>x</a><a rel=ugc href="http://b.test/">x</a><a href=/next>x</a>`),
		"/next": web.Page("/later"), "*": web.Page(),
	})
	other := r.site("b", web.Routes{"*": web.Page()})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "pages", r.pages(), "a/ a/later a/next")
	wantEqual(t, "referrer", r.record(home+"later").Referrer, home+"next")

	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home, Scope: filters.Anywhere}}})
	wantEqual(t, "requests for a nofollow link that a wider scope admits", len(other.Hits()), 0)
}

func TestALongQueueSpillsToDiskAndKeepsItsOrder(t *testing.T) {
	r := newRig(t)
	const window = 1024 // How many of a host's URLs are in the frontier at once.
	links := numbered("/", 2*window+100)
	site := r.site("a", web.Routes{"/": web.Page(links...), "*": web.Page("/")})
	first := r.crawl(CrawlOptions{MaxPages: window + 7}, home)
	wantEqual(t, "the first run", fmt.Sprint(first.Ending, " ", first.Count("page"), " ", first.Queued), fmt.Sprint("limit ", window+7, " ", window+94))
	wantEqual(t, "the second", r.crawl(CrawlOptions{}, home).Ending, storage.EndDone)
	if !slices.Equal(site.Paths()[1:], links) {
		t.Errorf("%d requests for %d links, or out of order", len(site.Paths())-1, len(links))
	}
}

func TestLimitsAreExactOverManyHosts(t *testing.T) {
	r := newRig(t)
	var seeds []string
	for _, name := range numbered("h", 8) {
		r.site(name, web.Routes{"*": web.Page(numbered("/", 20)...)})
		seeds = append(seeds, "http://"+name+".test/")
	}
	r.crawl(CrawlOptions{MaxPagesPerHost: 2}, seeds...)
	wantEqual(t, "pages", len(strings.Fields(r.pages())), 16)
	wantEqual(t, "pages of one host", strings.Count(r.pages(), "h3/"), 2)
	r.crawl(CrawlOptions{MaxPages: 21}, seeds...)
	wantEqual(t, "pages", len(strings.Fields(r.pages())), 37)
}

func TestAnInterruptedCrawlResumes(t *testing.T) {
	r := newRig(t)
	ctx, interrupt := context.WithCancel(t.Context())
	r.site("a", web.Routes{"/": web.Page("/1", "/2", "/3"), "*": web.Page(), "/2": web.InTurn(func(_ http.ResponseWriter, request *http.Request) {
		interrupt()
		<-request.Context().Done()
	}, web.Page())})
	r.with(func(c *Crawler) error {
		summary, err := c.Crawl(ctx, CrawlOptions{Seeds: []storage.Seed{{URL: home}}})
		wantEqual(t, "the ending", fmt.Sprint(errors.Is(err, context.Canceled), summary.Ending, summary.Queued), fmt.Sprint(true, storage.EndInterrupted, 2))
		return nil
	})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "pages", r.pages(), "a/ a/1 a/2 a/3")
}

func TestANewRunRetriesAndWidens(t *testing.T) {
	r := newRig(t)
	r.config.Attempts = 1
	site := r.site("a", web.Routes{"/d/": web.Page("1", "bad", "/up"), "/d/1": web.Page("2"), "/d/bad": web.InTurn(web.Status(503), web.Page()), "*": web.Page()})
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home + "d/", Depth: new(1)}}})
	wantEqual(t, "pages", r.pages(), "a/d/ a/d/1")
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home + "d/", Scope: filters.SameHost}}})
	wantEqual(t, "pages", r.pages(), "a/d/ a/d/1 a/d/2 a/d/bad a/up")
	wantEqual(t, "requests", len(site.Paths()), 6)
}

func TestAShorterWayBringsPagesWithinDepth(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/1"), "/1": web.Page("/2"), "/2": web.Page("/3"), "/3": web.Page("/4"), "*": web.Page()})
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home, Depth: new(2)}}})
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home + "1", Depth: new(2)}}})
	wantEqual(t, "requests", site.Paths(), []string{"/", "/1", "/2", "/3"})
	r.wantWhy(home+"4", "skipped too-deep")
}

func TestAnotherCrawlLeavesThisOnesQueueAlone(t *testing.T) {
	r := newRig(t)
	first := r.site("a", web.Routes{"/": web.Advertise("/feed"), "/feed": web.Feed()})
	r.site("b", web.Routes{"/": web.Page()})
	r.crawl(CrawlOptions{MaxPages: 1}, home)
	r.crawl(CrawlOptions{}, "http://b.test/")
	wantEqual(t, "requests", first.Paths(), []string{"/"})
	r.wantWhy(home+"feed", "queued")
}

func TestASeedTakesItsScopeAlongInEveryRun(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Redirect(302, "http://b.test/docs"), "*": web.Page()})
	r.site("b", web.Routes{"/docs": web.Redirect(301, "/docs/"), "/docs/": web.Page("1", "2", "/shop", home+"x"), "*": web.Page()})
	summary := r.crawl(CrawlOptions{MaxPages: 2}, home)
	wantEqual(t, "the seed", summary.Seeds[0].URL, "http://b.test/docs/")
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "pages", r.pages(), "b/docs/ b/docs/1 b/docs/2")
	wantEqual(t, "refreshed", r.crawl(CrawlOptions{Refresh: true}, home).Count("page"), 3)
}

func needsCookie(name, otherwise string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie(name); err != nil {
			web.Redirect(302, otherwise)(w, r)
		} else {
			web.Page("/after")(w, r)
		}
	}
}

func TestRedirectChains(t *testing.T) {
	r := newRig(t)
	turn := 0
	site := r.site("a", web.Routes{
		"/":        web.Page("/gated", "/self", "/x", "/y", "/greedy", "/nowhere"),
		"/gated":   needsCookie("ok", "/consent"),
		"/consent": web.With("Set-Cookie", "ok=1", web.Redirect(302, "/gated")),
		"/self":    web.With("Set-Cookie", "own=1", needsCookie("own", "/self")),
		"/after":   web.Page(),
		"/x":       web.Redirect(302, "/y"),
		"/y":       web.Redirect(302, "/x"),
		"/nowhere": web.Redirect(302, "mailto:a@b.test"),
		"/greedy": func(w http.ResponseWriter, r *http.Request) {
			turn++
			web.With("Set-Cookie", fmt.Sprint("n=", turn), web.Redirect(302, "/greedy"))(w, r)
		},
	})
	reported := map[string]int{}
	r.crawl(CrawlOptions{OnURL: func(u storage.URL) { reported[u.URL]++ }}, home)
	wantEqual(t, "pages", r.pages(), "a/ a/after a/gated a/self")
	wantEqual(t, "reports", []int{reported[home+"gated"], reported[home+"consent"], reported[home+"self"], reported[home+"x"]}, []int{1, 1, 1, 1})
	wantEqual(t, "cookies beyond their chain", site.Hits("/after")[0].Header.Get("Cookie"), "")
	wantEqual(t, "requests for a page that always sets a new cookie", len(site.Hits("/greedy")), 2)
	r.wantWhy(home+"greedy", "failed redirect-loop")
	r.wantWhy(home+"y", "failed redirect-loop")
	r.wantWhy(home+"nowhere", "rejected http-status")
}

func TestRefresh(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{
		"/": web.Cached(`"r"`, web.Page("/edited", "/gone", "/down", "/moved", "/hidden", "/feed")), "*": web.Page(),
		"/feed": web.Cached(`"f"`, web.Feed(web.Post("1"))),
	})
	r.crawl(CrawlOptions{}, home)
	site.Set(web.Routes{
		"/edited": web.Page("/new"), "/gone": web.Status(410), "/down": web.Status(500), "/moved": web.Redirect(301, "/there"),
		"/hidden": web.With("X-Robots-Tag", "noindex", web.Page()),
	})
	summary := r.crawl(CrawlOptions{Refresh: true}, home)
	wantEqual(t, "not modified, and removed", []int{summary.Unchanged, summary.Removed}, []int{1, 3})
	wantEqual(t, "pages", r.pages(), "a/ a/down a/edited a/new a/there")
	wantEqual(t, "the feed's second answer", site.Hits("/feed")[1].Status, http.StatusNotModified)
	r.wantWhy(home+"feed", "feed")
}

func TestSitemaps(t *testing.T) {
	r := newRig(t)
	index := func(next string) http.HandlerFunc {
		return web.Body("text/xml", "<sitemapindex><sitemap><loc>"+next+"</loc></sitemap></sitemapindex>")
	}
	r.site("cdn", web.Routes{"/map.txt": web.Body("application/x-whatever", home+"d/orphan\n"+home+"shop\n")})
	site := r.site("a", web.Routes{
		"/robots.txt": web.Text("Sitemap: /index\nSitemap: /deep"), "/index": index("http://cdn.test/map.txt"), "/d/": web.Page(), "/d/orphan": web.Page(),
		"*": func(w http.ResponseWriter, r *http.Request) { index("http://a.test"+r.URL.Path+"x")(w, r) },
	})
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home + "d/", NoSitemaps: true}}})
	wantEqual(t, "requests with no sitemaps", site.Paths(), []string{"/d/"})
	r.crawl(CrawlOptions{}, home+"d/")
	wantEqual(t, "pages", r.pages(), "a/d/ a/d/orphan")
	r.wantWhy(home+"shop", "skipped out-of-scope")
	r.wantWhy(home+"deepxxxxx", "skipped trap")
}

func TestAdvertisedFeeds(t *testing.T) {
	r := newRig(t)
	link := func(href, title string) string {
		return `<link rel=alternate type=application/rss+xml title="` + title + `" href="http://burner.test` + href + `">`
	}
	r.site("a", web.Routes{"/": web.HTML(link("/comments/feed/", "Comments Feed")+link("/dead", "Old")+link("/moved", "Posts"), "")})
	burner := r.site("burner", web.Routes{"/dead": web.Page("/ad"), "/moved": web.Redirect(301, "/posts"), "/posts": web.Feed(web.Post("1"))})
	r.crawl(CrawlOptions{Subscribe: true}, home)
	wantEqual(t, "requests", burner.Paths(), []string{"/dead", "/moved", "/posts"})
	wantEqual(t, "subscribed", r.subscribed(), "burner/posts")
	r.wantWhy("http://burner.test/dead", "rejected not-a-feed")
}

func TestAnUnreachableRobotsFailsTheSeedAndKeepsTheRestQueued(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("http://b.test/linked")})
	down := r.site("b", web.Routes{"/robots.txt": web.Status(503), "*": web.Page()})
	seeds := []storage.Seed{{URL: home}, {URL: "http://b.test/"}}
	summary := r.crawl(CrawlOptions{Seeds: seeds})
	wantEqual(t, "what is left", fmt.Sprint(summary.Ending, " ", summary.Queued), "waiting 1")
	r.wantWhy("http://b.test/", "failed robots-unreachable")
	r.wantWhy("http://b.test/linked", "queued robots-unreachable")
	down.Set(web.Routes{"/robots.txt": web.Status(404)})
	r.crawl(CrawlOptions{Seeds: seeds})
	wantEqual(t, "pages", r.pages(), "a/ b/ b/linked")
}

func TestALongPauseEndsTheRunAndKeepsTheQueue(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/1", "/2"), "/1": web.With("Retry-After", "3600", web.Status(429))})
	for range 2 {
		summary := r.crawl(CrawlOptions{}, home)
		wantEqual(t, "what is left", fmt.Sprint(summary.Ending, " ", summary.Queued), "waiting 2")
	}
	wantEqual(t, "requests", site.Paths(), []string{"/", "/1"})
	r.wantWhy(home+"2", "queued host-paused")
}

func TestAPausedHostIsTakenUpAgainWhileOthersAreBusy(t *testing.T) {
	r := newRig(t)
	r.config.MaxWait = 10 * time.Millisecond
	back := make(chan struct{})
	r.site("a", web.Routes{"/": web.InTurn(web.With("Retry-After", "0.2", web.Status(429)), func(w http.ResponseWriter, r *http.Request) {
		close(back)
		web.Page()(w, r)
	})})
	r.site("b", web.Routes{"/": func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-back:
		case <-r.Context().Done():
		}
		web.Page()(w, r)
	}})
	r.crawl(CrawlOptions{}, home, "http://b.test/")
	wantEqual(t, "pages", r.pages(), "a/ b/")
}

func TestSecretsGoOnlyWhereTheUserSentThem(t *testing.T) {
	r := newRig(t)
	r.config.AllowPrivate, r.config.Header = false, http.Header{"X-Token": {"secret"}}
	first := r.site("a", web.Routes{"/": web.Page("/go", "http://inner.test/"), "/go": web.Redirect(302, "http://b.test/landed")})
	second := r.site("b", web.Routes{"*": web.Page()})
	inner := r.site("inner", nil)
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: "http://user:pass@a.test/", Scope: filters.Anywhere}, {URL: "http://b.test/"}}})

	sent := func(hit web.Hit) string { return hit.Header.Get("X-Token") + hit.Header.Get("Authorization") }
	wantEqual(t, "to the seed's host", sent(first.Hits("/go")[0]), "secretBasic dXNlcjpwYXNz")
	wantEqual(t, "after a redirect to another host", sent(second.Hits("/landed")[0]), "")
	wantEqual(t, "requests to a private host that was not named", len(inner.Hits()), 0)
	r.wantWhy("http://inner.test/", "skipped private-address")
	wantEqual(t, "seeds", listed(r, r.db.Seeds(t.Context()), func(s storage.Seed) string { return s.URL }), "a/ b/")
}
