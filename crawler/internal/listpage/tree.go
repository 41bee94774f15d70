package listpage

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A node is an element or a piece of text, with what the finder needs to know
// of it. A page's nodes stand in one slice, in document order.
type node struct {
	*html.Node
	parent *node
	// index and end bound the node and its descendants in that slice.
	index, end int
	// chars counts the letters and digits inside, and linkChars those in links.
	chars, linkChars int
	links            int
	// link is the clean address of an anchor that leads to another page.
	link string
	// names are the roles that the element's class, id and the like suggest.
	names role
	// area has the roles of the element and its ancestors that mark an area.
	area role
	// heading and anchor are the nearest of each around the node, or itself.
	heading, anchor *node
}

// add appends n and its descendants to the page's nodes.
func (p *Page) add(n *html.Node, parent *node) {
	if n.Type != html.TextNode && n.Type != html.ElementNode || isInvisible(n.DataAtom) {
		return
	}
	e := &node{Node: n, parent: parent, index: len(p.nodes)}
	p.nodes = append(p.nodes, e)
	if parent != nil {
		e.area, e.heading, e.anchor = parent.area, parent.heading, parent.anchor
	}
	if n.Type == html.TextNode {
		e.chars = countChars(n.Data)
	} else {
		p.describe(e)
	}
	for child := range n.ChildNodes() {
		p.add(child, e)
	}
	e.end = len(p.nodes)
	if e.DataAtom == atom.A && e.attr("href") != "" {
		e.linkChars = e.chars
	}
	if parent != nil {
		parent.chars += e.chars
		parent.linkChars += e.linkChars
		parent.links += e.links
	}
}

func (p *Page) describe(e *node) {
	e.names = p.rolesOf(e)
	e.area |= e.names & areas
	if e.rank() > 0 {
		e.heading = e
	}
	if e.DataAtom == atom.A {
		if link := p.resolve(e.attr("href")); link != "" && link != p.address {
			e.link, e.links, e.anchor = link, 1, e
		}
	}
}

func isInvisible(a atom.Atom) bool {
	switch a {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Select, atom.Textarea, atom.Iframe, atom.Noscript:
		return true
	}
	return false
}

// countChars counts letters and digits. One that stands for a whole syllable
// counts as three, so that lengths mean the same in every script.
func countChars(text string) (n int) {
	for _, r := range text {
		switch {
		case r >= 0x2E80 && unicode.IsLetter(r):
			n += 3
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			n++
		}
	}
	return n
}

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func (n *node) attr(name string) string { return attr(n.Node, name) }
func (n *node) is(r role) bool          { return n.names&r != 0 }
func (n *node) isText() bool            { return n.Type == html.TextNode }
func (n *node) holds(other *node) bool  { return n.index <= other.index && other.index < n.end }

// rank returns the level of a heading, or 0.
func (n *node) rank() int {
	return 1 + slices.Index([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, n.DataAtom)
}

func (n *node) isInline() bool {
	switch n.DataAtom {
	case atom.A, atom.Abbr, atom.B, atom.Bdi, atom.Big, atom.Cite, atom.Code, atom.Em, atom.Font, atom.I, atom.Img, atom.Mark,
		atom.Q, atom.S, atom.Small, atom.Span, atom.Strong, atom.Sub, atom.Sup, atom.Time, atom.Tt, atom.U, atom.Wbr:
		return true
	}
	return n.isText()
}

// block returns the nearest element around n that is not inline.
func (n *node) block() *node {
	for n.isInline() && n.parent != nil {
		n = n.parent
	}
	return n
}

// inside returns n and its descendants.
func (p *Page) inside(n *node) []*node { return p.nodes[n.index:n.end] }

// after yields the siblings that follow n.
func (p *Page) after(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for at := n.end; n.parent != nil && at < n.parent.end && yield(p.nodes[at]); {
			at = p.nodes[at].end
		}
	}
}

// before yields the siblings that precede n, nearest first.
func (p *Page) before(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for at := n; at.parent != nil && at.index-1 > at.parent.index; {
			for at = p.nodes[at.index-1]; at.parent != n.parent; {
				at = at.parent
			}
			if !yield(at) {
				return
			}
		}
	}
}

// maxText bounds a title or a summary, in bytes.
const maxText = 1000

// text returns the start of what a sighted reader sees in n, on one line.
func (p *Page) text(n *node) string { return p.textWithout(n, func(*node) bool { return false }) }

// textWithout is text, less the elements that omit picks.
func (p *Page) textWithout(n *node, omit func(*node) bool) string {
	var out []byte
	var block *node
	for at := n.index; at < n.end && len(out) < 4*maxText; at++ {
		switch e := p.nodes[at]; {
		case e != n && (e.is(unseen) || omit(e)):
			at = e.end - 1
		case e.DataAtom == atom.Br:
			out = append(out, ' ')
		case e.isText():
			if e.block() != block {
				out, block = append(out, ' '), e.block()
			}
			out = append(out, squeeze(e.Data)...)
		}
	}
	return shorten(strings.Join(strings.Fields(string(out)), " "))
}

// squeeze reduces the white space at each end of text to one space.
func squeeze(text string) string {
	if trimmed := strings.TrimLeftFunc(text, unicode.IsSpace); trimmed != text {
		text = " " + trimmed
	}
	if trimmed := strings.TrimRightFunc(text, unicode.IsSpace); trimmed != text {
		text = trimmed + " "
	}
	return text
}

func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	end := maxText
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
