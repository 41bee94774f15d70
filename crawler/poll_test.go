package crawler

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const feedURL = "http://a.test/feed"

func rss(channel string, names ...string) http.HandlerFunc {
	var items []web.Item
	for _, name := range names {
		items = append(items, web.Post(name))
	}
	return web.Body("application/rss+xml", web.RSS(channel, items...))
}

func TestAFailureChangesNeitherItemsNorValidators(t *testing.T) {
	r := newRig(t)
	site, good := r.site("a", nil), web.Cached(`W/"1"`, rss("", "1"))
	for _, step := range []struct {
		reply http.HandlerFunc
		want  string
	}{
		{good, "ok 1"},
		{web.With("ETag", `"2"`, web.Page()), "failed not-a-feed 0"},
		{web.With("ETag", `"3"`, web.Body("text/xml", "<rss><channel><item><guid>2</guid></item>")), "failed malformed-feed 0"},
		{web.Status(500), "failed http-status 0"},
		{good, "not-modified 0"},
		{rss(""), "empty 0"},
		{rss(""), "empty 0"},
		{web.Status(410), "gone http-status 0"},
		{good, "gone http-status 0"},
	} {
		site.Set(web.Routes{"/feed": step.reply})
		wantEqual(t, "the poll", r.force(feedURL), step.want)
	}
	wantEqual(t, "items", r.items(), "1")
	r.add(AddOptions{}, feedURL)
	wantEqual(t, "once added again", r.force(), "not-modified 0")
}

func TestFeedsFallDue(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/feed": rss("", "1"), "/hinted": web.With("Cache-Control", "max-age=3600", rss("", "1")), "/ttl": rss("<ttl>600</ttl>", "1")})
	r.poll(PollOptions{}, feedURL, home+"hinted", home+"ttl")
	for _, step := range []struct {
		at   time.Duration
		want string
	}{{45 * time.Minute, ""}, {55 * time.Minute, "ok 0"}, {61 * time.Minute, "ok 0"}, {9 * time.Hour, "ok 0, ok 0"}} {
		r.skipped.Store(int64(step.at))
		wantEqual(t, fmt.Sprint("after ", step.at), r.poll(PollOptions{}), step.want)
	}
}

func TestABare304KeepsTheLastMaxAge(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/feed": web.Cached(`"1"`, web.With("Cache-Control", "max-age=36000", rss("", "1")))})
	r.force(feedURL)
	wantEqual(t, "a forced poll", r.force(), "not-modified 0")
	r.skipped.Store(int64(9 * time.Hour))
	wantEqual(t, "within max-age", r.poll(PollOptions{}), "")
}

func TestWhatAStrictPollRejectedComesWithALenientOne(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/feed": web.Cached(`"1"`, web.Feed(web.Item{GUID: "untitled", Description: "x"}))})
	r.config.Strict = true
	wantEqual(t, "the strict poll", r.force(feedURL), "ok 0")
	r.config.Strict = false
	wantEqual(t, "the lenient one", r.force(), "ok 1")
}

func TestA410BehindATemporaryRedirectRetiresNothing(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/feed": web.InTurn(rss("", "1"), web.Redirect(302, "/closed"), rss("", "2")), "/closed": web.Status(410)})
	wantEqual(t, "the polls", []string{r.force(feedURL), r.force(), r.force()}, []string{"ok 1", "failed http-status 0", "ok 1"})
}

func TestRefetchDropsTheValidators(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/feed": web.Cached(`"1"`, rss("", "1"))})
	r.force(feedURL)
	wantEqual(t, "the poll", r.poll(PollOptions{Refetch: true}), "ok 0")
}

func TestOnlyAPermanentRedirectToAFeedMovesIt(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/feed": web.Cached(`"1"`, rss("", "1")), "/new": web.Cached(`"1"`, rss("", "1")), "/parked": web.Page()})
	r.force(feedURL)
	for _, reply := range []http.HandlerFunc{web.Redirect(302, "/new"), web.Redirect(301, "/parked")} {
		site.Set(web.Routes{"/feed": reply})
		r.force()
		wantEqual(t, "subscribed", r.subscribed(), "a/feed")
	}
	site.Set(web.Routes{"/feed": web.Redirect(308, "/new")})
	wantEqual(t, "the poll", r.force(), "ok 0")
	wantEqual(t, "a poll of the old address", r.force(feedURL), "not-modified 0")
	wantEqual(t, "subscribed", r.subscribed(), "a/new")
}

func TestAVanishedFeedIsFoundAgainButNoStrangerIsAdopted(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/feed": rss("<title>Mine</title>", "1"), "/": web.Advertise("/other"), "/other": rss("<title>Other</title>", "9")})
	r.force(feedURL)
	site.Set(web.Routes{"/feed": web.Status(404)})
	for range 10 {
		wantEqual(t, "the poll", r.force(), "failed http-status 0")
	}
	wantEqual(t, "searches", len(site.Hits("/")), 1)
	site.Set(web.Routes{"/index.xml": rss("<title>Mine</title>", "2", "1")})
	wantEqual(t, "the poll", r.force(), "ok 1")
	wantEqual(t, "subscribed", r.subscribed(), "a/index.xml")
}

func TestAddKeepsWhatMayYetWork(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Advertise("/feed"), "/feed": rss("", "1"), "/down": web.Status(503)})
	r.site("barren", web.Routes{"/": web.Page()})
	for range 2 {
		r.add(AddOptions{}, home, home+"down", home+"missing", "http://barren.test/")
		wantEqual(t, "subscribed", r.subscribed(), "a/down a/feed")
	}
	wantEqual(t, "requests for the site", len(site.Hits("/")), 1)
	r.add(AddOptions{Sync: true, NoFetch: true}, home)
	wantEqual(t, "after a sync", r.subscribed(), "a/feed")
}

func TestASiteAndItsFeedInOneListAreOneSubscription(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Advertise("/feed"), "/feed": rss("", "1")})
	r.add(AddOptions{Subscriptions: []Subscription{{URL: home, Tags: []string{"x"}}, {URL: feedURL, Name: "Mine"}}})
	feed, _ := r.db.Feed(home)
	wantEqual(t, "the feed", fmt.Sprint(r.subscribed(), feed.Tags, feed.Name, feed.Items), "a/feed[x]Mine1")
}

func TestCommentsDoNotStandInForAFeedThatIsDown(t *testing.T) {
	r := newRig(t)
	const declared = `<link rel=alternate type=application/rss+xml href=/main><link rel=alternate type=application/rss+xml href=/comments/feed/>`
	site := r.site("a", web.Routes{"/": web.HTML(declared, ""), "/main": web.Status(503), "/comments/feed/": rss("", "comment")})
	r.add(AddOptions{}, home)
	site.Set(web.Routes{"/main": rss("", "post")})
	r.force()
	wantEqual(t, "items", r.items(), "post")
}

func TestRemove(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/1": rss("", "kept"), "/2": rss("", "purged")})
	r.add(AddOptions{}, home+"1", home+"2")
	r.with(func(c *Crawler) error {
		wantEqual(t, "an unknown feed", errors.Is(c.Remove(t.Context(), []string{home + "3", home + "1"}, false), storage.ErrNotFound), true)
		return c.Remove(t.Context(), []string{home + "2"}, true)
	})
	wantEqual(t, "what is left", r.subscribed()+r.items(), "kept")
}

func TestIgnoreRobotsCoversOneAddress(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/robots.txt": web.Text("User-agent: *\nDisallow: /"), "/feed": rss("", "1"), "/away": web.Redirect(302, "/else")})
	r.add(AddOptions{NoFetch: true, Subscriptions: []Subscription{{URL: feedURL, IgnoreRobots: true}, {URL: home + "away", IgnoreRobots: true}}}, home+"plain")
	wantEqual(t, "the poll", r.force(), "failed robots-disallow 0, failed robots-disallow 0, ok 1")
	wantEqual(t, "requests", len(site.Paths()), 2)
}

func TestAnUntrustedAddressMayNotBePrivate(t *testing.T) {
	r := newRig(t)
	r.config.AllowPrivate = false
	site := r.site("a", web.Routes{"/feed": rss("", "1")})
	r.add(AddOptions{NoFetch: true, Subscriptions: []Subscription{{URL: feedURL, Untrusted: true}}})
	wantEqual(t, "the poll", r.force(), "failed private-address 0")
	wantEqual(t, "requests", len(site.Hits()), 0)
	wantEqual(t, "once the user names it", r.force(feedURL), "ok 1")
	r.add(AddOptions{NoFetch: true, Subscriptions: []Subscription{{URL: "http://a.test:81/feed", Untrusted: true}}})
	wantEqual(t, "beside another port of its host", r.force(), "failed private-address 0, ok 0")
	wantEqual(t, "requests, with robots.txt", len(site.Hits()), 3)
}

func TestAFeedIsNeverInFlightTwice(t *testing.T) {
	r := newRig(t)
	arrived, release := make(chan struct{}), make(chan struct{})
	r.site("a", web.Routes{"/feed": func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-release
		rss("", "1")(w, r)
	}})
	r.with(func(c *Crawler) error {
		first := make(chan error)
		go func() {
			_, err := c.Poll(t.Context(), PollOptions{Only: []Subscription{{URL: feedURL}}})
			first <- err
		}()
		<-arrived
		_, err := c.Poll(t.Context(), PollOptions{Force: true, OnFeed: func(second PollResult) { wantEqual(t, "the second poll", brief(second), "deferred 0") }})
		close(release)
		return errors.Join(err, <-first)
	})
}

func TestDiscover(t *testing.T) {
	r := newRig(t)
	r.site("self", web.Routes{"/": rss("")})
	r.site("header", web.Routes{"/": web.With("Link", `</f>; rel="alternate"; type="application/atom+xml"`, web.Page("/rss.xml", "/same.rss")), "/f": rss(""), "/rss.xml": rss(""), "/same.rss": web.Redirect(301, "/f")})
	r.site("quiet", web.Routes{"/": web.Page(), "/atom.xml": rss("")})
	r.site("stale", web.Routes{"/": web.Advertise("/old"), "/old": web.Status(500), "/feed": web.Status(500), "/rss.xml": rss("")})
	r.site("closed", web.Routes{"/": web.Status(403), "/feed": rss("")})
	r.site("rootless", web.Routes{"/": web.Body("text/html", "<title>Hi</title>"), "/feed": rss("")})
	failing := r.site("failing", web.Routes{"/": web.Page(), "*": web.Status(500)})
	found := map[string]string{}
	r.with(func(c *Crawler) error {
		var sites []string
		for host := range r.config.ConnectTo {
			sites = append(sites, "http://"+host)
		}
		return c.Discover(t.Context(), DiscoverOptions{Sites: sites, OnSite: func(d Discovery) {
			found[d.Site] = string(d.Reason)
			for _, feed := range d.Feeds {
				found[d.Site] += fmt.Sprintf("%s by %s;", strings.TrimPrefix(feed.URL, d.Site), feed.Via)
			}
		}})
	})
	wantEqual(t, "found", found, map[string]string{
		"http://self.test/": " by self;", "http://header.test/": "f by link;rss.xml by anchor;", "http://quiet.test/": "atom.xml by guess;", "http://failing.test/": "http-status",
		"http://stale.test/": "rss.xml by guess;", "http://closed.test/": "feed by guess;", "http://rootless.test/": "feed by guess;",
	})
	wantEqual(t, "guesses at a failing server", failing.Paths(), []string{"/", "/feed", "/feed", "/feed", "/rss", "/rss", "/rss"})
}

func TestASiteIsFollowedByItsSitemap(t *testing.T) {
	r := newRig(t)
	var listing strings.Builder
	for i := range 12 {
		fmt.Fprintf(&listing, "<url><loc>%sp%02d</loc><lastmod>2026-01-%02d</lastmod></url>", home, i, i+1)
	}
	sitemap := func(more ...string) web.Routes {
		return web.Routes{"/sitemap.xml": web.Body("text/xml", strings.Replace(urlset(append(more, home)...), "<urlset>", "<urlset>"+listing.String(), 1))}
	}
	routes := sitemap()
	routes["/"], routes["/new"], routes["/down"] = web.Page(), web.Page(), web.Status(503)
	for i := range 12 {
		routes[fmt.Sprintf("/p%02d", i)] = web.Page()
	}
	site := r.site("a", routes)
	r.add(AddOptions{}, home)
	wantEqual(t, "the ten newest", r.items(), "a/p02 a/p03 a/p04 a/p05 a/p06 a/p07 a/p08 a/p09 a/p10 a/p11")

	site.Set(sitemap(home+"new", home+"down", home+"missing", home+"late"))
	wantEqual(t, "the next poll", r.force(), "ok 1")
	site.Set(web.Routes{"/late": web.Page()})
	wantEqual(t, "once a listed page has come", r.force(), "ok 1")
	wantEqual(t, "while a new page fails", r.force(), "failed http-status 0")
	site.Set(web.Routes{"/down": web.Page()})
	wantEqual(t, "once it works", r.force(), "ok 1")
	wantEqual(t, "the last", r.force(), "ok 0")
	wantEqual(t, "requests for old and missing pages", len(site.Hits("/p00", "/p11", "/missing")), 3)
}

func TestBackfill(t *testing.T) {
	r := newRig(t)
	older := func(rel, href string) string { return `<atom:link rel="` + rel + `" href="` + href + `"/>` }
	const wordpress = "<generator>https://wordpress.org/?v=6.5</generator>"
	stale := web.Post("a2")
	stale.Title = "An early draft"
	site := r.site("a", web.Routes{
		"/archived": rss(older("next", "/more")+older("prev-archive", "/2025"), "a2"), "/more": rss(older("next", "/archived"), "a0"), "/2025": web.Feed(stale, web.Post("a1")),
		"/wp": rss(wordpress, "w3"), "/wp?paged=2": rss(wordpress, "w2"), "/wp?paged=3": rss(wordpress, "w1"),
		"/deaf/feed/": rss("", "d1"), "/deaf/feed/?paged=2": rss("", "d1"),
	})
	r.add(AddOptions{Backfill: true}, home+"archived", home+"wp", home+"deaf/feed/")
	wantEqual(t, "items", r.items(), "a0 a1 a2 d1 w1 w2 w3")
	wantEqual(t, "requests", len(site.Paths()), 9)
	items, _ := r.db.ItemsAt(stale.Link)
	wantEqual(t, "the title that an archive has an older form of", items[0].Title, "Post a2")
}

func TestFullTextFollowsTheHeadlinesAndSurvivesAnInterruption(t *testing.T) {
	r := newRig(t)
	ctx, interrupt := context.WithCancel(t.Context())
	story := web.Item{GUID: "s", Link: home + "story", Description: "Short"}
	article := web.HTML("", "<nav>Menu</nav><article>"+strings.Repeat("<p>Pear trees are pruned in late winter, while the buds are shut.</p>", 12)+"</article>")
	site := r.site("a", web.Routes{"/1": web.Feed(story), "/2": web.Feed(story), "/story": web.InTurn(func(_ http.ResponseWriter, request *http.Request) {
		wantEqual(t, "items before any article", r.items(), "s")
		interrupt()
		<-request.Context().Done()
	}, article)})
	r.with(func(c *Crawler) error {
		_, err := c.Poll(ctx, PollOptions{Only: []Subscription{{URL: home + "1"}}, FullText: true})
		wantEqual(t, "interrupted", errors.Is(err, context.Canceled), true)
		return nil
	})
	r.poll(PollOptions{})
	r.poll(PollOptions{FullText: true}, home+"2")

	items, _ := r.db.ItemsAt(story.Link)
	wantEqual(t, "items and requests", []int{len(items), len(site.Hits("/story"))}, []int{2, 2})
	for _, item := range items {
		if text := item.Article.Text; item.Summary != "Short" || !strings.Contains(text, "shut.\n\nPear") || strings.Contains(text, "Menu") {
			t.Errorf("item %+v", item)
		}
	}
}
