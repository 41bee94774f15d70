package crawler

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestFindingFeedsLeavesACrawlAsItWas(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page()})
	r.crawl(CrawlOptions{Every: new(time.Hour)}, home)
	site.Set(web.Routes{"/": web.Redirect(http.StatusFound, "/wait"), "/wait": botCheck(200)})
	r.crawl(CrawlOptions{Refresh: true, Seeds: []storage.Seed{{URL: home, FindFeeds: true}}})
	wantEqual(t, "pages", r.pages(), "a/")
	wantEqual(t, "the seed finds feeds", listed(r, r.db.Seeds(t.Context()), func(s storage.Seed) string { return fmt.Sprint(s.FindFeeds) }), "false")
}

func TestFindingFeedsReachesTheMainOne(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{
		"/": web.HTML(`<meta http-equiv=refresh content="0;url=/blog/">`, ""), "/f": web.Feed(web.Item{GUID: "1"}),
		"/blog/":   web.HTML(`<link rel=alternate type=application/rss+xml href=/tag/x/f><link rel=alternate type=application/rss+xml href=/f>`, ""),
		"/tag/x/f": web.Feed(),
	})
	r.site("b", web.Routes{"/post": web.HTML("", "<a href=/>Links</a>"), "/": web.HTML(`<link rel=alternate type=application/rss+xml href=/f>`, ""), "/f": web.Feed()})
	r.crawl(CrawlOptions{Seeds: []storage.Seed{{URL: home, FindFeeds: true}, {URL: "http://b.test/post", FindFeeds: true}}})
	r.wantWhy(home+"f", "feed")
	r.wantWhy("http://b.test/f", "feed")
}
