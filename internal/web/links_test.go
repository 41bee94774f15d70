package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"testing"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestBrokenLinksInboundLinksAndDiscover(t *testing.T) {
	site := testweb.New(t, testweb.Routes{
		"/":     testweb.HTML(`<link rel="alternate" type="application/rss+xml" href="/feed">`, `<a href="/gone">&lt;b&gt;lost</a><a href="/a">a</a>`),
		"/a":    testweb.Page("/gone"),
		"/feed": testweb.Feed(testweb.Item{GUID: "1", Title: "A headline", Description: `<a href="https://friend.example/post">see</a>`}),
	})
	g := newRig(t, rigOptions{allowPrivate: true, connectTo: map[string]netip.AddrPort{"blog.test": site.Address()}})
	_, err := g.Crawler.Crawl(t.Context(), crawler.CrawlOptions{Seeds: []storage.Seed{{URL: "http://blog.test/"}}})
	must(t, err)

	g.get("/crawl/broken").is(http.StatusOK, "http://blog.test/gone", "http://blog.test/a", "&lt;b&gt;lost").lacks("<b>lost")
	g.get("/crawl/broken?host=other.test").is(http.StatusOK, "No broken links")
	g.get("/crawl/why?url=http://blog.test/gone").is(http.StatusOK, "Linked from 2 pages", "http://blog.test/a")
	g.get("/api/v1/links?broken=true&limit=1").is(http.StatusOK, "http://blog.test/gone").lacks("http://blog.test/a")
	g.get("/api/v1/links?to=http://blog.test/never").is(http.StatusNotFound)

	g.get("/discover").is(http.StatusOK, "A headline", `value="http://blog.test/feed"`).lacks("friend.example")
	g.post("/subscribe", url.Values{"url": {"http://blog.test/feed"}})
	g.get("/discover").is(http.StatusOK, `value="https://friend.example/"`, "linked from blog.test").lacks("A headline")
}
