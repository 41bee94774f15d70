package search

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// maxText is how much of one page's or item's text is searched.
const maxText = 4 << 20

// A record is a page or an item, as much of it as search needs.
type record struct {
	id         string
	removed    bool
	url, title string
	// labels are what the filters of a Query select by.
	labels []string
	// text is a function because it is slow, and need not keep the database waiting.
	text func() string
}

func recordID(kind Kind, number uint64) string { return fmt.Sprintf("%s/%d", kind, number) }

// hitOf is the inverse of recordID.
func hitOf(id string) (Hit, error) {
	kind, digits, _ := strings.Cut(id, "/")
	number, err := strconv.ParseUint(digits, 10, 64)
	switch {
	case err == nil && Kind(kind) == Items:
		return Hit{Kind: Items, Seq: number}, nil
	case err == nil && Kind(kind) == Pages:
		return Hit{Kind: Pages, Page: storage.URLID(number)}, nil
	}
	return Hit{}, fmt.Errorf("%q is not a page or an item", id)
}

func kindLabel(kind Kind) string         { return "kind/" + string(kind) }
func hostLabel(host string) string       { return "host/" + strings.ToLower(host) }
func feedLabel(id storage.FeedID) string { return fmt.Sprint("feed/", uint64(id)) }

func load(source Source, hit Hit) (record, error) {
	if hit.Kind == Items {
		item, err := source.Item(hit.Seq)
		return itemRecord(item), err
	}
	page, err := source.Page(hit.Page)
	if err != nil {
		return record{}, err
	}
	return pageRecord(source, page)
}

func itemRecord(item storage.Item) record {
	return record{
		id: recordID(Items, item.Seq), url: item.Link, title: item.Title,
		labels: []string{kindLabel(Items), hostLabel(filters.Host(item.Link)), feedLabel(item.FeedID)},
		text: func() string {
			return clip(joinDistinct(item.Article.Text, document.PlainText(item.Content), document.PlainText(item.Summary)))
		},
	}
}

func pageRecord(source Source, page storage.Page) (record, error) {
	body, err := source.Body(page.SHA256)
	// A body that has gone was replaced a moment ago, by a change that is still to come.
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return record{}, err
	}
	return record{
		id: recordID(Pages, uint64(page.ID)), url: page.URL, title: page.Title,
		labels: []string{kindLabel(Pages), hostLabel(filters.Host(page.URL))},
		text: func() string {
			// Reading a body is bounded in time, and an index must not hold half of one.
			doc, err := document.Parse(context.Background(), body, page.URL, page.Header.Get("Content-Type"))
			if err != nil {
				return "" // Its title and address are still found.
			}
			return clip(doc.All().Text())
		},
	}, nil
}

// joinDistinct leaves out a text that only repeats an earlier one, as a summary often does.
func joinDistinct(texts ...string) (joined string) {
	for _, text := range texts {
		if !strings.Contains(joined, text) {
			joined += paragraphBreak + text
		}
	}
	return strings.TrimSpace(joined)
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "") }
