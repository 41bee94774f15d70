package crawler

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func forward(to string) http.HandlerFunc {
	return web.HTML(`<meta name="robots" content="noindex"><meta http-equiv="refresh" content="0; url=`+to+`">`, "")
}

func TestAForwardIsARedirect(t *testing.T) {
	r := newRig(t)
	feed := web.Feed(web.Item{GUID: "1", Link: home + "short"})
	site := r.site("a", web.Routes{
		"/": forward("/en/"), "/en/": web.Page(), "/en/index.xml": feed,
		"/short": web.With("Refresh", "0; url=/story", web.Text("")), "/story": web.HTML("", "<p>The words of the story.</p>"),
	})
	r.poll(PollOptions{FullText: true}, home)
	item, _ := r.db.Item(1)
	wantEqual(t, "the article", item.Article.URL, home+"story")
	site.Set(web.Routes{"/en/index.xml": web.Body("text/html", `<meta http-equiv="refresh" content="0; url=/new.xml">`), "/new.xml": feed})
	wantEqual(t, "the poll", r.force(), "ok 0")
	wantEqual(t, "subscribed", r.subscribed(), "a/new.xml")
}

func TestAPlatformsFeedIsFoundBehindAClosedPage(t *testing.T) {
	r := newRig(t)
	r.config.ConnectTo["github.com"] = r.site("a", web.Routes{"/ann/pear/tags": web.Status(403), "/ann/pear/tags.atom": rss("", "1")}).Address()
	r.add(AddOptions{}, "http://github.com/ann/pear/tags")
	wantEqual(t, "subscribed", r.subscribed(), "github.com/ann/pear/tags.atom")
}

func TestAPodcastMovesOnceItsNewAddressWorks(t *testing.T) {
	r := newRig(t)
	const names = "<itunes:new-feed-url>http://a.test/new</itunes:new-feed-url>"
	site := r.site("a", web.Routes{"/feed": web.Cached(`"1"`, rss(names, "1"))})
	wantEqual(t, "the poll", r.force(feedURL), "ok 1")
	r.wantDetail(feedURL, "does not work")
	site.Set(web.Routes{"/new": rss(names, "2", "1")})
	wantEqual(t, "once it works", r.force(), "ok 1")
	wantEqual(t, "subscribed", r.subscribed(), "a/new")
}

func TestWhatAFeedSaysOfPolling(t *testing.T) {
	r := newRig(t)
	now := time.Now().UTC()
	skipped := fmt.Sprintf("<skipDays><day>%s</day><day>%s</day></skipDays>", now.Weekday(), now.Add(24*time.Hour).Weekday())
	site := r.site("a", web.Routes{
		"/skip":    rss(skipped, "1"),
		"/expired": web.Body("application/json", `{"version":"https://jsonfeed.org/version/1.1","expired":true,"items":[{"id":"1"}]}`),
		"/aged":    web.With("Age", "604000", web.With("Cache-Control", "max-age=604800", rss("", "1"))),
		"/future":  web.With("Last-Modified", now.AddDate(9, 0, 0).Format(http.TimeFormat), rss("", "1")),
		"/408":     web.InTurn(web.Status(408), rss("", "1")),
		"/203": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNonAuthoritativeInfo)
			fmt.Fprint(w, web.RSS("", web.Post("1")))
		},
	})
	wantEqual(t, "the first poll", r.force(home+"skip", home+"expired", home+"aged", home+"future", home+"408", home+"203"), "gone 1, ok 1, ok 1, ok 1, ok 1, ok 1")
	r.skipped.Store(int64(2 * time.Hour))
	r.poll(PollOptions{})
	wantEqual(t, "requests", []int{len(site.Hits("/skip")), len(site.Hits("/expired")), len(site.Hits("/aged"))}, []int{1, 1, 2})
	wantEqual(t, "If-Modified-Since", site.Hits("/future")[1].Header.Get("If-Modified-Since"), "")
}

func TestTimesFromAFastClockBlockNothing(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/feed": rss("", "1")})
	const year = 365 * 24 * time.Hour
	r.skipped.Store(int64(year))
	r.force(feedURL)
	r.skipped.Store(0)
	err := r.db.Update(func(tx *storage.Tx) error {
		tx.PutHost(storage.Host{Name: "a.test", LastResponse: time.Now().Add(year), PausedUntil: time.Now().Add(year)})
		return nil
	})
	wantEqual(t, "the error", err, nil)
	wantEqual(t, "the poll", r.poll(PollOptions{}), "ok 0")
}

func TestAPollWithNoNetworkBlamesNoFeed(t *testing.T) {
	r := newRig(t)
	var urls []string
	var sites []*web.Site
	for _, name := range []string{"a", "b", "c"} {
		urls, sites = append(urls, "http://"+name+".test/feed"), append(sites, r.site(name, web.Routes{"/feed": titled("", posts(1))}))
	}
	r.force(urls...)
	silent := web.Routes{"/feed": func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }}
	timeout := r.config.Timeout
	r.config.Timeout, r.config.Attempts = 50*time.Millisecond, 1
	for _, site := range sites {
		site.Set(silent)
	}
	wantEqual(t, "one host", r.force(feedURL), "failed timeout 0")
	sites[0].Set(web.Routes{"/feed": titled("", posts(1))})
	r.config.Timeout = timeout
	r.force(feedURL)

	sites[0].Set(silent)
	r.config.Timeout = 50 * time.Millisecond
	wantEqual(t, "all at once", r.force(), "deferred network 0, deferred network 0, deferred network 0")
	for _, site := range sites {
		site.Set(web.Routes{"/feed": titled("", posts(2, 1))})
	}
	r.config.Timeout = timeout
	r.skipped.Store(int64(11 * time.Minute))
	wantEqual(t, "soon after", r.poll(PollOptions{}), "ok 1, ok 1, ok 1")
}

func TestASlowHostHoldsUpNoOtherFeedsText(t *testing.T) {
	r := newRig(t)
	fetched := make(chan struct{})
	r.config.Timeout = time.Minute
	r.site("slow", web.Routes{"/feed": func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-fetched:
			rss("")(w, request)
		case <-request.Context().Done():
		}
	}})
	r.site("a", web.Routes{"/feed": web.Feed(web.Item{GUID: "1", Link: home + "story"}), "/story": func(w http.ResponseWriter, request *http.Request) {
		close(fetched)
		web.HTML("", "<p>Words.</p>")(w, request)
	}})
	wantEqual(t, "the poll", r.poll(PollOptions{FullText: true}, "http://slow.test/feed", feedURL), "empty 0, ok 1")
}

func TestFailedArticlesWaitAndRefetchTakesThemUp(t *testing.T) {
	r := newRig(t)
	r.config.Attempts = 1
	site := r.site("a", web.Routes{"/feed": web.Feed(web.Item{GUID: "1", Link: home + "down"}, web.Item{GUID: "2", Link: home + "missing"}), "/down": web.Status(500)})
	hits := func() []int { return []int{len(site.Hits("/down")), len(site.Hits("/missing"))} }
	r.poll(PollOptions{FullText: true}, feedURL)
	r.poll(PollOptions{})
	wantEqual(t, "requests at first", hits(), []int{1, 1})
	r.skipped.Store(int64(11 * time.Minute))
	r.poll(PollOptions{})
	wantEqual(t, "after the wait", hits(), []int{2, 1})
	r.poll(PollOptions{Refetch: true, FullText: true})
	wantEqual(t, "after --refetch", hits(), []int{3, 2})
}

func TestAPagesOwnFeedIsKnownByItsTitle(t *testing.T) {
	r := newRig(t)
	link := `<link rel="alternate" type="application/rss+xml" title="%s" href="%s">`
	r.site("a", web.Routes{
		"/topics/dry-cider": web.HTML(fmt.Sprintf(link+link, "Orchard » Feed", "/all", "Orchard » Dry Cider Category Feed", "/c4"), ""),
		"/all":              web.Feed(web.Post("1")), "/c4": web.Feed(web.Post("2")),
	})
	r.add(AddOptions{}, home+"topics/dry-cider")
	wantEqual(t, "items", r.items(), "2")
}
