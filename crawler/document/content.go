package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/maincontent"
	"github.com/tiptoe/tiptoe/crawler/document/internal/markdown"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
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

// Validate returns a [*SelectorError] if one of the selectors is wrong.
func (s Selection) Validate() error {
	_, _, err := s.compile()
	return err
}

func (s Selection) compile() (keep, drop cascadia.Matcher, err error) {
	keep, drop = cascadia.SelectorGroup{}, cascadia.SelectorGroup{} // These match nothing.
	if s.Select != "" {
		keep, err = compile(s.Select)
	}
	if s.Drop != "" && err == nil {
		drop, err = compile(s.Drop)
	}
	return keep, drop, err
}

// Content is a part of a document, as a cleaned tree: it holds nothing hidden,
// and its addresses are absolute.
type Content struct {
	root    *html.Node
	warning string
	// isArticle leaves the headline out of the text, since it is in the metadata.
	isArticle bool
}

// Main returns the document's main content, without the menus, adverts and
// forms around it.
func (d *Document) Main() *Content { return d.clean(dom.Clone(d.root), !d.allContent) }

// All returns everything that is visible in the document.
func (d *Document) All() *Content { return d.clean(dom.Clone(d.root), false) }

// Content returns the selected part of the document. Selectors are matched
// against the document as it was sent. Its error is a [*SelectorError].
func (d *Document) Content(s Selection) (*Content, error) {
	keep, drop, err := s.compile()
	if err != nil {
		return nil, err
	}
	root := dom.Clone(d.root)
	// Both are matched first, since removing an element changes what :first-child means.
	kept, dropped := dom.Outermost(root, keep.Match), cascadia.QueryAll(root, drop)
	if s.Select != "" {
		root = dom.NewElement(atom.Div)
		for _, n := range kept {
			root.AppendChild(standalone(n))
		}
	}
	dom.Remove(dropped...)
	content := d.clean(root, !d.allContent && !s.All && s.Select == "")
	if s.Select != "" && len(kept) == 0 {
		content.warning = cmp.Or(content.warning, fmt.Sprintf("nothing matches %q", s.Select))
	}
	return content, nil
}

// standalone takes a selected element out of its tree, as a block that is visible.
func standalone(n *html.Node) *html.Node {
	dom.Remove(n)
	dom.RemoveAttr(n, "hidden", "aria-hidden", "style")
	switch n.DataAtom {
	case atom.Td, atom.Th, atom.Li, atom.Dd, atom.Noscript, atom.Template, atom.Dialog, atom.Button, atom.Title:
		dom.Rename(n, atom.Div)
	case atom.Tr, atom.Thead, atom.Tbody, atom.Tfoot:
		return dom.NewElement(atom.Table, n)
	}
	return dom.NewElement(atom.Div, n)
}

// clean makes content of a copy of the document's tree, or of a part of it.
func (d *Document) clean(root *html.Node, mainOnly bool) (content *Content) {
	fallBack := func(cause any) {
		content = &Content{root: paragraphs(plaintext.FromTree(d.root)), warning: fmt.Sprintf("this is all the text, since reading the page failed: %v", cause)}
	}
	defer func() {
		if cause := recover(); cause != nil { // One page must not end an export or a poll.
			fallBack(cause)
		}
	}()
	var hints maincontent.Hints
	if mainOnly {
		hints = maincontent.ReadHints(root)
	}
	address := d.url
	if root.Type != html.DocumentNode { // It has left its base element behind.
		address = d.resolve("")
	}
	normalize.Tree(root, address)
	if mainOnly {
		if err := maincontent.Keep(root, hints); err != nil {
			fallBack(err)
			return content
		}
	}
	if body := dom.First(root, dom.Is(atom.Body)); body != nil && root.Type == html.DocumentNode {
		root = body
	}
	content = &Content{root: dom.NewElement(atom.Div, slices.Collect(root.ChildNodes())...), warning: d.warning}
	const shortestArticle = 1000 // bytes
	content.isArticle = hints.IsArticle() && dom.Weight(content.root) >= shortestArticle
	return content
}

// WithoutHeadline returns the content less the h1 with which it starts, if it
// has one and more after it. It is for showing under a title of its own.
func (c *Content) WithoutHeadline() *Content {
	if headlineOf(c.root) == nil {
		return c
	}
	root := dom.Clone(c.root)
	dom.Remove(headlineOf(root))
	return &Content{root: root, warning: c.warning}
}

func headlineOf(root *html.Node) *html.Node {
	first := dom.First(root, func(n *html.Node) bool { return n.Type == html.TextNode && dom.Weight(n) > 0 })
	if first == nil {
		return nil
	}
	if headline := dom.Closest(first, dom.Is(atom.H1)); headline != nil && dom.Weight(headline) < dom.Weight(root) {
		return headline
	}
	return nil
}

// Warning returns the reason that the content is not what was asked for. It returns "" if there is none.
func (c *Content) Warning() string { return c.warning }

// Markdown returns the content as GitHub-flavoured Markdown.
func (c *Content) Markdown() string {
	text, err := markdown.Render(c.root)
	if err != nil {
		return markdown.Fenced(c.Text())
	}
	return text
}

// Text returns the content as plain text, with a blank line between blocks.
// The main text of a page that calls itself an article starts after its headline.
func (c *Content) Text() string {
	if c.isArticle {
		c = c.WithoutHeadline()
	}
	return plaintext.FromTree(c.root)
}

// HTML returns the content as a fragment of HTML. It is fetched markup, which
// must be sanitized before it is shown in a page.
func (c *Content) HTML() string {
	var markup strings.Builder
	for child := range c.root.ChildNodes() {
		_ = html.Render(&markup, child) // A Builder does not fail.
	}
	return markup.String()
}
