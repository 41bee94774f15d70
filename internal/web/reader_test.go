package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// library is a rig with three feeds, numbered in this order. The last is hidden.
func library(t testing.TB, options rigOptions) *rig {
	g := newRig(t, options)
	g.store(storage.Feed{URL: "https://birds.example/feed?a=1&b=2", Name: "Birds", Color: "#0078b9", Tags: []string{"nature", "a/b c"}, Login: "me:hunter2"}, entries("Heron at dawn", "Winter wren")...)
	g.store(storage.Feed{URL: "https://code.example/feed", Title: "Code", Tags: []string{"tech"}}, entries("Winter release")...)
	g.store(storage.Feed{URL: "https://noisy.example/feed", Name: "Noisy", Tags: []string{"Tech"}, Hidden: true}, entries("Winter chatter")...)
	return g
}

func TestTimelinesAndTheirSearches(t *testing.T) {
	g := library(t, rigOptions{})
	birds := "https://birds.example/feed?a=1&b=2"
	for path, want := range map[string]string{
		"/":                            "Heron wren release",
		"/t/nature":                    "Heron wren",
		"/t/a%2Fb%20c":                 "Heron wren",
		"/t/TECH":                      "release chatter",
		"/f/3":                         "chatter",
		"/?query=winter":               "wren release",
		"/t/tech?query=winter":         "release chatter",
		"/f/1?query=winter":            "wren",
		"/f/2?query=heron":             "",
		"/f/" + url.QueryEscape(birds): "Heron wren",
		"/f/" + url.QueryEscape(url.QueryEscape(birds)): "Heron wren",
	} {
		page := g.get(path).is(http.StatusOK)
		for _, word := range []string{"Heron", "wren", "release", "chatter"} {
			if shown := strings.Contains(page.content(), word); shown != strings.Contains(want, word) {
				t.Errorf("%s shows %q: %v", path, word, shown)
			}
		}
	}
	g.get("/").is(http.StatusOK, ".feed-1{--feed:#0078b9}", `href="/t/a%2Fb%20c"`, "Noisy")
	g.get("/t/unknown").is(http.StatusNotFound, "No feed has the tag")
	g.get("/f/9").is(http.StatusNotFound, "no such feed")
	g.get("/i/99").is(http.StatusNotFound, "no item 99")
}

func TestPagingShowsEachItemOnce(t *testing.T) {
	g := newRig(t, rigOptions{})
	titles := numbered("Post", 2*itemsPerPage+1)
	g.store(storage.Feed{URL: "https://a.example/feed"}, entries(titles...)...)
	for _, start := range []string{"/?", "/?query=post&"} {
		all := g.get(start).is(http.StatusOK, `rel="next"`).lacks(`rel="prev"`).body +
			g.get(start+"page=2").is(http.StatusOK, `rel="next"`, `rel="prev"`).body +
			g.get(start+"page=3").is(http.StatusOK, `rel="prev"`).lacks(`rel="next"`).body
		for _, title := range titles {
			if count := strings.Count(all, ">"+title+"</a>"); count != 1 {
				t.Errorf("%s shows %q %d times", start, title, count)
			}
		}
		g.get(start+"page=4").is(http.StatusOK, "nothing on page 4")
	}
}

func TestPreferencesNeedNoScript(t *testing.T) {
	g := library(t, rigOptions{})
	first := g.get("/?view=compact&theme=dark").is(http.StatusOK, `data-view="compact"`, `data-theme="dark"`)
	var cookies []string
	for _, line := range first.header.Values("Set-Cookie") {
		cookie, _, _ := strings.Cut(line, ";")
		cookies = append(cookies, cookie)
	}
	g.get("/t/tech", "Cookie", strings.Join(cookies, "; ")).is(http.StatusOK, `data-view="compact"`, `data-theme="dark"`)
	g.get("/", "Cookie", "tiptoe-view=poster").is(http.StatusOK, `data-view="card"`)
}

func TestArticleShowsItsTextsAndChanges(t *testing.T) {
	g := newRig(t, rigOptions{})
	feed := storage.Feed{URL: "https://a.example/feed"}
	entry := storage.Entry{ID: "1", Title: "Tea prices rise", Link: "https://a.example/1", Content: `<p>Up by five percent.</p><img src="https://cdn.example/a.png" alt="A chart">`}
	g.store(feed, entry)
	g.get("/i/1/changes").is(http.StatusOK, "no changes")
	entry.Title, entry.Content = "Tea prices fall", strings.Replace(entry.Content, "Up by five", "Down by five", 1)
	g.store(feed, entry)
	g.get("/i/1/changes").is(http.StatusOK, "Tea prices <del>rise</del><ins>fall</ins>", "<del>Up</del><ins>Down</ins> by five")

	entry.Summary = "Now with a summary."
	g.store(feed, entry)
	g.get("/i/1/changes").is(http.StatusOK, "<ins>Now with a summary.</ins>")

	plain := g.get("/i/1").is(http.StatusOK, "Image: A chart", "What changed", "/i/1?media=true").lacks(`src="https://cdn`)
	loaded := g.get("/i/1?media=true").is(http.StatusOK, `<img src="https://cdn.example/a.png"`)
	if policy := plain.header.Get("Content-Security-Policy"); strings.Contains(policy, "https:") || !strings.Contains(loaded.header.Get("Content-Security-Policy"), "img-src 'self' data: https:") {
		t.Errorf("other sites' pictures must be allowed only when asked for: %s", policy)
	}

	must(t, g.DB.Update(func(tx *storage.Tx) error {
		tx.PutArticle(1, storage.Article{Text: "The whole story, at <some> length.\n\nAnd its end.", Status: 200})
		return nil
	}))
	g.get("/i/1").is(http.StatusOK, "<p>The whole story, at &lt;some&gt; length.</p><p>And its end.</p>").lacks("Down by five")
	g.get("/i/1?text=feed").is(http.StatusOK, "Down by five").lacks("whole story")
}

func TestShownItemsGetTheirThumbnails(t *testing.T) {
	const gif = "GIF89a and the rest"
	site := testweb.New(t, testweb.Routes{"/a.gif": testweb.Body("text/html", gif)})
	g := newRig(t, rigOptions{thumbnails: true})
	g.store(storage.Feed{URL: site.At("/feed"), Given: site.At("/feed"), Hidden: true}, storage.Entry{ID: "1", Title: "One", Image: site.At("/a.gif")})
	g.get("/i/1/thumbnail").is(http.StatusNotFound)
	eventually(t, "the thumbnail", func() bool { return strings.Contains(g.get("/f/1").body, "/i/1/thumbnail") })
	if picture := g.get("/i/1/thumbnail").is(http.StatusOK, gif); picture.header.Get("Content-Type") != "image/gif" {
		t.Errorf("served as %s", picture.header.Get("Content-Type"))
	}

	must(t, g.DB.Update(func(tx *storage.Tx) error {
		tx.PutThumbnail(1, storage.Thumbnail{Type: "image/svg+xml", Data: []byte("<svg/>")})
		return nil
	}))
	g.get("/i/1/thumbnail").is(http.StatusNotFound)
}

func TestCrawlView(t *testing.T) {
	site := testweb.New(t, testweb.Routes{
		"/robots.txt": testweb.Text("User-agent: *\nDisallow: /secret"),
		"/":           testweb.Page("/old", "/missing"),
		"/old":        testweb.Redirect(http.StatusFound, "/new"),
		"/new":        testweb.HTML("<title>Kettles</title>", `<script>steal()</script><p>All about copper kettles.</p><a href="/secret">x</a>`),
	})
	g := newRig(t, rigOptions{crawling: true})
	_, err := g.Crawler.Crawl(t.Context(), crawler.CrawlOptions{Seeds: []storage.Seed{{URL: site.At("/"), Scope: filters.Prefix}}})
	must(t, err)

	g.get("/").is(http.StatusOK, "how far 5 URLs got", "1 robots-disallow", "1 http-status", "5 requests", `data-refresh="1"`)
	g.get("/crawl/why?url="+site.At("/secret")).is(http.StatusOK, "redirects to", site.At("/old"), "Disallow: /secret")
	g.get("/crawl/why?url="+site.At("/never")).is(http.StatusNotFound, "never met")
	g.get("/crawl/urls?reason=http-status").is(http.StatusOK, site.At("/missing")).lacks(site.At("/secret"))
	g.get("/crawl/pages?query=copper").is(http.StatusOK, "<mark>copper</mark>", "1 result")
	g.get("/crawl/page?url="+site.At("/old")).is(http.StatusOK, "All about copper kettles.").lacks("steal()")
	g.get("/crawl/hosts").is(http.StatusOK, "127.0.0.1")
	g.get("/crawl/runs").is(http.StatusOK, "2 page")
	g.get("/metrics").is(http.StatusOK, "tiptoe_pages 2\n", "tiptoe_requests_total 5\n", `tiptoe_urls{reason="robots-disallow",state="skipped"} 1`).lacks("tiptoe_workers")
	g.post("/subscribe", url.Values{"url": {site.At("/")}}).is(http.StatusForbidden, "read-only")

	raw := g.get("/api/v1/show?raw&url="+site.At("/new")).is(http.StatusOK, "<script>steal()</script>").header
	if raw.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(raw.Get("Content-Disposition"), "attachment") {
		t.Errorf("a stored page is served as live content: %v", raw)
	}
	g.get("/api/v1/show?url="+site.At("/new")).is(http.StatusOK, `"title":"Kettles"`, `"text":"All about copper`)
	g.get("/api/v1/why?url="+site.At("/new")).is(http.StatusOK, `"path":["`+site.At("/")+`","`+site.At("/old")+`","`+site.At("/new")+`"]`)
	g.get("/api/v1/urls?state=redirect").is(http.StatusOK, `[{"url":"`+site.At("/old")+`","state":"redirect"`)
}

func TestPausesAreShownAfterARestart(t *testing.T) {
	g := newRig(t, rigOptions{})
	must(t, g.DB.Update(func(tx *storage.Tx) error {
		tx.PutHost(storage.Host{Name: "a.example", PausedUntil: time.Now().Add(2 * time.Hour), PauseCause: "HTTP 429"})
		return nil
	}))
	g.get("/metrics").is(http.StatusOK, "tiptoe_hosts_paused 1")
	g.get("/crawl/hosts").is(http.StatusOK, "pause ends", "after HTTP 429")
}

func TestASourceIsNamedAfterItsAddress(t *testing.T) {
	g := newRig(t, rigOptions{})
	item := entries("Post")
	item[0].Link = "https://a.example/docs/in%22stall.html"
	g.store(storage.Feed{URL: "https://a.example/feed"}, item...)
	got := g.get("/api/v1/show?raw&url=" + url.QueryEscape(item[0].Link)).is(http.StatusOK).header.Get("Content-Disposition")
	if got != "attachment; filename=a.example-docs-in-stall.html.txt" {
		t.Errorf("got %s", got)
	}
}
