package crawler

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func cards(class, folder string, numbers ...int) string {
	markup := "<ul>"
	for _, n := range numbers {
		markup += fmt.Sprintf(`<li class="%s"><h2><a href="/%s/%d">The council meets for time %[3]d</a></h2><time>%[3]d July 2026</time></li>`, class, folder, n)
	}
	return markup + "</ul>"
}

func mainPage(title, markup string) http.HandlerFunc {
	return web.HTML("<title>"+title+"</title>", `<nav><a href="/about">About the town and its people</a></nav><main>`+markup+"</main>")
}

func (r *rig) follow(url string, mode storage.FollowMode, selector string) {
	r.t.Helper()
	r.add(AddOptions{Subscriptions: []Subscription{{URL: url, Follow: storage.Follow{Mode: mode, Select: selector}}}})
}

func TestAListPageIsFollowed(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/news/": web.Cached(`"1"`, mainPage("News", cards("card", "news", 3, 2, 1)))})
	r.add(AddOptions{}, "http://a.test/news/")
	wantEqual(t, "items", r.items(), "a/news/1 a/news/2 a/news/3")
	wantEqual(t, "requests for the page", len(site.Hits("/news/")), 1)
	wantEqual(t, "the same page", r.force(), "not-modified 0")

	jobs := cards("job", "jobs", 9, 8, 7, 6, 5, 4, 3, 2, 1)
	for _, step := range []struct {
		what   string
		answer http.HandlerFunc
		want   string
	}{
		{"a larger list beside it", mainPage("News", jobs+cards("card", "news", 4, 3, 2)), "ok 1"},
		{"only the other list", mainPage("News", jobs), "failed not-a-feed 0"},
		{"no list", mainPage("News", "<p>We have a new look.</p>"), "failed not-a-feed 0"},
		{"the home page, with cards like its own", web.Redirect(http.StatusMovedPermanently, "/"), "failed not-a-feed 0"},
		{"its entries in a new look", mainPage("News", cards("story", "news", 5, 4, 3)), "ok 1"},
		{"noindex", web.With("X-Robots-Tag", "noindex", mainPage("News", cards("story", "news", 6))), "ok 1"},
	} {
		site.Set(web.Routes{"/news/": step.answer, "/": mainPage("Home", cards("card", "home", 3, 2, 1))})
		wantEqual(t, step.what, r.force(), step.want)
	}
	wantEqual(t, "items", r.items(), "a/news/1 a/news/2 a/news/3 a/news/4 a/news/5 a/news/6")
}

func TestADeadFeedDoesNotBecomeAList(t *testing.T) {
	r := newRig(t)
	list := mainPage("Home", cards("card", "news", 3, 2, 1))
	r.site("a", web.Routes{"/": list, "/imported": list, "/gone": web.Redirect(http.StatusMovedPermanently, "/")})
	r.add(AddOptions{NoFetch: true, Subscriptions: []Subscription{{URL: "http://a.test/imported", Imported: true}, {URL: "http://a.test/gone"}}})
	wantEqual(t, "poll", r.force(), "failed not-a-feed 0, failed not-a-feed 0")
	wantEqual(t, "items", r.items(), "")
}

func TestAListIsBackfilledWithFullText(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{
		"/news/":        mainPage("News", cards("card", "news", 6, 5)+`<a href="?page=2">Older</a>`),
		"/news/?page=2": mainPage("News", cards("card", "news", 4, 3)+`<a href="/news/">Newer</a><a href="?page=3">Older</a>`),
		"/news/?page=3": mainPage("News", cards("card", "news", 2)+`<a href="?page=4">Older</a>`),
		"/news/?page=4": mainPage("News", cards("card", "news", 2)+`<a href="?page=5">Older</a>`),
		"*":             mainPage("Story", "<p>All that was said at the meeting.</p>"),
	})
	r.add(AddOptions{Backfill: true, Subscriptions: []Subscription{{URL: "http://a.test/news/", FullText: true, Follow: storage.Follow{Mode: storage.FollowList, Select: "li"}}}})
	wantEqual(t, "items", r.items(), "a/news/2 a/news/3 a/news/4 a/news/5 a/news/6")
	for item, err := range r.db.Items(t.Context(), storage.ItemQuery{}) {
		if err != nil || !strings.Contains(item.Article.Text, "All that was said") {
			t.Errorf("%s has the text %q: %v", item.Link, item.Article.Text, err)
		}
	}
}

func TestASelectorWithFullTextNamesEntriesOrArticles(t *testing.T) {
	const declared = `<link rel="alternate" type="application/rss+xml" href="/feed">`
	for _, c := range []struct{ head, selector, want string }{
		{"", "li.card", "list li.card "},
		{"", "div.text", "list main ul > li.card div.text"},
		{declared, "li.card", "list li.card "},
		{declared, "li", "rss  li"},
	} {
		t.Run(c.want, func(t *testing.T) {
			r := newRig(t)
			r.site("a", web.Routes{
				"/news/":   web.HTML(c.head, "<main>"+cards("card", "story", 3, 2, 1)+"</main>"),
				"/story/3": mainPage("Story", `<div class="text"><ul><li>All that was said.</li></ul></div>`),
				"/feed":    map[bool]http.HandlerFunc{true: web.Feed(), false: http.NotFound}[c.head != ""],
			})
			r.add(AddOptions{Subscriptions: []Subscription{{URL: "http://a.test/news/", FullText: true, Article: &storage.Selection{Select: c.selector}}}})
			feed, err := r.db.Feed("http://a.test/news/")
			if got := feed.Format + " " + feed.Follow.Select + " " + feed.Article.Select; err != nil || got != c.want {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestAListBurstIsCaughtUp(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/news/": mainPage("News", cards("card", "news", 3, 2, 1))})
	r.add(AddOptions{}, "http://a.test/news/")
	site.Set(web.Routes{
		"/news/":        mainPage("News", cards("card", "news", 8, 7, 6)+`<a href="?page=2">Older</a>`),
		"/news/?page=2": mainPage("News", cards("card", "news", 5, 4, 3)+`<a href="?page=3">Older</a>`),
	})
	wantEqual(t, "poll", r.force(), "ok 5")
	wantEqual(t, "requests past the known entries", len(site.Hits("/news/?page=3")), 0)
}

func TestAListsGapOutlastsA304(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/news/": mainPage("News", cards("card", "news", 3, 2, 1))})
	r.add(AddOptions{}, "http://a.test/news/")
	site.Set(web.Routes{
		"/news/":        web.Cached(`"2"`, mainPage("News", cards("card", "news", 8, 7, 6)+`<a href="?page=2">Older</a>`)),
		"/news/?page=2": web.Status(http.StatusServiceUnavailable),
	})
	wantEqual(t, "while the older page is down", r.force(), "ok 3")
	site.Set(web.Routes{"/news/?page=2": mainPage("News", cards("card", "news", 5, 4, 3))})
	wantEqual(t, "once it works", r.force(), "ok 2")
}

func TestAnotherSelectorReadsNoHistory(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{
		"/news/":        mainPage("News", cards("card", "news", 9, 8)+cards("job", "jobs", 7, 6)+`<a href="?page=2">Older</a>`),
		"/news/?page=2": mainPage("News", cards("job", "jobs", 5, 4)),
	})
	r.follow("http://a.test/news/", storage.FollowList, ".card")
	r.follow("http://a.test/news/", storage.FollowList, ".job")
	wantEqual(t, "items", r.items(), "a/jobs/6 a/jobs/7 a/news/8 a/news/9")
	wantEqual(t, "requests for the older page", len(site.Hits("/news/?page=2")), 0)
}

func TestAListInANewLookIsKnownAfterPruning(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/news/": mainPage("News", cards("card", "news", 3, 2, 1))})
	r.add(AddOptions{}, "http://a.test/news/")
	_, err := r.db.Prune(t.Context(), time.Now().Add(time.Hour))
	wantEqual(t, "the error", err, nil)
	site.Set(web.Routes{"/news/": mainPage("News", cards("story", "news", 4, 3, 2))})
	wantEqual(t, "the poll", r.force(), "ok 1")
}

func TestAPageMayLeadToAHostOfItsOwn(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/news": web.Redirect(http.StatusFound, "http://news.a.test/"), "/status": web.Redirect(http.StatusFound, "http://b.test/")})
	r.site("news.a", web.Routes{"/": mainPage("News", cards("card", "story", 3, 2, 1))})
	r.site("b", web.Routes{"/": mainPage("Status", "<p>All is well.</p>")})
	r.add(AddOptions{}, "http://a.test/news")
	r.follow("http://a.test/status", storage.FollowWatch, "")
	wantEqual(t, "items", r.items(), "news.a/story/1 news.a/story/2 news.a/story/3")
	wantEqual(t, "the poll", r.force(), "ok 0, ok 0")
}

func TestASitemapDoesNotStandInForOnePageOfAFolder(t *testing.T) {
	for page, want := range map[string]string{"/news.html": "list", "/?section=news": "list", "/index.php?id=7": "list", "/index.html": "sitemap"} {
		t.Run(page, func(t *testing.T) {
			r := newRig(t)
			r.site("a", web.Routes{page: mainPage("News", cards("card", "news", 3, 2, 1)), "/sitemap.xml": sitemapOf(home + "jobs"), "/jobs": web.Page()})
			r.add(AddOptions{}, "http://a.test"+page)
			wantEqual(t, "the format", r.feed("http://a.test"+page).Format, want)
		})
	}
}

func TestAPageIsFollowedBesideItsFeed(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{
		"/":     web.HTML(`<link rel="alternate" type="application/rss+xml" href="/feed">`, cards("card", "news", 1)),
		"/feed": web.Feed(web.Post("one")),
	})
	r.add(AddOptions{}, "http://a.test/")
	r.follow("http://a.test/", storage.FollowList, ".card")
	r.follow("http://a.test/feed", storage.FollowWatch, "")
	wantEqual(t, "subscriptions", r.subscribed(), "a/ a/feed")
	wantEqual(t, "items", r.items(), "a/news/1 one")
	wantEqual(t, "poll", r.force(), "ok 0, ok 0")
}

func TestAWatchedPageReportsEachChange(t *testing.T) {
	r := newRig(t)
	prose := "<p>" + strings.Repeat("Our pears are picked by hand and sold by the crate. ", 12) + "</p>"
	clock := 0
	prices := func(price string) http.HandlerFunc {
		clock++
		return web.HTML("<title>Prices</title>", fmt.Sprintf(`<header>It is %d</header><main><h1>Prices</h1>%s<p>A crate costs %s.</p></main><aside>Advert %[1]d</aside>`, clock, prose, price))
	}
	site := r.site("a", web.Routes{"/prices": prices("40")})
	r.follow("http://a.test/prices", storage.FollowWatch, "")
	for i, step := range []struct {
		answer http.HandlerFunc
		want   string
	}{
		{prices("40"), "ok 0"},
		{prices("55"), "ok 1"},
		{web.Status(http.StatusForbidden), "failed http-status 0"},
		{mainPage("Down for maintenance", "<p>We will return.</p>"), "failed soft-404 0"},
		{mainPage("Prices", "<h1>Oops</h1><p>Something went wrong.</p>"), "failed soft-404 0"},
		{mainPage("Sorry", "<p>We could not connect to the database.</p>"), "failed soft-404 0"},
		{mainPage("Prices", ""), "failed not-a-feed 0"},
		{prices("55"), "ok 0"},
		{prices("40"), "ok 1"},
		{prices("55"), "ok 1"},
		{prices("40"), "ok 1"},
	} {
		site.Set(web.Routes{"/prices": step.answer})
		wantEqual(t, fmt.Sprint("poll ", i+1), r.force(), step.want)
	}
	item, err := r.db.Item(4)
	if err != nil || item.Title != "Prices: “55” is now “40”" || !strings.Contains(item.Content, "costs <del>55</del><ins>40</ins>.") {
		t.Errorf("the last item is %+v: %v", item, err)
	}
}

func TestWhatCountsAsAWatchedPagesText(t *testing.T) {
	r := newRig(t)
	prose := "<p>" + strings.Repeat("Our pears are picked by hand and sold by the crate. ", 12) + "</p>"
	for i, c := range []struct{ markup, before, after, want string }{
		{`<main><h1>Pears</h1>` + prose + `<form><p class="price">%s</p><button>Buy</button></form></main>`, "£4", "£5", "ok 1"},
		{`<div id="header">It is %s</div><div><h1>Pears</h1><p>A crate: 4</p></div><div id="footer">Made at %[1]s</div>`, "9:00", "9:05", "ok 0"},
		{`<main>%s</main>`, "<p>Planned maintenance:</p>" + prose, "<p>No maintenance is planned.</p>", "ok 1"},
	} {
		host := fmt.Sprint("shop", i)
		site := r.site(host, web.Routes{"/": web.HTML("<title>Pears</title>", fmt.Sprintf(c.markup, c.before))})
		r.follow("http://"+host+".test/", storage.FollowWatch, "")
		site.Set(web.Routes{"/": web.HTML("<title>Pears</title>", fmt.Sprintf(c.markup, c.after))})
		wantEqual(t, c.after, r.force("http://"+host+".test/"), c.want)
	}
}

func TestAWatchedSelection(t *testing.T) {
	r := newRig(t)
	status := func(state, other string) web.Routes {
		return web.Routes{"/": mainPage("Status", `<h1>Status</h1><p id="state">`+state+`</p><p id="other">`+other+`</p>`)}
	}
	site := r.site("a", status("All is well with each of our many services today", "1"))
	r.follow("http://a.test/", storage.FollowWatch, "#state")
	var results []string
	for _, routes := range []web.Routes{status("All is well with each of our many services today", "2"), status("Error", "2"), status("", "2"), {"/": mainPage("Status", "<p>Moved</p>")}, status("", "3")} {
		site.Set(routes)
		results = append(results, r.force())
	}
	r.follow("http://a.test/", storage.FollowWatch, "#other")
	if want := []string{"ok 0", "ok 1", "ok 1", "failed not-a-feed 0", "ok 0", "ok 0"}; !slices.Equal(append(results, r.force()), want) {
		t.Errorf("got %q, want %q", results, want)
	}
	wantEqual(t, "items, of which a new selector makes none", len(strings.Fields(r.items())), 2)
}
