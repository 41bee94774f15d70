// Package document reads a fetched body: its metadata, its main content as
// text, Markdown or HTML, and any part of it that a CSS selector names.
//
// Reading a page takes some milliseconds, so a crawl does not do it.
package document

import (
	"context"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/plaintext"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/htmltree"
)

// A Document is a parsed body. Its methods do not change it, so several
// goroutines may use it at once.
type Document struct {
	url  string
	base *filters.Base // nil if the document has no address
	root *html.Node
}

// Parse reads a body that was fetched from url, with the given Content-Type
// header. Either may be empty.
func Parse(_ context.Context, body []byte, url, contentType string) (*Document, error) {
	text, _ := filters.DecodeText(body, contentType)
	root, err := htmltree.Parse(text, html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, err
	}
	return &Document{url: url, base: baseOf(root, url), root: root}, nil
}

// URL returns the address that was given to Parse.
func (d *Document) URL() string { return d.url }

// Root returns the tree as it was parsed. The caller must not change it.
func (d *Document) Root() *html.Node { return d.root }

// Title returns the document's title, on one line.
func (d *Document) Title() string {
	for n := range d.root.Descendants() {
		if n.DataAtom == atom.Title && n.Namespace == "" {
			return strings.Join(strings.Fields(plaintext.FromTree(n)), " ")
		}
	}
	return ""
}

// PlainText returns all the text that a reader would see in HTML, such as an
// item's content, with its paragraph breaks.
func PlainText(markup string) string { return plaintext.FromMarkup([]byte(markup)) }

func baseOf(root *html.Node, url string) *filters.Base {
	base, ok := filters.NewBase(url)
	if !ok {
		return nil
	}
	for n := range root.Descendants() {
		for _, a := range n.Attr {
			if n.DataAtom == atom.Base && a.Key == "href" {
				address, _ := base.Resolve(a.Val)
				if declared, ok := filters.NewBase(address); ok {
					return declared
				}
				return base
			}
		}
	}
	return base
}

// resolve makes a reference absolute. One that is not to the web stays as it is.
func (d *Document) resolve(reference string) string {
	reference = strings.TrimSpace(reference)
	if d.base == nil {
		return reference
	}
	address, ok := d.base.Resolve(reference)
	if !ok {
		return reference
	}
	if _, fragment, _ := strings.Cut(reference, "#"); fragment != "" {
		address += "#" + fragment
	}
	return address
}
