package crawler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/crawl"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A Page is a stored page as [CrawlOptions.OnPage] gets it: its record, and its
// decoded and parsed body.
type Page struct {
	// Record is what the database holds beside the body.
	Record storage.Page
	// Depth is the number of links from a seed.
	Depth int
	// Document is nil if a file that is not HTML, such as a PDF, could not be read.
	// Err then says why, and the methods of Page return nothing.
	Document *document.Document
	Err      error

	visit func(url string)
}

// Select returns the text of each element that a CSS selector matches. With a
// suffix such as "@href" it returns that attribute, with addresses made absolute.
// A selector that does not parse matches nothing, and sets Err.
func (p *Page) Select(selector string) []string {
	field, err := document.ParseField(selector)
	if p.Err = cmp.Or(p.Err, err); err != nil || p.Document == nil {
		return nil
	}
	return p.Document.Values(field)
}

// Text returns the page's main content as plain text.
func (p *Page) Text() string {
	if p.Document == nil {
		return ""
	}
	return p.Document.Main().Text()
}

// Markdown returns the page's main content as Markdown.
func (p *Page) Markdown() string {
	if p.Document == nil {
		return ""
	}
	return p.Document.Main().Markdown()
}

// Visit queues an address, which may be relative, as if the page linked to it:
// it must pass the same gates, and is fetched once. Call it before the hook returns.
func (p *Page) Visit(address string) error {
	base, _ := filters.NewBase(p.Record.URL)
	url, ok := base.Resolve(address)
	if !ok {
		return fmt.Errorf("%q is not an http(s) address", address)
	}
	p.visit(url)
	return nil
}

// showPage reads a stored page, and calls a hook with it.
func (c *Crawler) showPage(ctx context.Context, running *crawl.Crawl, u storage.URL, hook func(*Page)) error {
	record, err := c.env.DB.Page(u.ID)
	var body []byte
	if err == nil {
		body, err = c.env.DB.Body(record.SHA256)
	}
	if errors.Is(err, storage.ErrNotFound) {
		return nil // It was removed meanwhile.
	}
	if err != nil {
		return err
	}
	p := &Page{Record: record, Depth: u.Depth, visit: func(url string) { running.Visit(u, url) }}
	p.Document, p.Err = document.Parse(ctx, body, record.URL, record.Header.Get("Content-Type"))
	hook(p)
	return nil
}
