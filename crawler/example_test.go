package crawler_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

func ExampleCrawler_Crawl() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			fmt.Fprint(w, "User-agent: *\nDisallow: /private")
			return
		}
		fmt.Fprint(w, `<html><a href="/about">About</a> <a href="/private">Private</a></html>`)
	}))
	defer site.Close()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder) //nolint:errcheck // It is only an example's.

	db, err := storage.Open(filepath.Join(folder, "example.db"))
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	config := crawler.DefaultConfig()
	config.Delay = 0 // The site is our own.
	c, err := crawler.New(db, config)
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	_, err = c.Crawl(context.Background(), crawler.CrawlOptions{
		Seeds: []storage.Seed{{URL: site.URL}},
		OnURL: func(u storage.URL) { fmt.Printf("%s %s %q\n", u.URL[len(site.URL):], u.State, u.Reason) },
	})
	if err != nil {
		log.Panic(err)
	}
	// Output:
	// / page ""
	// /private skipped "robots-disallow"
	// /about page ""
}

func ExampleCrawl() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><h1>Pears</h1><p class="price">4.20</p></html>`)
	}))
	defer site.Close()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder) //nolint:errcheck // It is only an example's.

	err := crawler.Crawl(context.Background(), filepath.Join(folder, "shop.db"), site.URL, func(page *crawler.Page) {
		fmt.Println(page.Select("h1"), page.Select(".price"))
	})
	if err != nil {
		log.Panic(err)
	}
	// Output: [Pears] [4.20]
}

func ExampleCrawler_Poll() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<rss><channel><title>Orchard</title><item><guid>1</guid><title>Late frost</title></item></channel></rss>`)
	}))
	defer site.Close()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder) //nolint:errcheck // It is only an example's.

	db, err := storage.Open(filepath.Join(folder, "feeds.db"))
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	config := crawler.DefaultConfig()
	config.Delay = 0 // The site is our own.
	c, err := crawler.New(db, config)
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	for range 2 {
		_, err = c.Poll(context.Background(), crawler.PollOptions{
			Only:  []crawler.Subscription{{URL: site.URL + "/feed.xml"}},
			Force: true,
			OnFeed: func(result crawler.PollResult) {
				fmt.Println(result.Feed.Title, result.Feed.Status, len(result.New))
				for _, item := range result.New {
					fmt.Println("-", item.Title)
				}
			},
		})
		if err != nil {
			log.Panic(err)
		}
	}
	// Output:
	// Orchard ok 1
	// - Late frost
	// Orchard ok 0
}
