package web

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func newsPage() http.HandlerFunc {
	var news string
	for n := 1; n <= 3; n++ {
		news += fmt.Sprintf(`<li class="card"><h2><a href="/news/%d">The council &lt;b&gt;meets for time %[1]d</a></h2><time>%[1]d July 2026</time></li>`, n)
	}
	return testweb.HTML("<title>News</title>", `<main><ul>`+news+`</ul><p class="job"><a href="/jobs/1">Pruner</a></p></main>`)
}

func TestTheFormPreviewsAndFollowsAList(t *testing.T) {
	g := newRig(t, rigOptions{allowPrivate: true})
	page := testweb.New(t, testweb.Routes{"/news/": newsPage()}).At("/news/")
	g.post("/add", url.Values{"url": {page}}).is(http.StatusOK, "3 items", "meets for time 2", "2 Jul 2026", `value="main ul > li.card"`).lacks("<b>meets", "Pruner")
	g.post("/add", url.Values{"url": {page}, "select": {".job"}}).is(http.StatusOK, "1 item", "Pruner").lacks("council")
	g.post("/add", url.Values{"url": {page}, "select": {".none"}}).is(http.StatusOK, "no entry matches")
	g.post("/add", url.Values{"url": {page}, "select": {"li["}}).is(http.StatusBadRequest, "CSS selector", `value="li["`)
	g.post("/subscribe", url.Values{"url": {page}, "select": {".job"}}).is(http.StatusSeeOther)
	g.get("/f/1").is(http.StatusOK, "Pruner").lacks("council")
}

func TestFormsReachNoPrivatePage(t *testing.T) {
	g, site := newRig(t, rigOptions{}), testweb.New(t, testweb.Routes{"/": newsPage()})
	g.post("/add", url.Values{"url": {site.At("/")}, "select": {"li"}}).lacks("council")
	g.post("/subscribe", url.Values{"url": {site.At("/")}, "follow": {"watch"}}).is(http.StatusUnprocessableEntity, "private-address")
	g.post("/crawl/start", url.Values{"url": {site.At("/")}}, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	g.post("/crawl/start", url.Values{"url": {site.At("/")}}).is(http.StatusSeeOther)
	eventually(t, "the refusal", func() bool {
		return strings.Contains(g.get("/api/v1/urls").body, "private-address")
	})
	if hits := site.Hits(); len(hits) > 0 {
		t.Errorf("the site was asked for %s", hits[0].Path)
	}
}

func TestTimelinesAreAtomFeeds(t *testing.T) {
	g := newRig(t, rigOptions{})
	pears := storage.Feed{URL: "https://a.example/releases.atom", Tags: []string{"fruit"}}
	g.store(pears, entries(numbered("Pear", itemsInSearch)...)...)
	g.store(storage.Feed{URL: "https://b.example/feed"}, entries("Nail")...)
	g.get("/all.atom").is(http.StatusOK, "<title>Pear 1</title>", "<title>Nail</title>")
	g.get("/t/fruit.atom").is(http.StatusOK, "<title>Pear 1</title>").lacks("Nail")
	g.get("/f/"+url.PathEscape(pears.URL)).is(http.StatusOK, `href="/f/1.atom"`)
	g.get("/t/fruit?unread").is(http.StatusOK, `href="/t/fruit.atom?unread=true"`)
	g.get("/starred.atom").is(http.StatusOK, "<title>Starred").lacks("<entry")
	g.get("/f/9.atom").is(http.StatusNotFound)

	first := g.get("/f/2.atom").is(http.StatusOK, "Nail").lacks("Pear")
	validators := [][]string{{"If-None-Match", first.header.Get("ETag")}, {"If-Modified-Since", first.header.Get("Last-Modified")}}
	for _, validator := range validators {
		g.get("/f/2.atom", validator...).is(http.StatusNotModified)
	}
	must(t, g.DB.Update(func(tx *storage.Tx) error {
		tx.PutArticle(itemsInSearch+1, storage.Article{Text: "The whole story.", Status: http.StatusOK})
		return nil
	}))
	for _, validator := range validators {
		g.get("/f/2.atom", validator...).is(http.StatusOK, "The whole story.")
	}

	// The newest match is a poor one, and must be there all the same.
	g.store(pears, storage.Entry{ID: "late", Title: "Late news", Content: strings.Repeat("Other words. ", 50) + "A pear."})
	eventually(t, "the index", func() bool { return strings.Contains(g.get("/all.atom?query=pear").lacks("Nail").body, "Late news") })
	g.get("/all.atom?query=-pear").is(http.StatusBadRequest)
}

// itemsInSearch is more than an Atom feed holds.
const itemsInSearch = 110

func TestTheCrawlViewRunsASchedule(t *testing.T) {
	g := newRig(t, rigOptions{allowPrivate: true})
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/a"), "/a": testweb.HTML("<title>Prices</title>", "<p>Pears cost 4.</p>")})
	seed := url.Values{"url": {site.At("/")}}
	g.post("/crawl/start", url.Values{"url": seed["url"], "scope": {"host"}, "every": {"often"}}).is(http.StatusBadRequest, `value="often"`, `value="host" selected`)
	g.post("/crawl/start", url.Values{"url": seed["url"], "scope": {"host"}, "every": {"1s"}}).is(http.StatusSeeOther)
	eventually(t, "the first run", func() bool { return strings.Contains(g.get("/api/v1/seeds").body, `"pages":2`) })
	g.get("/crawl/seeds").is(http.StatusOK, "host, every 1s")

	site.Set(testweb.Routes{"/a": testweb.HTML("<title>Prices</title>", "<p>Pears cost 5.</p>")})
	eventually(t, "the change", func() bool { return strings.Contains(g.get("/crawl/changes").body, "/crawl/change?url=") })
	g.get("/crawl/change?url="+site.At("/a")).is(http.StatusOK, "cost <del>4</del><ins>5</ins>")
	g.get("/crawl/changes.atom?seed="+site.At("/")).is(http.StatusOK, "Prices (changed)", "<del>4</del>")

	asked := make(chan bool, 100)
	site.Set(testweb.Routes{"/": func(_ http.ResponseWriter, r *http.Request) {
		asked <- true
		<-r.Context().Done()
	}})
	<-asked
	g.post("/crawl/schedule", url.Values{"url": seed["url"], "every": {""}}).is(http.StatusSeeOther)
	g.get("/crawl/seeds").is(http.StatusOK, "running", "Stop")
	g.post("/crawl/stop", seed).is(http.StatusSeeOther)
	g.get("/crawl/seeds").is(http.StatusOK, "Run now").lacks("running")
	g.get("/api/v1/seeds").is(http.StatusOK, `"every":null`, `"next_run":null`)
}

func TestRemovingASeedSparesTheOthers(t *testing.T) {
	g := newRig(t, rigOptions{crawling: true})
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/a", "/docs/"), "/a": testweb.Page("/"), "/docs/": testweb.Page("/docs/b"), "/docs/b": testweb.Page("/docs/")})
	crawl := func() {
		_, err := g.Crawler.Crawl(t.Context(), crawler.CrawlOptions{Seeds: []storage.Seed{{URL: site.At("/")}, {URL: site.At("/docs/")}}})
		must(t, err)
		g.get("/api/v1/seeds").is(http.StatusOK, `"pages":4`, `"pages":2`)
	}
	crawl()
	if purged, err := service.Apply(t.Context(), g.Service, service.RemoveSeed{URL: site.At("/"), Purge: true}); purged != 2 || err != nil {
		t.Errorf("purged %d pages: %v", purged, err)
	}
	g.get("/api/v1/pages").is(http.StatusOK, "/docs/b").lacks(site.At("/a"))
	if v, err := g.DB.Verify(t.Context()); err != nil || len(v.Problems) > 0 {
		t.Errorf("verify: %v, %q", err, v.Problems)
	}
	crawl()
}

func TestOPMLCarriesPagesAndSchedules(t *testing.T) {
	from, to := newRig(t, rigOptions{crawling: true}), newRig(t, rigOptions{})
	// The importing server refuses these addresses as private, and so asks nothing.
	site := testweb.New(t, nil)
	feeds := []storage.Feed{
		{URL: site.At("/feed"), FullText: true, Article: storage.Selection{Select: "article", Drop: ".share"}},
		{URL: site.At("/news/"), Follow: storage.Follow{Mode: storage.FollowList, Select: `main > li[data-kind="a&b"]`, Found: true}},
		{URL: site.At("/prices"), Follow: storage.Follow{Mode: storage.FollowWatch}},
	}
	for _, feed := range feeds {
		from.store(feed)
	}
	plan := service.PlanCrawl{Seed: storage.Seed{URL: site.At("/docs/"), Scope: "host", Depth: new(0), Exclude: []string{`\?a=1&b`}}, Every: new(time.Hour), MaxPages: new(7)}
	_, err := service.Apply(t.Context(), from.Service, plan)
	must(t, err)

	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	file, err := parts.CreateFormFile("file", "feeds.opml")
	must(t, err)
	exported := from.get("/feeds.opml").body
	fmt.Fprint(file, exported)
	parts.Close()
	to.do(http.MethodPost, "/feeds/import", &form, "Content-Type", parts.FormDataContentType()).is(http.StatusOK)
	for _, want := range feeds {
		if got, err := to.DB.Feed(want.URL); err != nil || got.FullText != want.FullText || got.Follow != want.Follow || got.Article != want.Article {
			t.Errorf("%s came back as %+v: %v", want.URL, got, err)
		}
	}
	to.get("/feeds.opml").is(http.StatusOK, "depth=0&every=1h0m0s&exclude=%5C%3Fa%3D1%26b&max-pages=7&scope=host")
}
