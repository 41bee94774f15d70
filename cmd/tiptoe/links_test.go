//go:build unix

package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

// separateSites starts sites that each have a host of their own.
func separateSites(t *testing.T, count int) []*testweb.Site {
	sites := clusterSites(t, count, testweb.Routes{})
	if len(sites) < count {
		t.Skip("this system has too few loopback addresses")
	}
	return sites
}

func linkPaths(l *lab, args ...string) (links []string) {
	path := func(url string) string { return "/" + strings.SplitN(url, "/", 4)[3] }
	for _, link := range rows[report.Link](l, append([]string{"links"}, args...)...) {
		links = append(links, path(link.From)+" "+path(link.To))
	}
	slices.Sort(links)
	return links
}

func TestLinksAreListedAndStayTrue(t *testing.T) {
	l := newLab(t)
	site := testweb.New(t, testweb.Routes{
		"/":      testweb.Page("/a", "/b", "/gone", "/login"),
		"/a":     testweb.HTML("<title>A</title>", `<a href="/gone#top">=1+1</a>`),
		"/b":     testweb.Page("/moved"),
		"/moved": testweb.Redirect(301, "/gone"),
		"/login": testweb.Status(401),
	})
	l.run("crawl", site.URL)
	wantEqual(t, "broken", linkPaths(l, "--broken"), []string{"/ /gone", "/a /gone", "/b /moved"})
	wantEqual(t, "from", linkPaths(l, "--from", site.At("/b")), []string{"/b /moved"})
	wantEqual(t, "linked_from", rows[report.Why](l, "why", site.At("/gone"))[0].LinkedFrom, 2)
	wantText(t, l.run("why", site.At("/gone")).stdout, "Linked from", "2 pages", site.At("/a"))
	wantEqual(t, "CSV", l.run("links", "--from", site.At("/a"), "--csv").stdout,
		"\ufefffrom,to,text,state,reason,status\n"+site.At("/a")+","+site.At("/gone")+",'=1+1,rejected,http-status,404\n")
	wantText(t, l.exits(1, "links", "--to", site.At("/never")).stderr, "no crawl has met it")

	site.Set(testweb.Routes{"/a": testweb.Page(), "/b": testweb.Status(410)})
	l.run("crawl", "--refresh")
	wantEqual(t, "broken after a refresh", linkPaths(l, "--broken"), []string{"/ /b", "/ /gone"})
	l.run("db", "verify")
}

func TestCheckLinksAsksOnceAndOnlyWhereItMay(t *testing.T) {
	l, sites := newLab(t), separateSites(t, 2)
	own, other := sites[0], sites[1]
	other.Set(testweb.Routes{"/fine": testweb.Page("/deeper"), "/robots.txt": testweb.Text("User-agent: *\nDisallow: /closed")})
	own.Set(testweb.Routes{
		"/":         testweb.Page(other.At("/fine"), other.At("/dead"), other.At("/closed"), other.At("/logout"), "/out", "/file.zip", "/lost.zip"),
		"/out":      testweb.Redirect(302, other.At("/dead-too")),
		"/file.zip": testweb.Body("application/zip", "PK"),
	})
	l.run("crawl", own.URL, "--allow-private", "--exclude", "logout")
	wantEqual(t, "requests before", len(other.Hits()), 0)

	wantText(t, l.exits(1, "crawl", "--check-links", "--fail-on-error").stderr, "3 broken")
	wantEqual(t, "broken", linkPaths(l, "--broken"), []string{"/ /dead", "/ /lost.zip", "/ /out"})
	wantEqual(t, "requests that are not allowed", len(other.Hits("/closed", "/logout", "/deeper")), 0)

	other.Set(testweb.Routes{"/dead": testweb.Page()})
	l.run("crawl", "--check-links")
	wantEqual(t, "broken once one is mended", linkPaths(l, "--broken"), []string{"/ /lost.zip", "/ /out"})
	wantEqual(t, "requests for what worked", len(other.Hits("/fine"))+len(own.Hits("/file.zip")), 2)
	wantEqual(t, "pages", len(rows[report.Page](l, "pages")), 1)
}

func TestCheckLinksAsksAgainForTheSitesOwnBrokenPages(t *testing.T) {
	l, site := newLab(t), testweb.New(t, testweb.Routes{"/": testweb.Page("/late")})
	for range 2 {
		l.exits(1, "crawl", site.At("/"), "--check-links", "--fail-on-error")
	}
	site.Set(testweb.Routes{"/late": testweb.Page()})
	l.run("crawl", "--check-links", "--fail-on-error")
	wantEqual(t, "broken links, and requests for the home page", []int{len(linkPaths(l, "--broken")), len(site.Hits("/"))}, []int{0, 1})
}

func titledFeed(title string) http.HandlerFunc {
	return testweb.Body("application/rss+xml", testweb.RSS("<title>"+title+"</title>", testweb.Post(title)))
}

func TestFindFeedsSamplesRanksAndResumes(t *testing.T) {
	l, sites := newLab(t), separateSites(t, 6)
	first, second, liked, listed, plain, far := sites[0], sites[1], sites[2], sites[3], sites[4], sites[5]
	const feeds = `<link rel="alternate" type="application/rss+xml" href="/comments/feed/"><link rel="alternate" type="application/rss+xml" href="/main">`
	first.Set(testweb.Routes{
		"/": testweb.HTML(feeds, `<a href="/post">A post</a><a href="/p7">Blogroll</a>`), "/main": titledFeed("first"),
		"/p7": testweb.Page(liked.At("/post"), plain.URL),
	})
	second.Set(testweb.Routes{
		"/": testweb.HTML(feeds+`<link rel="blogroll" href="/roll">`, `<a href="`+liked.URL+`">a</a><a rel="sponsored" href="`+far.URL+`">b</a>`), "/main": titledFeed("second"),
		"/roll": testweb.Body("text/x-opml", `<opml><head><title/></head><body><outline htmlUrl="`+listed.URL+`" xmlUrl="`+listed.At("/odd")+`"/></body></opml>`),
	})
	liked.Set(testweb.Routes{"/": testweb.HTML(feeds, `<a href="`+far.URL+`">a friend</a>`), "/main": titledFeed("liked")})
	listed.Set(testweb.Routes{"/": testweb.Page(), "/odd": titledFeed("listed")})
	plain.Set(testweb.Routes{"/": testweb.Page(), "/index.xml": titledFeed("plain")})
	discovered := func() (found map[string]int) {
		found = map[string]int{}
		for _, site := range rows[report.Site](l, "feeds", "--discovered") {
			found[*site.Title] = site.LinkedFrom
		}
		return found
	}

	l.run("rules", "add", "all", "--mark", "starred")
	l.run("crawl", "--find-feeds", first.URL, second.URL, "--allow-private", "--max-pages", "4")
	wantEqual(t, "within the limit", discovered(), map[string]int{"first": 0, "second": 0, "liked": 2})
	l.run("crawl")
	wantEqual(t, "after resuming", discovered(), map[string]int{"first": 0, "second": 0, "liked": 2, "listed": 1, "plain": 1})
	wantEqual(t, "the best", *rows[report.Site](l, "feeds", "--discovered")[0].Title, "liked")
	wantEqual(t, "requests to the first site", len(first.Hits()), len([]string{"/robots.txt", "/", "/p7", "/main"}))
	wantEqual(t, "requests beyond the depth", len(far.Hits()), 0)

	l.run("poll")
	wantEqual(t, "sampled items that a rule acted on", len(rows[report.Item](l, "items", "--starred")), 0)

	l.run("add", liked.At("/main"))
	for _, feed := range rows[report.Feed](l, "feeds") {
		wantEqual(t, *feed.Title+" is hidden", feed.Hidden, !feed.Subscribed)
	}
	wantEqual(t, "exported", strings.Count(l.run("export", "opml", "--discovered").stdout, "xmlUrl"), 4)
	l.run("db", "verify")
}

func TestAnOrdinaryCrawlDiscoversOneFeedForASite(t *testing.T) {
	l := newLab(t)
	site := testweb.New(t, testweb.Routes{
		"/":            testweb.Page("/tag/x/feed/", "/about"),
		"/about":       testweb.Advertise("/all"),
		"/tag/x/feed/": titledFeed("x"), "/all": titledFeed("all"),
	})
	l.run("crawl", site.URL)
	found := rows[report.Site](l, "feeds", "--discovered")
	wantEqual(t, "feeds", len(found), 1)
	wantEqual(t, "the main feed", found[0].URL, site.At("/all"))
}

func TestSuggestedSitesAreThoseThatMostSubscriptionsLinkTo(t *testing.T) {
	l, sites := newLab(t), separateSites(t, 2)
	for i, site := range sites {
		post := func(name string, links ...string) testweb.Item {
			return testweb.Item{GUID: name, Title: name, Link: site.At("/" + name), Description: `<a href="` + strings.Join(links, `">a</a><a href="`) + `">a</a>`}
		}
		items := []testweb.Item{post("a", "https://www.both.example/1", "https://both.example/2", sites[1-i].URL, "https://twitter.com/a", "https://cdn.example/a.png")}
		if i == 0 {
			items = append(items, post("b", "https://footer.example/"), post("c", "https://footer.example/"), post("d", "https://footer.example/"))
		}
		site.Set(testweb.Routes{"/feed": testweb.Feed(items...)})
		l.run("add", site.At("/feed"))
	}
	var got [][]any
	for _, site := range rows[report.Site](l, "feeds", "--suggested") {
		got = append(got, []any{*site.Site, site.LinkedFrom, *site.Articles})
	}
	wantEqual(t, "suggested", got, [][]any{{"https://www.both.example/", 2, 2}, {"https://footer.example/", 1, 3}})
}
