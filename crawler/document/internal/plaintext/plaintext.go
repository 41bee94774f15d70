// Package plaintext lays out HTML as plain text, with a blank line between
// blocks and preformatted text as it stands.
package plaintext

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

// FromTree returns the text of a tree, whether or not it is visible.
func FromTree(root *html.Node) string {
	var w writer
	w.node(root)
	return w.String()
}

func (w *writer) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.text(n.Data)
		return
	}
	if (n.DataAtom == atom.Sup || n.DataAtom == atom.Sub) && w.pre == 0 {
		w.text(normalize.Script(n))
		return
	}
	w.open(n.DataAtom)
	for child := range n.ChildNodes() {
		if child.DataAtom != atom.Script && child.DataAtom != atom.Style {
			w.node(child)
		}
	}
	w.close(n.DataAtom)
}

// FromMarkup returns all the text that a browser would show. It builds no tree,
// so it takes linear time on any input.
func FromMarkup(text []byte) string {
	var w writer
	var hidden html.Token // the element being skipped
	depth := 0            // how many of its kind are open
	for tokens := html.NewTokenizer(bytes.NewReader(text)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.SelfClosingTagToken || token.DataAtom == atom.Noscript || token.DataAtom == atom.Noframes {
			tokens.NextIsNotRawText()
		}
		switch {
		case depth > 0:
			if token.Type == html.StartTagToken && token.Data == hidden.Data {
				depth++
			} else if token.Type == html.EndTagToken && token.Data == hidden.Data {
				depth--
			}
		case token.Type == html.TextToken:
			w.text(token.Data)
		case token.Type == html.StartTagToken && isHidden(token.DataAtom, token.Attr) && needsEndTag(token.DataAtom):
			hidden, depth = token, 1
		case token.Type == html.EndTagToken:
			w.close(token.DataAtom)
		default:
			w.open(token.DataAtom)
		}
	}
	return w.String()
}

func isHidden(element atom.Atom, attributes []html.Attribute) bool {
	switch element {
	case atom.Title, atom.Script, atom.Style, atom.Template, atom.Iframe, atom.Noembed, atom.Svg, atom.Canvas,
		atom.Audio, atom.Video, atom.Select, atom.Annotation, atom.Rp:
		return true
	case atom.Html, atom.Body:
		return false // some pages hide everything until a script has run
	}
	for _, a := range attributes {
		if a.Key == "hidden" || a.Key == "aria-hidden" && a.Val == "true" ||
			a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none") {
			return true
		}
	}
	return false
}

// needsEndTag is false for an element whose end cannot be found without a tree.
func needsEndTag(element atom.Atom) bool {
	switch element {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr,
		atom.P, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Thead, atom.Tbody, atom.Tfoot, atom.Option, atom.Rp:
		return false
	}
	return true
}
