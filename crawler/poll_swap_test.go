package crawler

import (
	"net/http"
	"strings"
	"testing"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func TestOnlyTheSameFeedIsAdopted(t *testing.T) {
	for name, c := range map[string]struct {
		found   http.HandlerFunc
		adopted bool
	}{
		"the same":                  {titled("Orchard: Pears", posts(9, 6, 4, 2)), true},
		"renamed":                   {titled("Perry", posts(9, 6, 4, 2)), true},
		"with a longer list":        {titled("Orchard: Pears", posts(6, 4, 2, 1)), true},
		"the site's":                {titled("Orchard", posts(7, 6, 4, 2)), false},
		"wider, with the title":     {titled("Orchard: Pears", posts(6, 5, 4, 3, 2)), false},
		"narrower, with the title":  {titled("Orchard: Pears", posts(4, 2)), false},
		"only the title":            {titled("Orchard: Pears", posts(9, 8)), false},
		"another, sharing one item": {titled("Cider", posts(7, 6)), false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			site := r.site("a", web.Routes{"/feed": titled("Orchard: Pears", posts(6, 4, 2)), "/": web.Advertise("/found"), "/found": c.found})
			r.force(feedURL)
			site.Set(web.Routes{"/feed": web.Page()})
			for range 3 {
				r.force()
			}
			wantEqual(t, "adopted", r.subscribed() == "a/found", c.adopted)
			if !c.adopted {
				r.wantDetail(feedURL, "/found, which may be another feed")
			}
		})
	}
}

func TestAnAdoptionIsToldAndCanBeUndone(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/feed": rss("", "1"), "/": web.Advertise("/found"), "/found": rss("", "1")})
	r.force(feedURL)
	site.Set(web.Routes{"/feed": web.Status(404)})
	for range 4 {
		r.force()
	}
	r.wantDetail(home+"found", "--undo-move")
	r.add(AddOptions{Subscriptions: []Subscription{{URL: feedURL, UndoMove: true}}})
	for range 4 {
		r.force()
	}
	wantEqual(t, "subscribed", r.subscribed(), "a/feed")
	r.add(AddOptions{}, home+"found")
	wantEqual(t, "with the other added", r.subscribed(), "a/feed a/found")
}

func TestASubscribedFeedIsNeverAdopted(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/feed": rss("", "1"), "/": web.Advertise("/main"), "/main": rss("", "1")})
	r.force(feedURL, home+"main")
	site.Set(web.Routes{"/feed": web.Page()})
	for range 4 {
		r.force()
	}
	wantEqual(t, "subscribed", r.subscribed(), "a/feed a/main")
}

func TestADeadAddressDoesNotBecomeAHomePagesFeed(t *testing.T) {
	r := newRig(t)
	r.site("b", web.Routes{"/": web.Advertise("/feed"), "/feed": rss("", "bonus")})
	r.site("a", web.Routes{"/rss.xml": web.Redirect(301, "http://b.test/"), "/syndicate": web.Redirect(302, "http://b.test/")})
	r.add(AddOptions{NoFetch: true}, home+"rss.xml", home+"syndicate")
	wantEqual(t, "the poll", r.force(), "failed not-a-feed 0, failed not-a-feed 0")
	r.wantDetail(home+"rss.xml", `http://b.test/: an HTML page titled "Home"`)
	r.add(AddOptions{}, home+"syndicate")
	wantEqual(t, "a short link, typed by hand", r.subscribed(), "a/rss.xml b/feed")
}

func TestNoSitemapStandsInForAForbiddenFeedOrAnotherFolder(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{
		"/robots.txt": web.Text("User-agent: *\nDisallow: /feeds/\nSitemap: " + home + "map.xml"),
		"/map.xml":    web.Body("text/xml", urlset(home+"jobs", home+"channel/about")), "/jobs": web.Page(), "/channel/about": web.Page(),
		"/channel": web.Advertise("/feeds/1"), "/feeds/1": rss("", "1"), "/profile": web.Page(),
		"/docs/": web.Page(), "/docs/sitemap.xml": web.Body("text/xml", urlset(home+"docs/a")), "/docs/a": web.Page(),
	})
	var detail string
	r.add(AddOptions{OnFeed: func(result PollResult) { detail = result.Feed.Detail }}, home+"channel")
	wantEqual(t, detail, strings.HasSuffix(detail, "--ignore-robots` with "+home+"feeds/1"), true)
	r.add(AddOptions{}, home+"profile", home+"docs/")
	wantEqual(t, "items", r.items(), "a/docs/a")
	r.add(AddOptions{Subscriptions: []Subscription{{URL: home + "channel", IgnoreRobots: true}}})
	wantEqual(t, "a later poll", r.force(home+"feeds/1"), "ok 0")
}

func TestAPageGivesItsOwnFeed(t *testing.T) {
	declares := func(path string) string {
		return `<link rel="alternate" type="application/rss+xml" href="` + path + `">`
	}
	comments := web.Feed(web.Item{GUID: "c", Link: home + "post/#comment-1"})
	for _, c := range []struct {
		page, own string
		reply     http.HandlerFunc
		want      string
	}{
		{"/topic/cider/", "/topic/cider/feed/", rss("", "1"), "a/topic/cider/feed/"},
		{"/tag/cider.html", "/feeds/cider.atom.xml", rss("", "1"), "a/feeds/cider.atom.xml"},
		{"/?cat=3", "/?feed=rss2&cat=3", rss("", "1"), "a/?feed=rss2&cat=3"},
		{"/post/", "/post/feed/", comments, "a/feed"},
		{"/changes/", "/changes/feed/", web.Feed(web.Item{GUID: "v2", Link: home + "changes/#v2"}), "a/changes/feed/"},
		{"/down/", "/down/feed/", web.Status(503), "a/down/"},
	} {
		t.Run(c.page, func(t *testing.T) {
			r := newRig(t)
			r.site("a", web.Routes{c.page: web.HTML(declares("/feed")+declares(c.own), ""), c.own: c.reply, "/feed": rss("", "1", "2")})
			r.add(AddOptions{}, "http://a.test"+c.page)
			if wantEqual(t, "subscribed", r.subscribed(), c.want); c.want == "a"+c.own {
				r.wantDetail("http://a.test"+c.own, "also offers "+feedURL)
			}
		})
	}
}

func TestAMistypedPasswordDoesNotReplaceOneThatWorks(t *testing.T) {
	for name, c := range map[string]struct {
		refusal http.HandlerFunc
		want    string
	}{
		"401":          {web.Status(http.StatusUnauthorized), "failed http-status 0"},
		"404":          {web.Status(http.StatusNotFound), "failed http-status 0"},
		"a login form": {web.Page(), "failed not-a-feed 0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			behind := func(want string) web.Routes {
				return web.Routes{"/feed": func(w http.ResponseWriter, request *http.Request) {
					if _, password, _ := request.BasicAuth(); password != want {
						c.refusal(w, request)
						return
					}
					rss("", "1")(w, request)
				}}
			}
			site := r.site("a", behind("right"))
			r.add(AddOptions{}, "http://me:right@a.test/feed")
			var result string
			r.add(AddOptions{OnFeed: func(got PollResult) { result = brief(got) }}, "http://me:rihgt@a.test/feed")
			wantEqual(t, "the add", result, c.want)
			wantEqual(t, "a poll", r.force(), "ok 0")
			site.Set(behind("new"))
			r.add(AddOptions{NoFetch: true}, "http://me:new@a.test/feed")
			wantEqual(t, "with a new password", r.force(), "ok 0")
			wantEqual(t, "the login", r.feed(feedURL).Login, "me:new")
		})
	}
}
