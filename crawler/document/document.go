// Package document reads a fetched body: its metadata, its main content as
// text, Markdown or HTML, and any part of it that a CSS selector names.
//
// Reading a page takes some milliseconds, so a crawl does it only where it must.
package document

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/metadata"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
	"github.com/tiptoe/tiptoe/crawler/document/internal/plaintext"
	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/htmltree"
)

// A Document is a parsed body. Its methods do not change it, so several
// goroutines may use it at once.
type Document struct {
	url  string
	base *filters.Base // nil if the document has no address
	root *html.Node
	// allContent is true of a document that has no menus around its content.
	allContent bool
	warning    string
}

// Parse reads a body that was fetched from url, with the given Content-Type
// header. Either may be empty. The body may be HTML, plain text, Markdown or,
// if pdftotext is installed, a PDF.
//
// HTML never gives an error. If it is too large or too deep for a tree, the
// document holds its visible text, and [Document.Warning] says so.
func Parse(ctx context.Context, body []byte, url, contentType string) (*Document, error) {
	format, isOther := formats.Of(url, contentType, body)
	if !isOther {
		markup, _ := filters.DecodeText(body, contentType)
		return parse(markup, url, false), nil
	}
	markup, err := format.ToHTML(ctx, body, contentType)
	if err != nil {
		return nil, err
	}
	return parse(markup, url, true), nil
}

func parse(markup []byte, url string, allContent bool) *Document {
	d := &Document{url: url, allContent: allContent}
	var err error
	if d.root, err = htmltree.Parse(markup, html.ParseOptionEnableScripting(false)); err != nil {
		d.root, d.allContent = paragraphs(plaintext.FromMarkup(markup)), true
		d.warning = fmt.Sprintf("only its visible text was read, without its structure: %v", err)
	}
	d.base = normalize.Base(d.root, url)
	return d
}

// paragraphs returns a tree that holds plain text.
func paragraphs(text string) *html.Node {
	root := dom.NewElement(atom.Div)
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		root.AppendChild(dom.NewElement(atom.P, dom.NewText(paragraph)))
	}
	return root
}

// Kinds returns the kinds of document besides HTML that a seed can ask for.
func Kinds() []string { return formats.Groups() }

// ValidateKinds returns an error if a kind is unknown, or needs a program that is not installed.
func ValidateKinds(kinds []string) error { return formats.Check(kinds) }

// Fragment reads HTML that is all content, such as an item's in a feed.
// Relative addresses in it resolve against url.
func Fragment(markup, url string) *Content { return parse([]byte(markup), url, true).All() }

// PlainText returns all the text that a reader would see in HTML, such as an
// item's content, with its paragraph breaks. It builds no tree, and is several
// times faster than [Fragment].
func PlainText(markup string) string { return plaintext.FromMarkup([]byte(markup)) }

// Warning returns the reason that the document has no structure. It returns "" if there is none.
func (d *Document) Warning() string { return d.warning }

// URL returns the address that was given to Parse.
func (d *Document) URL() string { return d.url }

// Root returns the tree as it was parsed. The caller must not change it.
func (d *Document) Root() *html.Node { return d.root }

// Title returns the document's title, on one line.
func (d *Document) Title() string {
	if title := dom.First(d.root, func(n *html.Node) bool { return n.DataAtom == atom.Title && n.Namespace == "" }); title != nil {
		return dom.Line(title)
	}
	return ""
}

// Metadata describes a document. Whatever the document does not state is empty.
type Metadata struct {
	// Headline is the title, without the site's name.
	Headline string
	Authors  []string
	// Published is in RFC 3339 form if the document gives a time and its zone,
	// and else a date such as 2026-07-06.
	Published   string
	Description string
	// Image is an absolute address.
	Image string
	// JSONLD holds each block of linked data that is sound JSON.
	JSONLD []json.RawMessage
	// OpenGraph holds the first value of each property, such as "og:type".
	OpenGraph map[string]string
}

// Metadata returns what the document says about itself.
func (d *Document) Metadata() Metadata { return Metadata(metadata.Read(d.root, d.url)) }

// resolve makes a reference absolute. One that is not to the web stays as it is.
func (d *Document) resolve(reference string) string {
	if address, ok := normalize.Resolve(d.base, reference); ok {
		return address
	}
	return strings.TrimSpace(reference)
}
