package crawler

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestAShorterWaySurvivesAStop(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("/1"), "/1": web.Page("/2"), "/2": web.Page("/3"), "/3": web.Page("/4"), "/short": web.Page("/3"), "*": web.Page()})
	seeds := []storage.Seed{{URL: home, Depth: new(3)}}
	r.crawl(CrawlOptions{Seeds: seeds})
	seeds = append(seeds, storage.Seed{URL: home + "short", Depth: new(3)})
	r.crawl(CrawlOptions{Seeds: seeds, MaxPages: 1})
	r.wantWhy(home+"4", "skipped too-deep")
	r.crawl(CrawlOptions{Seeds: seeds})
	r.wantWhy(home+"4", "page")
	wantEqual(t, "the way to the page", r.record(home+"3").Referrer, home+"short")
}

func TestAKnownPageThatBecomesASeedHasDepthZero(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("/1"), "/1": web.Page()})
	r.crawl(CrawlOptions{}, home)
	r.crawl(CrawlOptions{}, home+"1")
	wantEqual(t, "depth", r.record(home+"1").Depth, 0)
}

func TestALoopThatHasPassedIsTriedAgain(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/x"), "/x": web.Redirect(302, "/y"), "/y": web.Redirect(302, "/z"), "/z": web.Redirect(302, "/x")})
	for range 2 {
		r.crawl(CrawlOptions{}, home)
	}
	wantEqual(t, "requests while it lasts", site.Paths(), []string{"/", "/x", "/y", "/z", "/z", "/x", "/y"})
	site.Set(web.Routes{"/x": web.Page()})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "pages", r.pages(), "a/ a/x")
}

func TestARefreshPassesACookieGate(t *testing.T) {
	for name, links := range map[string][]string{"met through the page": {"/gated"}, "met first": {"/consent", "/gated"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.site("a", web.Routes{
				"/": web.Page(links...), "/gated": needsCookie("ok", "/consent"), "/after": web.Page(),
				"/consent": web.With("Set-Cookie", "ok=1", web.Redirect(302, "/gated")),
			})
			for _, refresh := range []bool{false, true} {
				r.crawl(CrawlOptions{Refresh: refresh}, home)
				r.wantWhy(home+"gated", "page")
			}
		})
	}
}

func TestARefreshPassesASeedsGateOutOfScope(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/d/": needsCookie("ok", "http://b.test/consent?"), "/d/in": web.With("Set-Cookie", "ok=1", web.Redirect(302, "/d/"))})
	r.site("b", web.Routes{"*": web.Redirect(302, home+"d/in")})
	for _, refresh := range []bool{false, true} {
		wantEqual(t, "the seed", r.crawl(CrawlOptions{Refresh: refresh}, home+"d/").Seeds[0].State, storage.StatePage)
	}
}

func TestARefreshResumes(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/1", "/2"), "*": web.Page()})
	r.crawl(CrawlOptions{}, home)
	var runs []string
	for range 3 {
		summary := r.crawl(CrawlOptions{Refresh: true, MaxPages: 2}, home)
		runs = append(runs, fmt.Sprint(summary.ResumedRefresh, " ", summary.Ending))
	}
	wantEqual(t, "runs", runs, []string{"false limit", "true done", "false limit"})
	wantEqual(t, "requests", site.Paths()[3:], []string{"/", "/1", "/2", "/", "/1"})
}

func TestAPausedSiteKeepsNoOtherFromItsNextRefresh(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.InTurn(web.Page(), web.With("Retry-After", "3600", web.Status(503)))})
	other := r.site("b", web.Routes{"/": web.Page()})
	for _, refresh := range []bool{false, true, true} {
		r.crawl(CrawlOptions{Refresh: refresh}, home, "http://b.test/")
	}
	wantEqual(t, "requests", len(other.Hits("/")), 3)
}

func TestASeedThatStopsRedirectingTakesItsScopeBack(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.InTurn(web.Redirect(302, "http://b.test/"), web.Page("/1")), "/1": web.Page()})
	r.site("b", web.Routes{"/": web.Page()})
	r.crawl(CrawlOptions{}, home)
	r.crawl(CrawlOptions{Refresh: true}, home)
	r.wantWhy(home+"1", "page")
}

func TestWhatWasRefusedBeforeASeedMovedIsJudgedAgain(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/d/": web.Page(home + "new/1"), "/old/": web.Redirect(301, "/new/"), "*": web.Page()})
	r.crawl(CrawlOptions{}, home+"d/", home+"old/")
	wantEqual(t, "pages", r.pages(), "a/d/ a/new/ a/new/1")
}

func TestAPlainLinkMayTurnOutToBeAFeedOrASitemap(t *testing.T) {
	r := newRig(t)
	odd := func(name string) http.HandlerFunc { return web.Body("application/x-odd", web.RSS("", web.Post(name))) }
	r.site("a", web.Routes{
		"/robots.txt": web.Text("Sitemap: /map"), "/map": web.Text(home + "orphan"), "/orphan": web.Page(),
		"/": web.Page("/map", "/early", "/1", "/2", "/late"), "/1": web.Advertise("/early"), "/2": web.Advertise("/late"),
		"/early": odd("early"), "/late": odd("late"),
	})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "items", r.items(), "early late")
	r.wantWhy(home+"orphan", "page")
}

func TestACrawlThatMeetsAMovedFeedRepeatsNoItem(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Advertise("/feed"), "/feed": web.InTurn(rss("", "1"), web.Redirect(301, "/new")), "/new": rss("", "2", "1")})
	r.force(feedURL)
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "items", r.items(), "1 2")
	wantEqual(t, "subscribed", r.subscribed(), "a/new")
}

func TestARetryThatWasPutOffKeepsItsWaitAndItsCount(t *testing.T) {
	r := newRig(t)
	r.config.Attempts, r.config.RetryWait, r.config.MaxWait = 2, 100*time.Millisecond, 50*time.Millisecond
	broken, over := r.site("a", web.Routes{"/": web.Status(500)}), make(chan struct{})
	r.site("b", web.Routes{"/": func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-over:
		case <-r.Context().Done():
		}
		web.Page()(w, r)
	}})
	r.crawl(CrawlOptions{OnURL: func(u storage.URL) {
		if u.URL == home {
			close(over)
		}
	}}, home, "http://b.test/")
	if hits := broken.Hits("/"); len(hits) != 2 || hits[1].Start.Sub(hits[0].End) < r.config.RetryWait {
		t.Errorf("requests: %+v", hits)
	}
}

func TestPagesThatFailedBeforePauseNoHost(t *testing.T) {
	r := newRig(t)
	r.config.Attempts, r.config.Pause = 1, time.Hour
	cut := web.With("Content-Length", "9999", web.Page())
	r.site("a", web.Routes{"/": web.Page("/1", "/a", "/2", "/b", "/3"), "/1": cut, "/2": cut, "/3": cut, "*": web.Page()})
	r.crawl(CrawlOptions{}, home)
	r.crawl(CrawlOptions{}, home)
	host, _ := r.db.Host("a.test")
	wantEqual(t, "failures, and the pause", fmt.Sprint(host.Failures, host.Pause), "6 0s")
}

func TestAnySuccessGivesARobotsTxt(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/no"), "/robots.txt": func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		fmt.Fprint(w, "User-agent: *\nDisallow: /no")
	}})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "a request for what it forbids", slices.Contains(site.Paths(), "/no"), false)
}

func TestAPlainCrawlFinishesARefreshOfItsOwnSeedsOnly(t *testing.T) {
	r := newRig(t)
	site, other := r.site("a", web.Routes{"/": web.Page("/1"), "/1": web.Page()}), r.site("b", web.Routes{"/": web.Page()})
	r.crawl(CrawlOptions{}, home, "http://b.test/")
	r.crawl(CrawlOptions{Refresh: true, MaxPages: 1}, home)
	for range 2 {
		r.crawl(CrawlOptions{}, home, "http://b.test/")
	}
	wantEqual(t, "requests", []int{len(site.Paths()), len(other.Hits("/"))}, []int{4, 1})
}

func TestAShorterWayLeadsThroughAPageThatWasNotStored(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("/n"), "/n": web.With("X-Robots-Tag", "noindex", web.Page("/x")), "/x": web.Page()})
	for _, seed := range []string{home, home + "n"} {
		r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: seed, Depth: new(1)}}})
	}
	r.wantWhy(home+"x", "page")
}
