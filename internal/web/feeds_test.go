package web

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/url"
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

	g.edit(site.At("/feed"), func(feed *storage.Feed) { feed.ListEntry.Listed = true })
	g.post("/feeds/1/end", nil).is(http.StatusConflict, "Delete its line")
	g.edit(site.At("/feed"), func(feed *storage.Feed) { feed.ListEntry.Listed = false })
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
