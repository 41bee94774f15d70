package run

import (
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// LinkGraph returns a database's link graph.
func LinkGraph(db *storage.DB) storage.Graph { return storage.Graph{DB: db, Parse: storedLinks} }

// storedLinks returns the links that a crawl takes from a page.
func storedLinks(stored storage.Page, body []byte) (links []storage.Link) {
	text, charset := filters.DecodeText(body, stored.Header.Get("Content-Type"))
	parsed := page.ParseFrom(text, page.Source{URL: stored.URL, Charset: charset})
	for _, feed := range append(parsed.Feeds, page.HeaderFeeds(stored.Header["Link"], stored.URL)...) {
		if !feed.Comments {
			links = append(links, storage.Link{To: feed.URL, Text: feed.Title})
		}
	}
	for _, link := range parsed.Links {
		links = append(links, storage.Link{To: link.URL, Text: link.Text})
	}
	return links
}
