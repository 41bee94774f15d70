package crawler

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// posts returns the items with these numbers, which are a week apart.
func posts(numbers ...int) (items []web.Item) {
	for _, n := range numbers {
		item := web.Post(strconv.Itoa(n))
		item.Date = time.Date(2020, 1, 7*n, 9, 0, 0, 0, time.UTC).Format(time.RFC1123)
		items = append(items, item)
	}
	return items
}

func titled(title string, items []web.Item) http.HandlerFunc {
	return web.Body("application/rss+xml", web.RSS("<title>"+title+"</title>", items...))
}

// pagedFeed serves the posts up to newest, three to a page.
func pagedFeed(newest int) web.Routes {
	routes, path := web.Routes{}, "/feed"
	for n, page := newest, 2; n > 0; n, page = n-3, page+1 {
		next := fmt.Sprint("/page", page)
		routes[path] = web.Body("text/xml", web.RSS(`<atom:link rel="next" href="`+next+`"/>`, posts(n, n-1, n-2)[:min(n, 3)]...))
		path = next
	}
	return routes
}

func (r *rig) feed(url string) storage.Feed {
	r.t.Helper()
	feed, err := r.db.Feed(url)
	if err != nil {
		r.t.Fatalf("%s: %v", url, err)
	}
	return feed
}

func (r *rig) wantDetail(url, part string) {
	r.t.Helper()
	if detail := r.feed(url).Detail; !strings.Contains(detail, part) || part == "" && detail != "" {
		r.t.Errorf("the detail of %s is %q, want %q in it", url, detail, part)
	}
}

func TestABurstIsReadBackToTheKnownItems(t *testing.T) {
	r := newRig(t)
	site := r.site("a", pagedFeed(9))
	r.force(feedURL)
	site.Set(pagedFeed(14))
	wantEqual(t, "the poll", r.force(), "ok 5")
	wantEqual(t, "items", r.items(), "10 11 12 13 14 7 8 9")
	site.Set(pagedFeed(15))
	wantEqual(t, "an ordinary poll", r.force(), "ok 1")
	wantEqual(t, "requests for older pages", []int{len(site.Hits("/page2")), len(site.Hits("/page3"))}, []int{1, 0})
}

func TestAPostThatIsPinnedOnEveryPageHidesNoGap(t *testing.T) {
	r := newRig(t)
	for host, dated := range map[string]bool{"a": true, "b": false} {
		page := func(next string, numbers ...int) http.HandlerFunc {
			items := posts(numbers...)
			for i := range items {
				if !dated {
					items[i].Date = ""
				}
			}
			return web.Body("text/xml", web.RSS(`<atom:link rel="next" href="`+next+`"/>`, items...))
		}
		site, address := r.site(host, web.Routes{"/feed": page("/2", 1, 3, 2)}), strings.Replace(feedURL, "//a", "//"+host, 1)
		r.force(address)
		site.Set(web.Routes{"/feed": page("/2", 1, 8, 7), "/2": page("/3", 1, 6, 5), "/3": page("/4", 1, 4, 3)})
		wantEqual(t, "the poll", r.force(address), "ok 5")
	}
}

func TestAGapIsClosedOnceItsPageWorksAgain(t *testing.T) {
	r := newRig(t)
	site := r.site("a", pagedFeed(3))
	r.force(feedURL)
	site.Set(pagedFeed(11))
	site.Set(web.Routes{"/page3": web.Status(503)})
	wantEqual(t, "the poll", r.force(), "ok 6")
	r.wantDetail(feedURL, "may have been missed")
	site.Set(pagedFeed(11))
	wantEqual(t, "the next", r.force(), "ok 2")
	wantEqual(t, "and the one after", r.force(), "ok 0")
	r.wantDetail(feedURL, "")
}

func TestAnEmptyDocumentDoesNotEraseAGap(t *testing.T) {
	r := newRig(t)
	site := r.site("a", pagedFeed(3))
	r.force(feedURL)
	site.Set(pagedFeed(11))
	site.Set(web.Routes{"/page3": web.Status(503)})
	wantEqual(t, "the poll", r.force(), "ok 6")
	site.Set(web.Routes{filters.RequestTarget(feedURL): web.Feed()})
	wantEqual(t, "while the feed is empty", r.force(), "empty 0")
	site.Set(pagedFeed(11))
	wantEqual(t, "once it is back", r.force(), "ok 2")
}

func TestAGapWithNoOlderPagesIsReported(t *testing.T) {
	r := newRig(t)
	site := r.site("a", nil)
	for _, step := range []struct {
		numbers []int
		detail  string
		wait    time.Duration
	}{
		{[]int{5, 4, 3}, "", 24 * time.Hour},
		{[]int{6, 5, 4, 1}, "", 24 * time.Hour}, // A post that was backdated.
		{[]int{20, 19, 18}, "may have been missed", time.Hour},
		{[]int{4, 30, 29, 28}, "may have been missed", time.Hour},    // An old post is pinned.
		{[]int{4, 5, 40, 39, 38}, "may have been missed", time.Hour}, // Two are.
		{[]int{50, 40, 49, 48}, "may have been missed", time.Hour},   // An old post was edited during the burst.
	} {
		site.Set(web.Routes{"/feed": titled("", posts(step.numbers...))})
		r.force(feedURL)
		r.wantDetail(feedURL, step.detail)
		feed := r.feed(feedURL)
		wantEqual(t, "the wait", feed.NextPoll.Sub(feed.LastPoll).Round(time.Minute), step.wait)
	}
}

func TestACrawlOfAFeedHidesNoGap(t *testing.T) {
	r := newRig(t)
	site := r.site("a", pagedFeed(3))
	r.force(feedURL)
	site.Set(pagedFeed(8))
	r.crawl(CrawlOptions{}, feedURL)
	r.force(feedURL)
	wantEqual(t, "items", r.items(), "1 2 3 4 5 6 7 8")
}

func TestACrawlOfAFeedWithAPinnedPostHidesNoGap(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/feed": titled("", posts(3, 2, 1))})
	r.force(feedURL)
	site.Set(web.Routes{"/feed": web.Body("text/xml", web.RSS(`<atom:link rel="next" href="/more"/>`, posts(1, 6, 5)...)), "/more": titled("", posts(4, 3))})
	r.crawl(CrawlOptions{}, feedURL)
	r.force(feedURL)
	wantEqual(t, "items", r.items(), "1 2 3 4 5 6")
}
