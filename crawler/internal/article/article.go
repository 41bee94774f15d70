// Package article reads an item's full text from its page, and from the pages
// on which it goes on.
package article

import (
	"context"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
)

const (
	// maxPages bounds the pages of one article, and maxBytes its HTML.
	maxPages = 20
	maxBytes = 8 << 20
	// longestTeaser is the most text that is taken for only the start of an article.
	longestTeaser = 3000
)

// An Article is the content of one page, or of several.
type Article struct {
	Text, HTML string
	// Signals say what its site allows it to be used for.
	Signals []string
	// Warning says how it falls short, if it does.
	Warning string
}

// A Page is one page of an article. It holds no tree, so many may wait for their next.
type Page struct {
	Article
	url, headline string
	readMore      string
	numbered      []link
}

// NewPage reads a page. Where the user's selector finds nothing, it takes the main content.
func NewPage(doc *document.Document, selection document.Selection, signals []string) *Page {
	p := &Page{url: doc.URL(), numbered: numberedLinks(doc), headline: doc.Metadata().Headline}
	content, err := doc.Content(selection)
	if err == nil && selection.Select != "" && content.Text() == "" {
		p.Warning = "the selector " + selection.Select + " finds no text, so this is the main content"
		content, err = doc.Content(document.Selection{Drop: selection.Drop})
	}
	if err != nil {
		p.Warning, content = err.Error(), doc.Main()
	}
	if content.Warning() != "" {
		p.Warning = content.Warning()
	}
	content = content.WithoutHeadline() // The item has a title of its own.
	p.Text, p.HTML, p.Signals = content.Text(), content.HTML(), union(signals, nil)
	if len(p.Text) <= longestTeaser {
		p.readMore = readMoreLink(doc)
	}
	return p
}

// A Getter fetches another page of an article. It returns nil for a page that
// cannot be had, and an error only to end the reading.
type Getter func(ctx context.Context, url string) (*Page, error)

// Read returns the article that starts on a page.
func Read(ctx context.Context, first *Page, get Getter) (Article, error) {
	a := first.Article
	if first.readMore != "" {
		whole, err := get(ctx, first.readMore)
		if err != nil {
			return Article{}, err
		}
		if whole != nil && continues(first, whole) {
			a = whole.Article
			a.Signals, first = union(first.Signals, whole.Signals), whole
		}
	}
	page := first
	for number := 2; ; number++ {
		next := pageLink(page.numbered, first.url, number)
		if next == "" {
			return a, nil
		}
		if number > maxPages || len(a.HTML) > maxBytes {
			a.Warning = "the article is too long, and goes on at " + next
			return a, nil
		}
		var err error
		if page, err = get(ctx, next); err != nil {
			return Article{}, err
		}
		if page == nil {
			a.Warning = "the article goes on at " + next + ", which could not be fetched"
			return a, nil
		}
		if repeats(page.Text, a.Text) {
			return a, nil // Only the comments have pages.
		}
		a.Text, a.HTML, a.Signals = a.Text+"\n\n"+page.Text, a.HTML+"\n"+page.HTML, union(a.Signals, page.Signals)
	}
}

// continues reports whether a page is the whole of what a teaser starts, and
// not another article that the teaser's page recommends.
func continues(teaser, whole *Page) bool {
	if len(whole.Text) <= len(teaser.Text) {
		return false
	}
	const opening = 60
	for paragraph := range strings.SplitSeq(teaser.Text, "\n\n") {
		if len(paragraph) >= opening {
			if strings.Contains(whole.Text, paragraph[:opening]) {
				return true
			}
			break
		}
	}
	return teaser.headline != "" && strings.EqualFold(teaser.headline, whole.headline)
}

// repeats reports whether a further page mostly says again what was read already.
func repeats(more, known string) bool {
	seen := map[string]bool{}
	for paragraph := range strings.SplitSeq(known, "\n\n") {
		seen[paragraph] = true
	}
	repeated := 0
	for paragraph := range strings.SplitSeq(more, "\n\n") {
		if seen[paragraph] {
			repeated += len(paragraph)
		}
	}
	return repeated*4 >= min(len(more), len(known))*3
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
