package main

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// newSearchLab has one page and two items about pears, and returns their feed's address.
func newSearchLab(t *testing.T) (l *lab, feed string) {
	site := testweb.New(t, testweb.Routes{
		"/": testweb.HTML("<title>Manual \u009b2J</title>", "<p>How to prune \x1b[31m a pear tree.</p>"),
		"/feed": testweb.Feed(
			testweb.Item{GUID: "1", Title: "Pears", Link: "https://orchard.example/1", Description: "They ripen off the tree."},
			testweb.Item{GUID: "2", Title: "Jam", Description: "Plums and one pear."},
		),
	})
	l = newLab(t)
	l.run("crawl", site.At("/"))
	l.run("add", site.At("/feed"), "--tag", "fruit")
	return l, site.At("/feed")
}

type searchRow struct {
	Kind, Title, Snippet string
	URL                  *string
	Score                float64
}

func searchTitles(l *lab, args ...string) (titles []string) {
	l.t.Helper()
	for _, row := range rows[searchRow](l, append([]string{"search"}, args...)...) {
		titles = append(titles, strings.Fields(row.Title)[0])
	}
	return titles
}

func TestSearchPrintsHits(t *testing.T) {
	l, feed := newSearchLab(t)
	before, _ := os.ReadFile(l.db)
	hits := rows[searchRow](l, "search", "jam")
	if len(hits) != 1 || hits[0].Score <= 0 {
		t.Fatalf("got %+v", hits)
	}
	wantEqual(t, "record", hits[0], searchRow{Kind: "item", Title: "Jam", Snippet: "Plums and one pear.", Score: hits[0].Score})
	wantEqual(t, "ranked", searchTitles(l, "pear", "tree"), []string{"Pears", "Manual"})
	wantEqual(t, "phrase", searchTitles(l, `"pear tree"`), []string{"Manual"})
	wantEqual(t, "exclusion", searchTitles(l, "pear -tree"), []string{"Jam"})
	wantEqual(t, "feed", searchTitles(l, "tree", "--feed", feed), []string{"Pears"})
	wantEqual(t, "tag", searchTitles(l, "tree", "--tag", "fruit"), []string{"Pears"})
	wantEqual(t, "host", searchTitles(l, "pear", "--host", "https://Orchard.example/"), []string{"Pears"})
	wantEqual(t, "kind", searchTitles(l, "pear", "--kind", "page"), []string{"Manual"})

	plain := l.run("search", "pear", "--limit", "0").stdout
	wantText(t, plain, "1. Pears", "https://orchard.example/1", "a pear tree.")
	if strings.ContainsAny(plain, "\x1b\u009b") {
		t.Errorf("control characters in %q", plain)
	}
	wantText(t, l.run("search", "pear", "--limit", "1", "--offset", "1").stderr, "Hits 2 to 2 of 3; --offset 2")
	wantText(t, l.run("search", "quince").stderr, "Nothing matches")
	if after, _ := os.ReadFile(l.db); string(after) != string(before) {
		t.Error("searching changed the database")
	}
}

func TestSearchRefusesBadInput(t *testing.T) {
	empty := newLab(t)
	wantText(t, empty.exits(exitUsage, "search", `"pear`).stderr, "no closing quote")
	wantText(t, empty.exits(exitUsage, "search", "pear", "-tree").stderr, "quote the whole query")
	wantText(t, empty.exits(exitUsage, "search").stderr, "a query")
	wantText(t, empty.exits(exitFailed, "search", "pear").stderr, "no database")
	if files, _ := os.ReadDir(empty.dir); len(files) > 0 {
		t.Errorf("left behind: %v", files)
	}
	l, _ := newSearchLab(t)
	wantText(t, l.exits(exitFailed, "search", "pear", "--feed", "https://none.example/").stderr, "lists the feeds")
}

func TestSearchesAtOnce(t *testing.T) {
	l, _ := newSearchLab(t)
	var searches sync.WaitGroup
	for range 4 {
		searches.Go(func() {
			if got := l.try("search", "pear", "--json"); got.status != exitDone || strings.Count(got.stdout, "\n") != 3 {
				t.Errorf("got %+v", got)
			}
		})
	}
	searches.Wait()
}

func TestSearchBesideAHolder(t *testing.T) {
	for name, indexes := range map[string]bool{"crawl": false, "serve": true} {
		t.Run(name, func(t *testing.T) {
			l, _ := newSearchLab(t)
			db, err := storage.Open(l.db)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			svc := &service.Service{DB: db}
			if indexes {
				svc.Index, _ = service.StartIndex(db, nil)
				defer svc.Index.Close()
			}
			server, err := control.Listen(svc, name)
			if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			wantEqual(t, "hits", searchTitles(l, "pear tree"), []string{"Pears", "Manual"})
		})
	}
}

func TestSearchLeavesTheDatabaseFreeWhileIndexing(t *testing.T) {
	l, _ := newSearchLab(t)
	index, _ := search.Open(l.db, service.NewStore(t.Context(), control.Connect(l.db, nil)))
	defer index.Close()
	opened := 0
	err := index.Update(t.Context(), func(int, int) {
		if db, err := storage.Open(l.db); err != nil {
			t.Error(err)
		} else if db.Close() == nil {
			opened++
		}
	})
	if err != nil || opened == 0 {
		t.Errorf("a writer got in %d times: %v", opened, err)
	}
}
