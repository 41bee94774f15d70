package web

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page, light, dark and on a phone, in this folder")

var screenshotsOf = flag.String("screenshots-of", "", "take only the pictures whose names match this regular expression")

// showcasePages returns the address of each kind of page, by name.
func showcasePages(g *rig) map[string]string {
	edited, err := g.DB.ItemsAt("http://fieldnotes.example/0")
	must(g.t, err)
	article := "/i/" + strconv.FormatUint(edited[0].Seq, 10)
	return map[string]string{
		"cards": "/?view=card", "list": "/t/outdoors?view=list", "compact": "/?view=compact", "search": "/?query=winter&view=list",
		"no-results": "/t/code?query=heron", "failing-feed": "/f/harbour.example%2Ffeed.xml?view=card", "article": article, "changes": article + "/changes",
		"unread": "/unread?view=list", "starred": "/starred?view=card", "bad-why": "/crawl/why?url=ftp://a",
		"feeds": "/feeds", "settings": "/feeds/1", "add": "/add", "missing": "/nowhere",
		"crawl": "/crawl?range=hour", "hosts": "/crawl/hosts", "urls": "/crawl/urls?state=rejected", "runs": "/crawl/runs", "pages": "/crawl/pages",
		"page-search": "/crawl/pages?query=upgrading", "page": "/crawl/page?url=docs.example/guide/2", "why": "/crawl/why?url=docs.example/drafts/27",
		"rules": "/rules", "discover": "/discover", "seeds": "/crawl/seeds", "broken": "/crawl/broken", "inbound": "/crawl/why?url=docs.example/missing/17",
		"page-changes": "/crawl/changes", "page-change": "/crawl/change?url=http://tidepools.example/about",
	}
}

func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("give -screenshots FOLDER to take them")
	}
	browser := startChromium(t)
	g, empty := showcase(t), newRig(t, rigOptions{})
	// The showcase is crawled in a moment, so an hour of traffic is made up for its plot.
	random := rand.New(rand.NewPCG(1, 2))
	must(t, g.DB.Update(func(tx *storage.Tx) error {
		for minute := range int64(58) {
			outage := int64(view.One(minute > 20 && minute < 25))
			at := time.Now().Add(-time.Duration(minute+1) * time.Minute)
			tx.AddTraffic(storage.Traffic{At: at, Requests: (520 - 6*minute + random.Int64N(70)) / (1 + 2*outage), Failures: outage*60 + random.Int64N(3)*random.Int64N(6)})
		}
		return nil
	}))
	must(t, g.DB.Update(func(tx *storage.Tx) error {
		for seq := range uint64(40) {
			tx.MarkItem(seq, []storage.Mark{storage.MarkRead, storage.MarkStarred, storage.MarkUnread}[seq%3])
		}
		return nil
	}))
	episode := entries("Episode 12: the tide tables")
	episode[0].Link, episode[0].Enclosures = "https://radio.example/12", []storage.Enclosure{{URL: "https://radio.example/12.mp3"}}
	episode[0].Published = time.Now().Add(-2 * view.Day)
	episode[0].Content = `<p>It costs <strike>five</strike> four, or <math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>.<ol type="a"><li><input type="checkbox" checked>Tides<li>Currents</ol><img src="https://radio.example/chart.png">`
	g.store(storage.Feed{URL: "https://radio.example/feed", Title: "Harbour Radio"}, episode...)
	for _, rule := range []service.AddRule{
		{Name: "No adverts", Match: "title:sponsored", Mark: storage.MarkRead},
		{Name: "Security releases", Match: "release OR security", Tag: "code", Mark: storage.MarkStarred},
	} {
		_, err := service.Apply(t.Context(), g.Service, rule)
		must(t, err)
	}
	stats, err := g.DB.Stats()
	must(t, err)
	pages, wanted := showcasePages(g), regexp.MustCompile(*screenshotsOf)
	pages["podcast"] = "/i/" + strconv.FormatUint(stats.LastItem, 10)
	pages["news"] = "/?view=card&upto=" + strconv.FormatUint(stats.LastItem-1, 10)
	pages["funnel"] = "/crawl#gates"
	b := openTab(browser, t, g)
	for _, look := range []struct {
		name, theme   string
		width, height int64
	}{{"light", "light", 1440, 900}, {"dark", "dark", 1440, 900}, {"phone", "light", 390, 844}, {"small-phone", "dark", 320, 640}} {
		shoot := func(name string) {
			b.do(chromedp.Evaluate[chromedp.Void](`Promise.all([...document.images].map(i => (i.loading = "eager", i.decode())))`, chromedp.EvalAwaitPromise))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			must(t, err)
			must(t, os.WriteFile(filepath.Join(*screenshots, look.name+"-"+name+".png"), picture, 0o600))
		}
		b.do(chromedp.EmulateViewport(look.width, look.height))
		b.visit("/?theme=" + look.theme)
		for name, path := range pages {
			if wanted.MatchString(look.name + "-" + name) {
				b.visit(path)
				shoot(name)
			}
		}
		if wanted.MatchString(look.name + "-preview") {
			b.visit("/add")
			b.leave(fill("[name=url]", "http://tidepools.example/\r"))
			b.leave(click("[name=page]"))
			shoot("preview")
		}
		if *screenshotsOf != "" {
			continue
		}
		b.visit("/add")
		b.leave(fill("[name=url]", "http://margins.example/\r"))
		shoot("found")
		b.visit("/#sidebar")
		shoot("menu")
		b.do(chromedp.Navigate(empty.url))
		shoot("empty")
	}
}
