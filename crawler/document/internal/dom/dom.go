// Package dom has helpers for reading and changing an HTML tree.
package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Attr returns the value of an attribute, or "" if there is none.
func Attr(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// HasAttr reports whether an element has an attribute, even an empty one.
func HasAttr(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// SetAttr gives an attribute a value.
func SetAttr(n *html.Node, key, value string) {
	for i, a := range n.Attr {
		if a.Key == key {
			n.Attr[i].Val = value
			return
		}
	}
	n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
}

// RemoveAttr removes some attributes.
func RemoveAttr(n *html.Node, keys ...string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return slices.Contains(keys, a.Key) })
}

// HasWord reports whether an attribute lists any of some words, in any case.
func HasWord(n *html.Node, key string, words ...string) bool {
	for have := range strings.FieldsSeq(Attr(n, key)) {
		for _, want := range words {
			if len(have) == len(want) && strings.EqualFold(have, want) {
				return true
			}
		}
	}
	return false
}

// HasClass reports whether an element has any of some classes, in that very
// case. It is several times faster than [HasWord].
func HasClass(n *html.Node, names ...string) bool {
	classes := Attr(n, "class")
	for classes != "" {
		end := 0
		for end < len(classes) && classes[end] > ' ' {
			end++
		}
		if slices.Contains(names, classes[:end]) {
			return true
		}
		classes = classes[min(end+1, len(classes)):]
	}
	return false
}

// Is returns a test for some kinds of element.
func Is(elements ...atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return slices.Contains(elements, n.DataAtom) }
}

// Class returns a test for elements that have any of some classes.
func Class(names ...string) func(*html.Node) bool {
	return func(n *html.Node) bool { return HasWord(n, "class", names...) }
}

// IsHeading reports whether n is one of h1 to h6.
func IsHeading(n *html.Node) bool {
	return Is(atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6)(n)
}

// Outermost returns the nodes under n that match, but none that is inside another.
func Outermost(n *html.Node, match func(*html.Node) bool) []*html.Node {
	return appendOutermost(nil, n, match)
}

func appendOutermost(found []*html.Node, n *html.Node, match func(*html.Node) bool) []*html.Node {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if match(child) {
			found = append(found, child)
		} else {
			found = appendOutermost(found, child, match)
		}
	}
	return found
}

// First returns the first node under n that matches, or nil.
func First(n *html.Node, match func(*html.Node) bool) *html.Node {
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if match(child) {
			return child
		}
		if found := First(child, match); found != nil {
			return found
		}
	}
	return nil
}

// Holds reports whether any node under n matches.
func Holds(n *html.Node, match func(*html.Node) bool) bool { return First(n, match) != nil }

// Closest returns the nearest ancestor of n that matches, or nil.
func Closest(n *html.Node, match func(*html.Node) bool) *html.Node {
	for n = n.Parent; n != nil && !match(n); {
		n = n.Parent
	}
	return n
}

// Inside reports whether any ancestor of n matches.
func Inside(n *html.Node, match func(*html.Node) bool) bool { return Closest(n, match) != nil }

// Children returns the elements directly under n.
func Children(n *html.Node) (elements []*html.Node) {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			elements = append(elements, child)
		}
	}
	return elements
}

// Remove takes nodes out of their tree, if they are in one.
func Remove(nodes ...*html.Node) {
	for _, n := range nodes {
		if n != nil && n.Parent != nil {
			n.Parent.RemoveChild(n)
		}
	}
}

// Rename makes n another kind of HTML element.
func Rename(n *html.Node, element atom.Atom) {
	n.DataAtom, n.Data, n.Namespace = element, element.String(), ""
}

// NewElement returns an element, and moves some nodes into it.
func NewElement(element atom.Atom, children ...*html.Node) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: element, Data: element.String()}
	SetChildren(n, children...)
	return n
}

// NewText returns a text node.
func NewText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// SetChildren empties n, and moves some nodes into it.
func SetChildren(n *html.Node, children ...*html.Node) {
	for n.FirstChild != nil {
		n.RemoveChild(n.FirstChild)
	}
	for _, child := range children {
		Remove(child)
		n.AppendChild(child)
	}
}

// Clone returns a deep copy of n, with no parent.
func Clone(n *html.Node) *html.Node {
	c := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: slices.Clone(n.Attr)}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		c.AppendChild(Clone(child))
	}
	return c
}

// Text returns the text in n, with a newline for each break and after each
// paragraph, div and list item. Scripts and styles under n are left out.
func Text(n *html.Node) string {
	var text strings.Builder
	writeText(&text, n)
	return text.String()
}

func writeText(text *strings.Builder, n *html.Node) {
	if n.Type == html.TextNode {
		text.WriteString(n.Data)
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if isSource(child) {
			continue
		}
		writeText(text, child)
		if child.DataAtom == atom.Br || Is(atom.Div, atom.P, atom.Li)(child) && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
	}
}

// Line returns the text in n on one line, with single spaces.
func Line(n *html.Node) string { return OneLine(Text(n)) }

// OneLine trims text, and makes each run of white space one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Weight returns the bytes of text in some nodes, less the space around each
// piece. Scripts and styles under them do not count.
func Weight(nodes ...*html.Node) (bytes int) {
	for _, n := range nodes {
		if n.Type == html.TextNode {
			bytes += len(strings.TrimSpace(n.Data))
		}
		for child := n.FirstChild; child != nil; child = child.NextSibling {
			if !isSource(child) {
				bytes += Weight(child)
			}
		}
	}
	return bytes
}

// IsShort reports whether n has a [Weight] of at most limit, and no more nodes
// than that. Its cost does not grow with n.
func IsShort(n *html.Node, limit int) bool {
	weight, nodes := 0, 0
	for d := range n.Descendants() {
		if nodes++; d.Type == html.TextNode && !isSource(d.Parent) {
			weight += Weight(d)
		}
		if max(weight, nodes) > limit {
			return false
		}
	}
	return true
}

func isSource(n *html.Node) bool { return n.DataAtom == atom.Script || n.DataAtom == atom.Style }
