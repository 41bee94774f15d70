package maincontent

import (
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// prune removes the blocks that are not kept, and the elements that held only those.
func (p *Page) prune(kept []bool) {
	before := make([]int, len(kept)+1) // how many blocks are kept before each
	for i, b := range p.Blocks {
		if before[i+1] = before[i]; kept[i] {
			before[i+1]++
		} else {
			dom.Remove(b.texts...)
		}
	}
	holdsKept := func(e int) bool { return before[p.elements[e].end] > before[p.elements[e].first] }
	for i, e := range p.elements {
		// Only the outermost of the elements with no kept text needs a decision.
		if e.parent >= 0 && holdsKept(e.parent) && !holdsKept(i) {
			parent := &p.elements[e.parent]
			isAmongText := before[parent.first] < before[e.first] && before[e.end] < before[parent.end]
			if (!isAmongText || !p.isGallery(i)) && !p.belongsWithText(i, kept) {
				remove(e.node)
			}
		}
	}
}

// isGallery is true of one or more figures, with no other text than captions.
func (p *Page) isGallery(i int) bool {
	e := &p.elements[i]
	isFigure := dom.Is(atom.Figure)
	return e.images > 0 && e.inside&(inNav|inAside|inFooter) == 0 && p.within(i).linked*2 <= p.within(i).words && holdsPicture(e.node) &&
		(isFigure(e.node) || dom.Holds(e.node, isFigure) && dom.Weight(dom.Outermost(e.node, isFigure)...) == dom.Weight(e.node))
}

// belongsWithText decides on an element that has no kept text, though its parent has.
func (p *Page) belongsWithText(i int, kept []bool) bool {
	e, parent := &p.elements[i], &p.elements[p.elements[i].parent]
	after := e.first > parent.first && kept[e.first-1]
	before := e.end < parent.end && kept[e.end]
	const caption = 60 // words
	switch tag := e.node.DataAtom; {
	case tag == atom.Td || tag == atom.Th:
		return e.first == e.end // An empty cell keeps the columns in line.
	case e.inside&(inNav|inAside|inFooter)&^parent.inside != 0:
		return false
	case e.images > 0 && e.first == e.end:
		return parent.end-parent.first == 1 || (after || before) && holdsPicture(e.node)
	case e.images > 0:
		return (after && before || after && e.end == parent.end || before && tag == atom.Figure) &&
			e.end-e.first <= 2 && p.within(i).words <= caption && p.within(i).linked*2 <= p.within(i).words && holdsPicture(e.node)
	case tag == atom.Hr:
		return after && before
	}
	// Highlighters put spaces in elements of their own.
	return e.first == e.end && e.controls == 0 && (e.block != i || after && before) &&
		(e.first > 0 && kept[e.first-1] || e.first < len(kept) && kept[e.first])
}

// holdsPicture is false of icons and avatars, which state a small width.
func holdsPicture(n *html.Node) bool {
	const smallest = 100
	isPicture := func(n *html.Node) bool {
		width, err := strconv.Atoi(dom.Attr(n, "width"))
		return n.DataAtom == atom.Img && (err != nil || width >= smallest)
	}
	return isPicture(n) || dom.Holds(n, isPicture)
}

// remove takes an element out, and keeps the text on either side of it apart.
func remove(n *html.Node) {
	previous := n.PrevSibling
	if previous != nil && previous.Type == html.TextNode && dom.Weight(previous) == 0 {
		previous = previous.PrevSibling
	}
	if startsBlock(n) && previous != nil && !startsBlock(previous) && dom.Weight(previous) > 0 {
		n.Parent.InsertBefore(dom.NewElement(atom.Div), n)
	}
	dom.Remove(n)
}
