package web

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// await waits until a script evaluates to a value.
func await[T comparable](b *tab, script string, want T) {
	b.t.Helper()
	eventually(b.t, fmt.Sprintf("%s to be %v", script, want), func() bool {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script)) // It fails while a page is being left.
		return err == nil && got == want
	})
}

func (b *tab) run(script string) {
	b.t.Helper()
	evaluate[bool](b, "{"+script+"}; true")
}

const (
	heading     = `document.querySelector("main h1").textContent`
	focused     = `document.activeElement.textContent`
	unreadCount = `document.querySelector("[data-unread=all]").textContent`
)

func longTimeline(t *testing.T) *rig {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed"}, entries(numbered("Post", itemsPerPage+2)...)...)
	return g
}

func browseMarks(browser context.Context, t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed"}, entries("Apple", "Pear", "Plum", "Fig")...)
	b := openTab(browser, t, g)
	b.visit("/unread")
	b.do(chromedp.KeyEvent("jsmj"))
	await(b, unreadCount, "3")
	b.leave(chromedp.KeyEvent("o"))
	await(b, unreadCount, "2")
	b.leave(chromedp.KeyEvent("u"))
	expect(b, texts(".item h2"), []string{"Plum", "Fig"})
	expect(b, focused, "Plum")

	g.store(storage.Feed{URL: "https://a.example/feed"}, entries("Late")...)
	b.leave(click(".all-read"))
	expect(b, texts(".item h2"), []string{"Late"})
	b.visit("/starred")
	expect(b, texts(".item h2"), []string{"Apple"})
	b.do(click("[data-mark=unread]"))
	await(b, unreadCount, "2")
}

func browseAwayWhileMarking(browser context.Context, t *testing.T) {
	g := longTimeline(t)
	b := openTab(browser, t, g)
	b.run("marking = new Promise(() => {})") // An earlier mark is still waiting for its answer.
	b.do(chromedp.KeyEvent("js"))
	b.visit("/feeds")
	eventually(t, "the star", func() bool { return len(g.titles("/api/v1/items?starred")) == 1 })
}

func browseWhilePolling(browser context.Context, t *testing.T) {
	g := longTimeline(t)
	b := openTab(browser, t, g)
	b.do(chromedp.EmulateViewport(390, 700))
	b.run("scrollTo(0, 900)")
	b.do(click(".topbar .icon-button"), click(".sidebar .close"))
	expect(b, "scrollY", 900)

	late := entries(numbered("Late", 5)...)
	for i := range late {
		late[i].Published = time.Now()
	}
	g.store(storage.Feed{URL: "https://b.example/feed"}, late...)
	b.run("stayLive()")
	await(b, `document.querySelector("#news").textContent`, "5 new items")
	expect(b, "scrollY", 900)
	b.leave(click("#item-47 h2 a"))
	await(b, unreadCount, "54")
	b.run("history.back()")
	await(b, focused, "Post 47")
	expect(b, `document.querySelector(".item h2").textContent`, "Post 1")
	await(b, `document.querySelector("#item-47 [data-mark=unread]").ariaPressed`, "false")
	b.leave(chromedp.KeyEvent("r"))
	expect(b, `document.querySelector(".item h2").textContent.startsWith("Late")`, true)
}

func browseBack(browser context.Context, t *testing.T) {
	b := openTab(browser, t, library(t, rigOptions{}))
	b.leave(click(`.tags a[href="/t/tech"]`))
	b.do(click("[data-value=compact]"), click("[data-value=dark]"))
	b.run("history.back()")
	await(b, heading+` + document.documentElement.dataset.theme + document.querySelector(".timeline").dataset.view`, "Timelinedarkcompact")
}

func browseAcrossPages(browser context.Context, t *testing.T) {
	b := openTab(browser, t, longTimeline(t))
	b.do(chromedp.KeyEvent("2"))
	b.run(`document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "о", code: "KeyJ", bubbles: true}))`)
	expect(b, focused, "Post 1")
	b.run(`document.querySelector("#item-20").scrollIntoView()`)
	b.do(chromedp.KeyEvent("j"))
	expect(b, `Number(`+focused+`.slice(5)) > 15`, true)

	b.run(`document.querySelector("#item-48 h2 a").focus()`)
	b.leave(chromedp.KeyEvent("j"))
	await(b, focused, "Post 49")
	b.leave(chromedp.KeyEvent("k"))
	await(b, focused, "Post 48")
	b.leave(chromedp.KeyEvent("o"))
	b.do(chromedp.KeyEvent("j"))
	await(b, heading, "Post 49")
}

// picture returns a transparent PNG.
func picture(t *testing.T, width, height int) []byte {
	var data bytes.Buffer
	must(t, png.Encode(&data, image.NewNRGBA(image.Rect(0, 0, width, height))))
	return data.Bytes()
}

func browseArticle(browser context.Context, t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/real.png": testweb.Body("image/png", string(picture(t, 30, 30)))})
	g, items := newRig(t, rigOptions{}), entries("Episode", "Clip", "Talk")
	items[0].Link, items[0].Enclosures = site.At("/post"), []storage.Enclosure{{URL: site.At("/episode.mp3?from=feed")}}
	items[0].Content = `<p>Note<a href="` + site.At("/post#fn1") + `">1</a><ol type="a"><li>x</ol><math><mfrac><mi>a</mi><mi>b</mi></mfrac></math>` +
		`<img data-src="/real.png"><img src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(picture(t, 20, 20)) + `">` +
		strings.Repeat("<p>Show notes.</p>", 100) + `<p id="fn1">The note.`
	items[1].Enclosures = []storage.Enclosure{{URL: site.At("/clip"), Type: "video/mp4"}}
	items[2].Link = "https://www.youtube.com/watch?v=1"
	g.store(storage.Feed{URL: "https://a.example/feed"}, items...)
	b := openTab(browser, t, g)
	expect(b, texts(".item .badge"), []string{"Audio", "Video", "Video"})
	b.visit("/i/2")
	expect(b, `document.querySelectorAll("video[controls]").length`, 1)

	b.visit("/i/1")
	const widths = `[...document.querySelectorAll(".prose img")].map(i => i.naturalWidth).join()`
	await(b, widths, "20")
	expect(b, `document.querySelector("audio").getBoundingClientRect().bottom < innerHeight`, true)
	expect(b, style(".prose ol", "listStyleType"), "lower-alpha")
	expect(b, `(([a, b]) => a.getBoundingClientRect().top < b.getBoundingClientRect().top)(document.querySelectorAll("mi"))`, true)
	b.do(click(".prose a"))
	await(b, `document.querySelector(":target")?.textContent`, "The note.")
	if asked := site.Paths(); len(asked) > 0 {
		t.Errorf("the browser asked for %q before it was told to", asked)
	}
	b.leave(click(`[formaction$="/load-media"]`))
	b.visit("/i/1")
	await(b, widths, "30,20")
}

func browsePictures(browser context.Context, t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed"}, entries("Wide", "Tall", "Icon")...)
	must(t, g.DB.Update(func(tx *storage.Tx) error {
		for i, size := range [][2]int{{800, 450}, {400, 1200}, {32, 32}} {
			tx.PutThumbnail(uint64(i+1), storage.Thumbnail{Type: "image/png", Data: picture(t, size[0], size[1])})
		}
		return nil
	}))
	b := openTab(browser, t, g)
	b.visit("/?theme=dark")
	await(b, `(([wide, tall, icon]) => [wide.width == wide.parentNode.clientWidth, Math.round(tall.height / tall.width), icon.width].join())(document.querySelectorAll(".picture img"))`, "true,3,32")
	expect(b, style(".picture img", "backgroundColor"), "rgb(239, 237, 231)")
	b.visit("/i/3")
	await(b, `document.querySelector(".hero").width`, 32)
}

func browseToTheEnd(browser context.Context, t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/a", "/b"), "/a": testweb.Page(), "/b": testweb.With("Retry-After", "3600", testweb.Status(http.StatusTooManyRequests))})
	g := newRig(t, rigOptions{crawling: true})
	b := openTab(browser, t, g)
	const offline = `document.querySelector("#offline").hidden`
	g.unplugged.Store(true)
	await(b, offline, false)
	expect(b, `document.querySelector("main").innerText.includes("ended")`, false)
	g.unplugged.Store(false)
	await(b, offline, true)

	b.run(`document.querySelector("#overview .switch a").focus({focusVisible: true})`)
	_, err := g.Crawler.Crawl(t.Context(), crawler.CrawlOptions{Seeds: []storage.Seed{{URL: site.At("/")}}})
	must(t, err)
	g.site.EndCrawl(t.Context())
	await(b, heading, "Crawl ended")
	expect(b, `document.querySelector(".totals dd").textContent`, "2")
	expect(b, `/pause ends in/.test(document.querySelector("#overview").textContent)`, true)
	expect(b, `/\d [A-Z+-]/.test(document.querySelector(".plot figcaption :last-child").textContent)`, true)
	expect(b, `document.activeElement.matches("#overview .switch a")`, true)
}
