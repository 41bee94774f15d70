package run

import (
	"context"

	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// LinkGraph returns a database's link graph.
func LinkGraph(db *storage.DB) storage.Graph { return storage.NewGraph(db, storedLinks) }

// storedLinks returns the links that a crawl takes from a page.
func storedLinks(stored storage.Page, body []byte) (links []storage.Link) {
	contentType := stored.Header.Get("Content-Type")
	text, charset := filters.DecodeText(body, contentType)
	if format, isDocument := formats.Of(stored.URL, contentType, body); isDocument {
		if text, charset = nil, ""; format.HoldsMarkup {
			text, _ = format.ToHTML(context.Background(), body, contentType) // One that fails has no links.
		}
	}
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
