package web

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

func TestMarksNeedNoScript(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed", Tags: []string{"x"}}, entries("Apple", "Pear")...)
	g.store(storage.Feed{URL: "https://b.example/feed", Hidden: true}, entries("Quiet")...)
	g.get("/i/1").is(http.StatusOK) // A prefetch must mark nothing.
	g.get("/unread").is(http.StatusOK, "Apple", "Pear", `data-unread="all">2<`, `name="upto" value="3"`).lacks("Quiet")

	for back, want := range map[string]string{"/t/x": "/t/x#item-1", "//other.example/": "/#item-1", `/\other.example`: "/#item-1", "https://other.example/": "/#item-1"} {
		if got := g.post("/i/1/mark", url.Values{"mark": {"read"}, "back": {back}}).is(http.StatusSeeOther).header.Get("Location"); got != want {
			t.Errorf("%s led to %s", back, got)
		}
	}
	g.post("/i/3/mark", url.Values{"mark": {"starred"}}).is(http.StatusSeeOther)
	g.post("/i/9/mark", url.Values{"mark": {"read"}}).is(http.StatusNotFound)
	g.post("/i/1/mark", url.Values{"mark": {"liked"}}).is(http.StatusBadRequest, `"mark"`)
	g.get("/t/x?unread").is(http.StatusOK, "Pear").lacks("Apple")
	g.get("/starred").is(http.StatusOK, "Quiet").lacks("Pear")

	g.store(storage.Feed{URL: "https://a.example/feed"}, entries("Late")...)
	g.post("/read", url.Values{"upto": {"3"}}).is(http.StatusSeeOther)
	if got := g.titles("/api/v1/items?unread&after=0"); !slices.Equal(got, []string{"Quiet", "Late"}) {
		t.Errorf("unread after marking all: %q", got)
	}
}

func TestTheNextPageKeepsItsPlace(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.example/feed"}, entries(numbered("Post", itemsPerPage+2)...)...)
	next := regexp.MustCompile(`rel="next" href="([^"]*)"`).FindStringSubmatch(g.get("/unread").body)
	for _, seq := range []string{"1", "2", "3"} {
		g.post("/i/"+seq+"/mark", url.Values{"mark": {"read"}})
	}
	g.store(storage.Feed{URL: "https://b.example/feed"}, entries("Late")...)
	g.get(strings.ReplaceAll(next[1], "&amp;", "&")).is(http.StatusOK, "Post 49", "Post 50", "1 new item").lacks("Post 48", "Late")
}

func TestTheSidebarListsTheFirstOfManyFeeds(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.storeFeeds(1000)
	g.edit("https://example.test/999", func(feed *storage.Feed) { feed.Status = storage.PollFailed })
	g.get("/").is(http.StatusOK, "Feed 00000", "Feed 00199", "and 800 more").lacks("Feed 00200")
	g.get("/crawl").is(http.StatusOK, "All 1,000", "host999.test", "host992.test").lacks("host991.test")
	g.get("/crawl/hosts?page=2").is(http.StatusOK, `rel="next"`, "host899.test", "host800.test").lacks("host900.test", "host799.test")
	g.get("/feeds").is(http.StatusOK, "Feed 00999", "1 in trouble")
	g.get("/feeds?page=10").is(http.StatusOK, "Feed 00899", "Feed 00998").lacks("Feed 00898", `rel="next"`)
	g.edit("https://example.test/500", func(feed *storage.Feed) { feed.Name = "Aardvark" })
	g.get("/").is(http.StatusOK, "Aardvark").lacks("Feed 00199")
}

// storeFeeds stores subscriptions with an item each, in an order that is not their names'.
func (g *rig) storeFeeds(count int) {
	must(g.t, g.DB.Update(func(tx *storage.Tx) error {
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
			id := tx.PutFeed(storage.Feed{
				URL: fmt.Sprint("https://example.test/", i), Title: fmt.Sprintf("Feed %05d", i), Tags: []string{fmt.Sprint("tag", i%40)},
				Subscribed: true, Format: "rss", Status: storage.PollOK, LastPoll: time.Now(), NextPoll: time.Now().Add(view.Day),
			})
			tx.PutHost(storage.Host{Name: fmt.Sprint("host", i, ".test"), Requests: int64(i), LastResponse: time.Now(), Latency: time.Second})
			item := entries(fmt.Sprint("Post ", i))
			item[0].Published = time.Unix(int64(1e9-i), 0)
			tx.Ingest(id, storage.Document{Entries: item, SeenAt: time.Now()})
		}
		return nil
	}))
}

// BenchmarkManyFeeds times pages over HTTP, with 10,000 subscriptions.
func BenchmarkManyFeeds(b *testing.B) {
	g := newRig(b, rigOptions{})
	g.storeFeeds(10_000)
	b.Run("after a commit", func(b *testing.B) {
		for b.Loop() {
			g.edit("https://example.test/1", func(feed *storage.Feed) { feed.LastPoll = time.Now() })
			g.get("/").is(http.StatusOK)
		}
	})
	for _, path := range []string{"/", "/unread", "/t/tag7", "/f/1", "/i/1", "/feeds", "/crawl"} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				g.get(path).is(http.StatusOK)
			}
		})
	}
}
