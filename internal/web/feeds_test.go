package web

import (
	"bytes"
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func (g *rig) upload(content string) reply {
	g.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", "list")
	must(g.t, err)
	file.Write([]byte(content))
	must(g.t, form.Close())
	return g.do(http.MethodPost, "/feeds/import", &body, "Content-Type", form.FormDataContentType())
}

func TestAFormCannotNameAPrivateAddress(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Post("one"))})
	g := newRig(t, rigOptions{})
	form := url.Values{"url": {site.At("/feed")}}
	g.post("/add", form).is(http.StatusUnprocessableEntity, "private-address")
	g.post("/subscribe", form).is(http.StatusUnprocessableEntity, "private-address")
	g.get("/api/v1/feeds").is(http.StatusOK, "[]")

	g.upload(site.At("/feed")).is(http.StatusOK, "Added 1 subscription")
	eventually(t, "the poll", func() bool { return strings.Contains(g.get("/feeds").body, "private-address") })
	g.post("/feeds/"+url.QueryEscape(site.At("/feed"))+"/poll", nil).is(http.StatusSeeOther)
	if hits := site.Hits(); len(hits) > 0 {
		t.Errorf("the private site was asked for %s", hits[0].Path)
	}
}

func TestAddingSaysWhatWentWrong(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/": testweb.Page()})
	g := newRig(t, rigOptions{allowPrivate: true})
	g.post("/add", url.Values{"url": {"not an address"}}).is(http.StatusBadRequest, "must be a web address")
	g.post("/add", url.Values{"url": {strings.Replace(site.At("/"), "://", "://me:hunter2@", 1)}}).is(http.StatusBadRequest, "tiptoe add").lacks("hunter2")
	g.post("/add", url.Values{"url": {site.At("/")}}).is(http.StatusUnprocessableEntity, "not-a-feed", "sitemap")
}

func TestOPMLRoundTrip(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/a": testweb.Feed(testweb.Post("first")), "/b": testweb.Feed(testweb.Post("second"))})
	from, to := newRig(t, rigOptions{}), newRig(t, rigOptions{allowPrivate: true})
	from.subscribe(crawler.Subscription{URL: site.At("/a"), Name: "A & <B>", Color: "teal", Tags: []string{"x", "y z"}}, crawler.Subscription{URL: site.At("/b"), Hidden: new(true)})
	opml := from.get("/feeds.opml").is(http.StatusOK).body

	to.upload(opml[:len(opml)/2]).is(http.StatusBadRequest, "nothing was changed")
	to.post("/feeds/import", nil).is(http.StatusBadRequest, `"file"`)
	to.upload(opml).is(http.StatusOK, "Added 2 subscriptions")
	to.upload(opml).is(http.StatusOK, "Added 0 subscriptions")
	eventually(t, "the first polls", func() bool { return len(to.titles("/api/v1/items")) == 2 })
	if again := to.get("/feeds.opml").body; again != opml {
		t.Errorf("exported\n%s\nafter importing\n%s", again, opml)
	}
}

func TestManagingAFeed(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/feed": testweb.InTurn(testweb.Feed(testweb.Post("kettle")), testweb.Status(http.StatusNotFound), testweb.Feed(testweb.Post("teapot")))})
	g := newRig(t, rigOptions{})
	g.subscribe(crawler.Subscription{URL: site.At("/feed")})

	g.post("/feeds/1/poll", nil).is(http.StatusSeeOther)
	for _, path := range []string{"/feeds", "/feeds/1", "/f/1"} {
		g.get(path).is(http.StatusOK, "Failing", "HTTP 404")
	}
	g.post("/feeds/1/poll", nil).is(http.StatusSeeOther)
	g.get("/f/1").is(http.StatusOK, "Healthy", "teapot")

	g.post("/feeds/1", url.Values{"name": {"Tea"}, "tags": {"#hot #drinks, Hot, slow food"}, "color": {"teal"}, "full_text": {"true"}}).is(http.StatusSeeOther)
	g.get("/api/v1/feeds").is(http.StatusOK, `"name":"Tea","tags":["hot","drinks","slow food"],"color":"teal","hidden":false,"full_text":true`)

	g.post("/feeds/1/end", nil).is(http.StatusSeeOther)
	g.get("/").is(http.StatusOK).lacks("kettle")
	g.get("/f/1").is(http.StatusOK, "Not followed", "kettle")
	g.post("/feeds/1", url.Values{"follow": {"true"}, "hidden": {"true"}}).is(http.StatusSeeOther)
	g.get("/").is(http.StatusOK, "kettle")

	g.post("/feeds/1/end", url.Values{"purge": {"true"}}).is(http.StatusSeeOther)
	g.get("/api/v1/stats").is(http.StatusOK, `"feeds":0`, `"items":0`)
}

func TestSubscribingDoesNotWaitForFullText(t *testing.T) {
	release := make(chan struct{})
	site := testweb.New(t, testweb.Routes{
		"/feed": testweb.Feed(testweb.Item{Title: "One", Link: "/one"}),
		"/one": func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-release:
				testweb.HTML("", "<p>The whole story.</p>")(w, r)
			case <-r.Context().Done():
			}
		},
	})
	g := newRig(t, rigOptions{allowPrivate: true})
	g.post("/subscribe", url.Values{"url": {site.At("/feed")}, "full_text": {"true"}}).is(http.StatusSeeOther)
	close(release)
	eventually(t, "the full text", func() bool { return strings.Contains(g.get("/i/1").body, "The whole story.") })
}

func TestAListAndTheReaderKeepEachOthersEdits(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Post("kettle"))})
	list := filepath.Join(t.TempDir(), "feeds.txt")
	write := func(text string) { must(t, os.WriteFile(list, []byte(text), 0o600)) }
	write(site.At("/feed") + " Tea #hot #old\n")
	g := newRig(t, rigOptions{list: list})
	shows := func(path, part string) {
		t.Helper()
		eventually(t, part, func() bool { return strings.Contains(g.get(path).body, part) })
	}
	shows("/api/v1/items", "kettle")
	g.post("/feeds/1/end", nil).is(http.StatusConflict, "Delete its line")
	g.logIn("", "").call("subscription/edit", "ac=unsubscribe&s=feed/1").is(http.StatusConflict, "Delete its line")
	g.post("/feeds/1", url.Values{"name": {"Tea"}, "tags": {"hot"}}).is(http.StatusSeeOther)

	was := html.UnescapeString(regexp.MustCompile(`name="was" value="([^"]*)"`).FindStringSubmatch(g.get("/feeds/1").body)[1])
	write(site.At("/feed") + " Coffee #hot #old #new\n")
	shows("/api/v1/feeds", `"name":"Coffee","tags":["hot","new"]`)
	g.post("/feeds/1", url.Values{"was": {was}, "name": {"Tea"}, "tags": {`hot, "arts, local"`}}).is(http.StatusSeeOther)
	g.get("/api/v1/feeds").is(http.StatusOK, `"name":"Coffee","tags":["hot","new","arts, local"]`)
	g.get("/feeds/1").is(http.StatusOK, `hot, new, "arts, local"`).lacks(">Unsubscribe<")

	write("")
	shows("/feeds/1", ">Unsubscribe<")
	g.post("/feeds/1/end", nil).is(http.StatusSeeOther)
}

func TestAFeedOfAnEarlierListCanBeUnsubscribed(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed", ListEntry: storage.ListEntry{Listed: true, Owns: true}})
	g.store(storage.Feed{URL: "https://b.example/feed", ListEntry: storage.ListEntry{Listed: true, Owns: true}})
	g.get("/feeds/1").is(http.StatusOK, ">Unsubscribe<")
	g.post("/feeds/1/end", nil).is(http.StatusSeeOther)
	g.logIn("", "").call("subscription/edit", "ac=unsubscribe&s=feed/2").is(http.StatusOK)
	g.get("/api/v1/stats").is(http.StatusOK, `"subscribed":0`)
}

func TestImportingAgainKeepsRenames(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed", Name: "Mine", Tags: []string{"renamed"}})
	g.upload("https://a.example/feed Theirs[teal] #old\n").is(http.StatusOK, "Added 0")
	g.get("/api/v1/feeds").is(http.StatusOK, `"name":"Mine","tags":["renamed"],"color":"teal"`)
}

func TestPollNowSaysWhatHappened(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/robots.txt": testweb.Text("User-agent: *\nDisallow: /closed"), "/good": testweb.Feed(testweb.Post("1"))})
	g := newRig(t, rigOptions{allowPrivate: true})
	for i, want := range [][2]string{{"/good", `good" role="status">Polled just now`}, {"/missing", `bad" role="status">The poll failed`}, {"/closed", `warn" role="status">The feed was not requested`}} {
		g.store(storage.Feed{URL: site.At(want[0])})
		g.get(g.post(fmt.Sprintf("/feeds/%d/poll", i+1), nil).header.Get("Location")).is(http.StatusOK, want[1])
	}
}

func TestABadFormIsShownAgain(t *testing.T) {
	g := library(t, rigOptions{})
	g.post("/feeds/1", url.Values{"name": {"Typed"}, "color": {"bluish green"}}).is(http.StatusBadRequest, `value="Typed"`, `value="bluish green"`, "CSS colour")
	g.upload("<opml><body><outline").is(http.StatusBadRequest, `type="file"`, "nothing was changed")
	g.get("/crawl/why?url=ftp://me:hunter2@a.example/").is(http.StatusBadRequest, `value="ftp://a.example/"`, "http(s) address").lacks("hunter2")
	g.post("/add", url.Values{"url": {"not an address"}}).is(http.StatusBadRequest, `value="not an address"`)
}

func TestASlowSearchForFeedsKeepsWhatItFound(t *testing.T) {
	g := newRig(t, rigOptions{allowPrivate: true})
	never := func(_ http.ResponseWriter, r *http.Request) {
		if timeUp := g.timeUp.Swap(nil); timeUp != nil {
			close(*timeUp)
		}
		<-r.Context().Done()
	}
	site := testweb.New(t, testweb.Routes{
		"/":      testweb.HTML(`<link rel="alternate" type="application/rss+xml" href="/posts"><link rel="alternate" type="application/rss+xml" href="/slow">`, ""),
		"/posts": testweb.Body("text/xml", testweb.RSS("<title>Posts</title>", testweb.Post("1"))), "/slow": never,
	})
	g.timeUp.Store(new(make(chan struct{})))
	g.post("/add", url.Values{"url": {site.At("/")}}).is(http.StatusOK, "Posts", "cut short")
	g.timeUp.Store(new(make(chan struct{})))
	g.post("/add", url.Values{"url": {site.At("/slow")}}).is(http.StatusOK, "Subscribe all the same?")
	g.post("/subscribe", url.Values{"url": {site.At("/slow")}, "later": {"true"}}).is(http.StatusSeeOther)
	g.get("/api/v1/stats").is(http.StatusOK, `"subscribed":1`)
}

func TestASiteThatIsDownIsCalledSo(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/robots.txt": testweb.Status(http.StatusBadGateway)})
	g := newRig(t, rigOptions{allowPrivate: true})
	g.post("/add", url.Values{"url": {site.At("/")}}).is(http.StatusUnprocessableEntity, "seems to be down").lacks("robots-unreachable")
}
