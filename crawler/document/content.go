package document

import (
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/plaintext"
)

// A Selection says which part of a document is wanted. The zero value asks for
// its main content.
type Selection struct {
	// All asks for everything that is visible.
	All bool
	// Select is a CSS selector for the elements that are the content.
	Select string
	// Drop is a CSS selector for elements to leave out.
	Drop string
}

// Check returns a [*SelectorError] if one of the selectors is wrong.
func (s Selection) Check() error {
	for _, css := range []string{s.Select, s.Drop} {
		if css == "" {
			continue
		}
		if _, err := compile(css); err != nil {
			return err
		}
	}
	return nil
}

// Content is a part of a document, as a cleaned tree.
type Content struct {
	root *html.Node
}

// Main returns the document's main content.
func (d *Document) Main() *Content {
	for _, css := range []string{"main, [role=main]", "article"} {
		if content, _ := d.Content(Selection{Select: css, Drop: "nav"}); content.Text() != "" {
			return content
		}
	}
	return d.All()
}

// All returns everything that is visible in the document.
func (d *Document) All() *Content {
	content, _ := d.Content(Selection{All: true})
	return content
}

// Content returns the selected part of the document. Its error is a [*SelectorError].
func (d *Document) Content(s Selection) (*Content, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	if s == (Selection{}) {
		return d.Main(), nil
	}
	root := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	keep, drop := cascadia.MustCompile("body"), cascadia.MustCompile("script, style, template, [hidden]")
	if s.Select != "" {
		keep = cascadia.MustCompile(s.Select)
	}
	if s.Drop != "" {
		drop = cascadia.MustCompile(s.Drop + ", script, style, template, [hidden]")
	}
	var copyInto func(parent, n *html.Node, kept bool)
	copyInto = func(parent, n *html.Node, kept bool) {
		if n.Type == html.CommentNode || drop.Match(n) {
			return
		}
		if kept = kept || keep.Match(n); kept {
			twin := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: n.Attr}
			parent.AppendChild(twin)
			parent = twin
		}
		for child := range n.ChildNodes() {
			copyInto(parent, child, kept)
		}
	}
	copyInto(root, d.root, false)
	return &Content{root}, nil
}

// Node returns the root of the content's tree. The caller must not change it.
func (c *Content) Node() *html.Node { return c.root }

// Text returns the content as plain text, with a blank line between blocks.
func (c *Content) Text() string { return plaintext.FromTree(c.root) }

// HTML returns the content as a fragment of HTML. It is fetched markup, which
// must be sanitized before it is shown in a page.
func (c *Content) HTML() string {
	var markup strings.Builder
	for child := range c.root.ChildNodes() {
		_ = html.Render(&markup, child) // A Builder does not fail.
	}
	return markup.String()
}
