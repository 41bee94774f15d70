package web

import (
	"context"
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestInABrowser(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"views": browseViews, "keys": browseByKeys, "search": browseSearch, "adding a feed": browseAdding,
		"a hostile feed": browseHostileFeed, "no script": browseWithoutScript, "live": browseLive, "phone": browseOnAPhone,
		"marks": browseMarks, "keeping the place": browseWhilePolling, "going back": browseBack, "moving": browseAcrossPages,
		"an article": browseArticle, "pictures": browsePictures, "the end of a crawl": browseToTheEnd, "leaving": browseAwayWhileMarking,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

func browseViews(browser context.Context, t *testing.T) {
	b := openTab(browser, t, library(t, rigOptions{}))
	const sideBySide = `(([a, b]) => a.offsetTop == b.offsetTop)(document.querySelectorAll(".item"))`
	const height = `document.querySelector(".item").offsetHeight`
	expect(b, sideBySide, true)
	expect(b, style(".feeds .feed-1 .dot", "backgroundColor"), "rgb(0, 120, 185)")
	b.do(click("[data-value=list]"))
	expect(b, sideBySide, false)
	list := evaluate[int](b, height)
	b.do(click("[data-value=compact]"))
	if compact := evaluate[int](b, height); compact >= list {
		t.Errorf("a compact row is %d px high, and a list's %d", compact, list)
	}

	light := evaluate[string](b, style("body", "backgroundColor"))
	b.do(click("[data-value=dark]"))
	b.leave(click(`.tags a[href="/t/tech"]`))
	expect(b, `document.querySelector(".timeline").dataset.view`, "compact")
	if dark := evaluate[string](b, style("body", "backgroundColor")); dark == light {
		t.Errorf("the dark theme was forgotten: the page is %s", dark)
	}
}

func browseByKeys(browser context.Context, t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed"}, entries(numbered("Post", itemsPerPage+1)...)...)
	b := openTab(browser, t, g)
	b.do(chromedp.KeyEvent("jjjk"))
	expect(b, "document.activeElement.textContent", "Post 2")
	for _, step := range [][2]string{{"o", "Post 2"}, {"j", "Post 3"}, {"u", "Timeline"}} {
		b.leave(chromedp.KeyEvent(step[0]))
		expect(b, texts("main h1"), []string{step[1]})
	}
	expect(b, "document.activeElement.textContent", "Post 3")
	b.leave(chromedp.KeyEvent("n"))
	expect(b, texts(".item h2"), []string{"Post 49"})
	b.do(chromedp.KeyEvent("2?"))
	expect(b, `document.querySelector(".timeline").dataset.view`, "list")
	expect(b, `document.querySelector("#keys").matches(":popover-open")`, true)
}

func browseSearch(browser context.Context, t *testing.T) {
	b := openTab(browser, t, library(t, rigOptions{}))
	b.visit("/t/nature")
	b.leave(chromedp.KeyEvent("/winter\r"))
	expect(b, texts(".item h2"), []string{"Winter wren"})
	b.visit("/t/nature?query=release")
	b.leave(click(".empty a"))
	expect(b, texts(".item h2"), []string{"Winter release"})
}

func browseAdding(browser context.Context, t *testing.T) {
	site := testweb.New(t, testweb.Routes{
		"/":      testweb.HTML(`<link rel="alternate" type="application/rss+xml" href="/posts"><link rel="alternate" type="application/rss+xml" href="/notes">`, ""),
		"/posts": testweb.Body("text/xml", testweb.RSS("<title>Posts</title>", testweb.Item{Title: "A post"})),
		"/notes": testweb.Body("text/xml", testweb.RSS("<title>Notes</title>", testweb.Item{Title: "A note"})),
	})
	b := openTab(browser, t, newRig(t, rigOptions{allowPrivate: true}))
	b.leave(fill(".empty [name=url]", site.At("/")+"\r"))
	expect(b, texts(".choice bdi"), []string{"Posts", "Notes"})
	b.do(click(`[value$="/notes"]`), fill("[name=tags]", "friends"))
	b.leave(click(".stack .primary"))
	expect(b, texts("main h1, .notice.good, .item h2, .tags a"), []string{"#friends", "Notes", "Subscribed.", "A note"})
}

func browseHostileFeed(browser context.Context, t *testing.T) {
	const text = `"'></title></textarea><img src=x onerror=window.owned=1><script>window.owned=1</script> hostile`
	document := func(edition string) string {
		data, err := json.Marshal(map[string]any{
			"version": "https://jsonfeed.org/version/1.1", "title": text, "home_page_url": "javascript:window.owned=1",
			"items": []map[string]any{{
				"id": text, "title": text + edition, "url": "javascript:window.owned=1", "summary": text, "tags": []string{text},
				"authors": []map[string]string{{"name": text}}, "image": "javascript:window.owned=1",
				"attachments":  []map[string]string{{"url": "javascript:window.owned=1"}, {"url": "http://127.0.0.1/" + text, "mime_type": text}},
				"content_html": edition + " hostile " + strings.Join(hostileMarkup(t)[:9], ""),
			}},
		})
		must(t, err)
		return string(data)
	}
	site := testweb.New(t, testweb.Routes{"/feed": testweb.InTurn(testweb.Text(document("first")), testweb.Text(document("second")), testweb.Text(text))})
	g := newRig(t, rigOptions{})
	for range 3 {
		g.subscribe(crawler.Subscription{URL: site.At("/feed"), Name: text, Tags: []string{text}, Color: "red}body{display:none}</style><script>window.owned=1</script>"})
	}
	b := openTab(browser, t, g)
	for _, path := range []string{"/", "/?query=hostile", "/?query=" + url.QueryEscape(text[1:]), "/t/" + url.PathEscape(text), "/f/1", "/i/1/changes", "/feeds", "/feeds/1", "/crawl/runs", "/i/1"} {
		b.visit(path)
		expect(b, `[window.owned ?? 0, document.scripts.length, document.querySelectorAll("[onerror], [href^=javascript], main img, iframe, object, body > h1").length]`, []int{0, 1, 0})
		expect(b, texts(".feeds bdi"), []string{text})
		expect(b, style("body", "display"), "grid")
	}
	expect(b, `document.querySelector("article > .enclosures") != null && document.querySelector("body > #keys") != null`, true)
}

func browseWithoutScript(browser context.Context, t *testing.T) {
	b := openTab(browser, t, library(t, rigOptions{}))
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	must(t, err)
	b.visit("/")
	b.leave(click("[data-value=list]"))
	b.leave(fill("[name=query]", "heron\r"))
	expect(b, texts("[data-view=list] h2"), []string{"Heron at dawn"})
}

func browseLive(browser context.Context, t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/a", "/b"), "*": testweb.Page()})
	g := newRig(t, rigOptions{crawling: true})
	b := openTab(browser, t, g)
	const pages = `document.querySelector(".totals dd").textContent`
	expect(b, pages, "0")
	_, err := g.Crawler.Crawl(t.Context(), crawler.CrawlOptions{Seeds: []storage.Seed{{URL: site.At("/"), Scope: "prefix"}}})
	must(t, err)
	eventually(t, "the page to follow the crawl", func() bool { return evaluate[string](b, pages) == "3" })
	b.leave(fill("[name=url]", site.At("/b")+"\r"))
	expect(b, texts(".path a"), []string{site.At("/"), site.At("/b")})
}

func browseOnAPhone(browser context.Context, t *testing.T) {
	const width = 320
	g := showcase(t)
	b := openTab(browser, t, g)
	b.do(chromedp.EmulateViewport(width, 740))
	for name, path := range showcasePages(g) {
		b.visit(path)
		if got := evaluate[int](b, "document.documentElement.scrollWidth"); got > width {
			t.Errorf("%s is %d px wide", name, got)
		}
		expect(b, `document.querySelectorAll("main h1").length`, 1)
		expect(b, `[...document.querySelectorAll("input:not([type=hidden]), select")].filter(e => !e.ariaLabel && !e.labels.length).length`, 0)
		expect(b, `[...document.querySelectorAll("main button")].filter(e => e.getBoundingClientRect().right > innerWidth).length`, 0)
	}
	expect(b, style("#sidebar", "display"), "none")
	b.do(click(".topbar .icon-button"))
	expect(b, style("#sidebar", "display"), "flex")
}

// hostileMarkup holds what a sanitiser must not let through.
func hostileMarkup(t testing.TB) []string {
	data, err := os.ReadFile("reader/testdata/hostile.txt")
	if err != nil {
		t.Fatal(err)
	}
	return append(strings.Split(strings.TrimSpace(string(data)), "\n"), strings.Repeat("<div>", 2000)+"deep")
}
