package main

import (
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

func TestSeedsAndTheirChanges(t *testing.T) {
	l := newLab(t)
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/a"), "/a": testweb.HTML("<title>Prices</title>", "<p>Pears cost 4.</p>")})
	l.exits(exitUsage, "crawl", site.At("/"), "--every", "10ms")
	l.run("crawl", site.At("/"), "--every", "1d")
	seed := rows[report.Seed](l, "seeds")[0]
	if seed.URL != site.At("/") || seed.Scope != "prefix" || *seed.Every != 86400 || *seed.NextRun <= *seed.LastRun || seed.Pages != 2 {
		t.Errorf("the seed is %+v", seed)
	}

	wantEqual(t, "the diff of a page that has not changed", l.run("show", site.At("/a"), "--diff").stdout, "")
	site.Set(testweb.Routes{"/a": testweb.HTML("<title>Prices</title>", "<p>Pears cost 5.</p>")})
	l.run("crawl", "--refresh")
	wantText(t, l.run("show", site.At("/a"), "--diff").stdout, "--- "+site.At("/a")+"\t", "\n-Pears cost 4.\n+Pears cost 5.\n")

	other := newLab(t)
	other.run("add", "-i", l.file("all.opml", l.run("export", "opml").stdout))
	wantEqual(t, "the imported schedule", *rows[report.Seed](other, "seeds")[0].Every, 86400)

	wantText(t, l.run("seeds", "remove", site.At("/"), "--purge").stderr, "deleted 2 pages")
	wantEqual(t, "seeds and pages", l.run("seeds", "--json").stdout+l.run("pages", "--json").stdout, "")
	wantText(t, l.exits(exitFailed, "seeds", "remove", site.At("/")).stderr, "is not a seed")
	l.run("db", "verify")
}

func TestShowGivesAWatchedPagesLastChangeAndAnItemByItsSeq(t *testing.T) {
	l, site := newLab(t), testweb.New(t, testweb.Routes{"/prices": testweb.Redirect(301, "/prices/")})
	for _, price := range []string{"four", "five", "six"} {
		site.Set(testweb.Routes{"/prices/": testweb.HTML("<title>Prices</title>", "<p>A tree costs "+price+" pounds.</p>")})
		l.run("add", site.At("/prices"), "--watch")
		l.run("poll", "--force")
	}
	wantText(t, l.run("show", site.At("/prices"), "--diff").stdout, "-A tree costs five pounds.\n+A tree costs six pounds.")
	wantText(t, l.run("show", "1", "--diff").stdout, "-A tree costs four pounds.\n+A tree costs five pounds.")
	wantText(t, l.exits(1, "show", "3").stderr, "no item has the seq 3")
}

func TestCheckAsFeed(t *testing.T) {
	l := newLab(t)
	file := l.file("news.html", `<!doctype html><title>News</title><ul>
		<li><h2><a href="one">The council meets for the first time</a></h2><time>1 July 2026</time>
		<li><h2><a href="two">The council meets for the last time</a></h2><time>2 July 2026</time></ul>`)
	items := rows[report.Check](l, "check", file, "--as-feed", "--base", "https://town.example/news/")[0].Items
	if len(items) != 2 || *items[1].Link != "https://town.example/news/two" || *items[1].Published != "2026-07-02T00:00:00Z" {
		t.Errorf("the items are %+v", items)
	}
	wantText(t, l.run("check", file, "--as-feed", "--select", "li:first-child").stdout, "1 item at 'li:first-child'")
	wantText(t, l.exits(exitFailed, "check", file, "--as-feed", "--select", ".none").stderr, "no entry matches")
	l.exits(exitUsage, "check", file, "--as-feed", "--select", "li[")
}
