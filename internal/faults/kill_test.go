//go:build linux

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

var kills = flag.Int("kills", 2, "how often to kill each operation")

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
		posts = append(posts, web.Item{GUID: fmt.Sprint(name, "-", i), Title: fmt.Sprint(name, i), Link: fmt.Sprint("/", i+1), Date: date})
	}
	return web.Feed(posts...)
}

// broadPages take enough commits for sorted runs to be merged, over several steps.
const broadPages = 24

// broad returns a page of a chain, with links to many hosts that are out of scope.
func broad(page int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		links := []string{fmt.Sprint((page + 1) % broadPages)}
		for host := range 100 {
			links = append(links, fmt.Sprintf("http://host%d.invalid/%s/%d", host, r.Host, page))
		}
		web.Page(links...)(w, r)
	}
}

func TestKill(t *testing.T) {
	routes := web.Routes{"*": slowly(tree(100, prose)), "/old": feedOf("old", 3000, "06 Jan 2020 09:00:00 GMT"), "/stories": feedOf("story", 40, "")}
	for i := range 60 {
		routes[fmt.Sprint("/feed", i)] = slowly(feedOf(fmt.Sprint(i), 5, ""))
	}
	for page := range broadPages {
		routes[fmt.Sprint("/broad/", page)] = broad(page)
	}
	sites, seeds := hosts(t, 3, routes)
	at := func(paths ...string) (urls []string) {
		for _, site := range sites {
			for _, path := range paths {
				urls = append(urls, site.At(path))
			}
		}
		return urls
	}
	var feeds []string
	for i := range 60 {
		feeds = append(feeds, at(fmt.Sprint("/feed", i))...)
	}
	filled := newPlace(t)
	filled.run(append([]string{"crawl"}, seeds...)...)
	filled.run(append([]string{"poll"}, at("/old", "/stories")...)...)

	for name, c := range map[string]struct {
		args []string
		// from is the database to start from, if any.
		from *place
	}{
		"crawl":       {args: append([]string{"crawl"}, seeds...)},
		"broad crawl": {args: append([]string{"crawl"}, at("/broad/0")...)},
		"poll":        {args: append([]string{"poll"}, feeds...)},
		"full text":   {args: append([]string{"poll", "--full-text"}, at("/stories")...)},
		"prune":       {[]string{"db", "prune", "--older-than", "30d", "--yes"}, filled},
		"compact":     {[]string{"db", "compact"}, filled},
		"merge":       {args: []string{"db", "merge", filled.path("lab.db")}},
	} {
		t.Run(name, func(t *testing.T) {
			undisturbed := copyOf(t, c.from)
			began := time.Now()
			undisturbed.run(c.args...)
			took, want := time.Since(began), undisturbed.contents()

			random := rand.New(rand.NewPCG(uint64(len(name)), 9))
			for landed := 0; landed < *kills; {
				p := copyOf(t, c.from)
				if killAfter(p, time.Duration(random.Float64()*float64(took)), c.args) {
					landed++
				} else {
					took = took * 9 / 10
				}
				p.run(c.args...)
				if got := p.contents(); !slices.Equal(got, want) {
					t.Fatalf("after a kill and a rerun there are %d records, and not the same %d", len(got), len(want))
				}
				p.run("db", "verify")
			}
		})
	}
}

func copyOf(t *testing.T, from *place) *place {
	p := newPlace(t)
	if from != nil {
		if err := os.CopyFS(p.dir, os.DirFS(from.dir)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

// killAfter reports whether the kill came before the end. The database must
// then be sound, and hold all that was reported.
func killAfter(p *place, wait time.Duration, args []string) bool {
	c := p.start(append(slices.Clone(args), "--json")...)
	timer := time.AfterFunc(wait, func() { _ = c.Process.Kill() })
	_ = c.Wait()
	if timer.Stop(); c.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		return false
	}
	if _, err := os.Stat(p.path("lab.db")); err == nil || c.stdout.Len() > 0 {
		p.run("db", "verify")
		if args[0] != "db" {
			p.wantStored(records(p.t, c.stdout.String()))
		}
	}
	return true
}

func (p *place) wantStored(reported []record) {
	p.t.Helper()
	stored := map[string]int{}
	for _, page := range records(p.t, p.run("pages", "--json")) {
		stored[page.URL] = 1
	}
	for _, feed := range records(p.t, p.run("feeds", "--json")) {
		stored[feed.URL] = feed.Items
	}
	for _, r := range reported {
		if r.State == "page" && stored[r.URL] == 0 || stored[r.Feed] < r.New {
			p.t.Fatalf("%+v was reported, but is not stored", r)
		}
	}
}
