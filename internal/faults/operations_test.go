//go:build linux

package faults

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

var (
	broadPages = flag.Int("broad", 20, "the pages of each site in the broad crawl; 20 are enough for a merge of sorted runs")
	release    = flag.String("release", "", "a binary of the first release, to write a large database for the migration")
)

type namedOperation struct {
	name  string
	build func(*testing.T) operation
}

func operations(t *testing.T) []namedOperation {
	filled := newPlace(t)
	fill(filled, os.Getenv(binaryVariable))
	upkeep := func(from *place, args ...string) func(*testing.T) operation {
		return func(*testing.T) operation { return operation{from: from, args: args} }
	}
	mark := []string{"mark", "starred"}
	for seq := range 1000 {
		mark = append(mark, fmt.Sprint(seq+1))
	}
	return []namedOperation{
		{"crawl", crawl},
		{"broad crawl", broadCrawl},
		{"crawl beside a server", crawlBesideServer},
		{"scheduled crawl", scheduledCrawl},
		{"poll with rules and exec", pollAndDeliver},
		{"full text", fullText},
		{"list and watched pages", followedPages},
		{"cursor", func(*testing.T) operation { return readCursor(filled) }},
		{"mark", upkeep(filled, mark...)},
		{"prune", upkeep(filled, "db", "prune", "--older-than", "30d", "--yes")},
		{"compact", upkeep(filled, "db", "compact")},
		{"merge", upkeep(nil, "db", "merge", filled.path("lab.db"))},
		{"migration", migration},
	}
}

// fill has a binary store pages, and more old items than one transaction prunes or merges.
func fill(p *place, binary string, crawlToo ...string) {
	sites, seeds := hosts(p.t, 3, web.Routes{"*": tree(100, prose), "/old": feedOf("old", 800, "06 Jan 2020 09:00:00 GMT"), "/new": feedOf("new", 40, "")})
	for _, args := range [][]string{append(append([]string{"crawl"}, seeds...), crawlToo...), append([]string{"poll"}, at(sites, "/old", "/new")...)} {
		c := p.command(args...)
		if c.Path = binary; c.Run() != nil {
			p.t.Fatalf("%v\n%s", c.ProcessState, &c.stderr)
		}
	}
}

func at(sites []*web.Site, paths ...string) (urls []string) {
	for _, site := range sites {
		for _, path := range paths {
			urls = append(urls, site.At(path))
		}
	}
	return urls
}

// numbered returns the paths from prefix+"0" on.
func numbered(prefix string, count int) (paths []string) {
	for i := range count {
		paths = append(paths, fmt.Sprint(prefix, i))
	}
	return paths
}

func prose(n int) string {
	return strings.Repeat(fmt.Sprintf("<p>Story %d tells how pear trees are pruned, late in the winter.</p>", n), 12)
}

// slowly spreads an operation's requests over many commits.
func slowly(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(3 * time.Millisecond)
		handler(w, r)
	}
}

func feedOf(name string, items int, date string) http.HandlerFunc {
	var posts []web.Item
	for i := range items {
		posts = append(posts, web.Item{GUID: fmt.Sprint(name, "-", i), Title: fmt.Sprint(name, " ", i), Link: fmt.Sprint("/", i+1), Date: date})
	}
	return web.Feed(posts...)
}

func crawl(t *testing.T) operation {
	sites, seeds := hosts(t, 3, web.Routes{"*": slowly(tree(100, prose))})
	return operation{args: append([]string{"crawl"}, seeds...), fetchesOnce: sites}
}

// broadHosts are out of scope, and each page of a broad site links to them all.
const broadHosts = 100

func broadLink(host int, site, page string) string {
	return fmt.Sprintf("http://host%d.invalid/%s%s", host, site, page)
}

// broadSites are chains of pages, each of which takes about half a commit.
func broadSites(t *testing.T) []*web.Site {
	routes, paths := web.Routes{}, numbered("/", *broadPages)
	for i, path := range paths {
		routes[path] = func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(50 * time.Millisecond)
			links := []string{paths[(i+1)%len(paths)], "http://hub.invalid/"}
			for host := range broadHosts {
				links = append(links, broadLink(host, r.Host, path))
			}
			web.Page(links...)(w, r)
		}
	}
	sites, _ := hosts(t, 3, routes)
	return sites
}

func broadCrawl(t *testing.T) operation {
	sites := broadSites(t)
	// The graph holds the links of the stored pages, and no others.
	wantGraph := func(p *place) {
		pages := records(p.t, p.run("pages", "--json"))
		wantEqual(p.t, "links", strings.Count(p.run("links", "--json"), "\n"), len(pages)*(broadHosts+2))
		if len(pages) == 0 {
			return
		}
		type why struct {
			Referrer   string
			Path       []any
			LinkedFrom int `json:"linked_from"`
		}
		wantEqual(p.t, "links to the hub", len(records(p.t, p.run("links", "--to", "http://hub.invalid/", "--json"))), len(pages))
		wantEqual(p.t, "linked_from of the hub", rows[why](p.t, p.run("why", "http://hub.invalid/", "--json"))[0].LinkedFrom, len(pages))
		last := pages[len(pages)-1].URL
		site, page, _ := strings.Cut(strings.TrimPrefix(last, "http://"), "/")
		leaf := rows[why](p.t, p.run("why", broadLink(7, site, "/"+page), "--json"))[0]
		wantEqual(p.t, "a link's referrer, pages and steps", fmt.Sprint(leaf.Referrer, " ", leaf.LinkedFrom, len(leaf.Path)-2), last+" 1 "+page)
	}
	return operation{
		args: append([]string{"crawl"}, at(sites, "/0")...), fetchesOnce: sites,
		halfway: wantGraph, check: func(p *place, _ string) { wantGraph(p) },
	}
}

func serveArgs() []string { return []string{"serve", "--listen", "127.0.0.1:0", "--no-thumbnails"} }

func crawlBesideServer(t *testing.T) operation {
	op := crawl(t)
	args := slices.Concat(op.args, []string{"--json"})
	op.args, op.beside = serveArgs(), func(p *place, server *process) string {
		c := p.command(args...)
		if c.Run() != nil {
			<-server.ended // It must not go on if it cannot crawl.
		}
		return c.stdout.String()
	}
	return op
}

// scheduledCrawl finds every page changed, and one of its links gone.
func scheduledCrawl(t *testing.T) operation {
	const pages = 60
	sites, seeds := hosts(t, 3, web.Routes{"*": tree(pages, func(n int) string { return prose(n) + `<a href="http://hub.invalid/">hub</a>` })})
	from := newPlace(t)
	from.run(append([]string{"crawl", "--every", "7d"}, seeds...)...)
	for _, site := range sites {
		site.Set(web.Routes{"*": slowly(tree(pages, func(n int) string { return prose(-n) }))})
	}
	makeDue(from, seeds)
	return operation{
		from: from, args: serveArgs(),
		beside: func(p *place, server *process) string {
			server.await(50*time.Millisecond, func() bool { return !strings.Contains(p.run("seeds", "--json"), `"next_run":"2020-`) })
			return ""
		},
		check: func(p *place, _ string) {
			wantEqual(p.t, "previous versions", strings.Count(p.run("db", "dump", "pages"), `"Previous":`), len(seeds)*pages)
			wantEqual(p.t, "links to the hub", len(records(p.t, p.run("links", "--to", "http://hub.invalid/", "--json"))), 0)
		},
	}
}

// makeDue moves every fetch, and the seeds' next runs, back to the year 2020.
func makeDue(p *place, seeds []string) {
	then := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	db, err := storage.Open(p.path("lab.db"))
	if err != nil {
		p.t.Fatal(err)
	}
	defer db.Close()
	var fetched []storage.URL
	for u, err := range db.URLs(p.t.Context(), storage.URLQuery{State: storage.StatePage}) {
		if err != nil {
			p.t.Fatal(err)
		}
		fetched = append(fetched, u)
	}
	wantEqual(p.t, "the error of the change", db.Update(func(tx *storage.Tx) error {
		for _, u := range fetched {
			u.FetchedAt = then
			tx.PutURL(u)
		}
		for _, seed := range seeds {
			tx.EditSchedule(seed, func(s *storage.Schedule) { s.NextRun = then })
		}
		return nil
	}), nil)
}

func pollAndDeliver(t *testing.T) operation {
	const items = 5
	routes, paths := web.Routes{}, numbered("/feed", 40)
	for _, path := range paths {
		routes[path] = slowly(feedOf(path[1:], items, ""))
	}
	sites, _ := hosts(t, 3, routes)
	from := newPlace(t)
	from.run("add", "--no-fetch", sites[0].At(paths[0]))
	from.run("rules", "add", "star", "--match", "title:feed7", "--mark", "starred")
	var hook *webhook
	return operation{
		from: from, args: append([]string{"poll", "--exec", execLine}, at(sites, paths...)...),
		prepare: func(p *place) { hook = addWebhook(p, slowly) },
		check: func(p *place, _ string) {
			wantEqual(p.t, "starred items", len(records(p.t, p.run("items", "--starred", "--json"))), len(sites)*items)
			hook.wantAllDelivered(p)
		},
	}
}

func fullText(t *testing.T) operation {
	sites, _ := hosts(t, 3, web.Routes{"*": slowly(tree(40, prose)), "/stories": feedOf("story", 40, "")})
	return operation{args: append([]string{"poll", "--full-text"}, at(sites, "/stories")...)}
}

// listPage has the entries from first to last.
func listPage(first, last int) http.HandlerFunc {
	var list strings.Builder
	for n := last; n >= first; n-- {
		fmt.Fprintf(&list, `<li class="post"><h2><a href="/posts/%d">How to graft a pear, part %[1]d</a></h2></li>`, n)
	}
	return web.HTML("<title>News</title>", "<main><ul>"+list.String()+"</ul></main>")
}

func watchedPage(price int) http.HandlerFunc {
	return web.HTML("<title>Prices</title>", fmt.Sprintf("<article>%s<p>A tree costs %d pounds.</p></article>", prose(0), price))
}

// followedPages finds two new entries in each list, and one change in each watched page.
func followedPages(t *testing.T) operation {
	lists, watched := numbered("/list", 15), numbered("/watched", 15)
	version := func(n int) web.Routes {
		routes := web.Routes{}
		for i := range lists {
			routes[lists[i]], routes[watched[i]] = slowly(listPage(2*n, 2*n+4)), slowly(watchedPage(n))
		}
		return routes
	}
	sites, _ := hosts(t, 3, version(1))
	from := newPlace(t)
	from.run(append([]string{"add", "--select", "li.post"}, at(sites, lists...)...)...)
	from.run(append([]string{"add", "--watch"}, at(sites, watched...)...)...)
	for _, site := range sites {
		site.Set(version(2))
	}
	return operation{from: from, args: []string{"poll", "--force"}, check: func(p *place, _ string) {
		wantEqual(p.t, "items", len(records(p.t, p.run("items", "--json"))), len(sites)*(len(lists)*(5+2)+len(watched)))
	}}
}

func readCursor(from *place) operation {
	return operation{from: from, args: []string{"items", "--new"}, check: func(p *place, printed string) {
		wantEveryItem(p, "the cursor", rows[item](p.t, printed))
		wantEqual(p.t, "items after that", p.run("items", "--new", "--json"), "")
	}}
}

// migration must change no answer, even halfway.
func migration(t *testing.T) operation {
	from := newPlace(t)
	if *release != "" {
		fill(from, *release, at(broadSites(t), "/0")...)
	} else if old, err := os.ReadFile("../../testdata/format1.db"); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(from.path("lab.db"), old, 0o600); err != nil {
		t.Fatal(err)
	}
	want := from.contents()
	wantSame := func(p *place) {
		got := p.contents()
		wantEqual(p.t, "an extra and a lost record", [2]string{firstMissing(got, want), firstMissing(want, got)}, [2]string{})
	}
	return operation{from: from, args: []string{"db", "prune", "--older-than", "2000-01-01", "--yes"}, halfway: wantSame, check: func(p *place, _ string) {
		wantSame(p)
		wantEqual(p.t, "migrated", strings.Contains(p.run("stats", "--json"), `"format_version":1,`), false)
	}}
}
