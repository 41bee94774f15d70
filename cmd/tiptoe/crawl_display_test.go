package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/report"
	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestDescribeScope(t *testing.T) {
	for want, seed := range map[string]storage.Seed{
		"the pages under http://a.test/docs/, to depth 2":                                                        {URL: "http://a.test/docs/a.html", Depth: new(2)},
		"the whole site http://a.test/, unless /docs redirects. For that folder alone, give http://a.test/docs/": {URL: "http://a.test/docs"},
		"the whole site http://a.test/, narrowed by its patterns":                                                {URL: "http://a.test/docs", Scope: filters.SameHost, Exclude: []string{"x"}},
	} {
		wantEqual(t, seed.URL, describeScope(seed.URL, seed), want)
	}
}

func TestACrawlSaysWhatItCutAndWhatItKept(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
		var n int
		_, _ = fmt.Sscanf(r.URL.RawQuery, "view=all&n=%d", &n)
		web.Page(fmt.Sprintf("/list?view=all&n=%d", n+1))(w, r)
	}})
	wantText(t, l.run("crawl", site.At("/")).stderr, "Scope: the whole site", "Cut off as traps", "/list?*=*&*=*", "--no-traps")
	cut := rows[report.URL](l, "urls", "--reason", "trap")[0].URL
	wantText(t, l.run("why", cut).stdout, "60 pages in a row of the shape")
	l.run("crawl", "--no-traps", "--max-pages", "1")
	wantEqual(t, "requests for what was cut", len(site.Hits(filters.RequestTarget(cut))), 1)

	site.Set(web.Routes{"*": web.Status(http.StatusNotFound), "/": web.Page()})
	wantText(t, l.run("crawl", "--refresh").stderr, "answered 404", "--confirm-removals")
	l.run("crawl", "--confirm-removals")
	wantEqual(t, "pages", len(rows[report.Page](l, "pages")), 1)
}

func TestADuplicateIsListedButNotFoundOrExported(t *testing.T) {
	l := newLab(t)
	guide := web.HTML("<title>Guide</title>", "<p>Quinces ripen late.")
	site := web.New(t, web.Routes{"/": web.Page("/guide/index.html", "/guide/"), "/guide/index.html": guide, "/guide/": guide})
	l.run("crawl", site.At("/"))
	wantText(t, l.run("pages", "--json").stdout, `"duplicate_of":"`+site.At("/guide/")+`"`)
	wantEqual(t, "results", strings.Count(l.run("search", "quinces", "--json").stdout, "\n"), 1)
	wantEqual(t, "exported copies", strings.Count(l.run("export", "markdown").stdout, "Quinces"), 1)
}
