package normalize

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// isUnseen reports whether a reader of the page never sees an element as content.
func (p *page) isUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Link, atom.Meta, atom.Noembed, atom.Noframes, atom.Svg,
		atom.Canvas, atom.Datalist, atom.Dialog, atom.Rp:
		return true
	case atom.Template:
		return !dom.HasAttr(n, "shadowrootmode")
	case atom.Html, atom.Body:
		return false
	}
	// The text of such an icon is its name, which a font draws as a picture.
	isIcon := (n.DataAtom == atom.I || n.DataAtom == atom.Span) && (hasClassPrefix(n, "material-icons") || hasClassPrefix(n, "material-symbols"))
	return isIcon || isHidden(n) && !isFolded(n) && !p.isWholePage(n)
}

// isFolded is true of prose that a click on its heading or its tab would show.
func isFolded(n *html.Node) bool {
	classes := strings.ToLower(dom.Attr(n, "class"))
	has := func(word string) bool { return strings.Contains(classes, word) }
	return (isTabPanel(n) || slices.ContainsFunc([]string{"accordion", "faq", "answer", "collaps", "toggle"}, has)) && !has("nav") && !has("menu") &&
		dom.Weight(n) > 2*dom.Weight(dom.Outermost(n, dom.Is(atom.A, atom.Label, atom.Button))...) && dom.Holds(n, dom.Is(atom.P, atom.Li, atom.Pre))
}

// rewriteButton keeps what a button holds where that is content: an accordion's
// heading, a picture that it enlarges, or a part of a sentence.
func rewriteButton(n *html.Node) action {
	zooms := dom.Holds(n, dom.Is(atom.Img)) && dom.Weight(n) == 0 && dom.Inside(n, dom.Is(atom.Figure, atom.P))
	if zooms || isInSentence(n) || dom.HasAttr(n, "aria-expanded") || dom.Inside(n, dom.IsHeading) || dom.Holds(n, dom.IsHeading) {
		dom.Rename(n, atom.Span)
		return descend
	}
	dom.SetChildren(n)
	return keep
}

func isHidden(n *html.Node) bool {
	hidden := false
	for _, a := range n.Attr {
		switch a.Key {
		case "role":
			if a.Val == "tabpanel" {
				return false // It is one click away.
			}
		case "hidden":
			hidden = hidden || a.Val != "until-found"
		case "aria-hidden":
			hidden = hidden || strings.EqualFold(a.Val, "true")
		case "style":
			hidden = hidden || hasStyle(n, "display:none")
		}
	}
	return hidden
}

// isWholePage is true of a wrapper around most of a page. One is hidden until
// a script has run, or while a dialog is open.
func (p *page) isWholePage(n *html.Node) bool {
	const least = 500
	weight := dom.Weight(n)
	return weight >= least && weight*2 > p.weight && dom.Holds(n, dom.Is(atom.P, atom.H1))
}

func unhide(n *html.Node) { dom.RemoveAttr(n, "hidden", "aria-hidden", "style") }

// openAccordions shows the sections that some buttons would open. The buttons
// of menus look the same, but stand in no heading and open no prose.
func (p *page) openAccordions(buttons []*html.Node) {
	seen := map[*html.Node]bool{}
	for _, button := range buttons {
		section := p.ids[dom.Attr(button, "aria-controls")]
		if section == nil || seen[section] || !isHidden(section) || dom.HasAttr(button, "aria-haspopup") {
			continue
		}
		seen[section] = true
		if dom.IsHeading(button.Parent) || dom.Holds(button, dom.IsHeading) || dom.HasWord(section, "role", "region") || strings.HasSuffix(dom.Line(button), "?") {
			unhide(section)
		}
	}
}

// rewriteNoscript keeps a picture, and a page that is all in noscript. The rest
// only asks for scripts.
func (p *page) rewriteNoscript(n *html.Node) action {
	const longestPlea = 300
	if p.noscript*2 > p.weight && (dom.Weight(n) > longestPlea || dom.Holds(n, dom.IsHeading)) {
		dom.Rename(n, atom.Div)
		return descend
	}
	if dom.Weight(n) > dom.Weight(dom.Outermost(n, dom.Is(atom.Figcaption))...) || !dom.Holds(n, dom.Is(atom.Img, atom.Iframe)) {
		return drop
	}
	// The element that a script would have filled stands beside it.
	for _, twin := range []*html.Node{sibling(n, before), sibling(n, after)} {
		if twin != nil && twin.DataAtom != atom.Noscript && p.repeats(n, twin) {
			return drop
		}
	}
	dom.Rename(n, atom.Span)
	return descend
}

// repeats reports whether twin shows the same picture or player as a noscript.
func (p *page) repeats(noscript, twin *html.Node) bool {
	isMedia := dom.Is(atom.Img, atom.Iframe)
	inner := dom.First(noscript, isMedia)
	if twin.DataAtom == atom.Picture {
		twin = dom.First(twin, isMedia)
	}
	switch {
	case twin == nil:
		return false
	case twin.DataAtom == atom.A: // A player that has been rewritten.
		return inner.DataAtom == atom.Iframe && dom.Attr(twin, "href") == p.source(inner)
	}
	return isMedia(twin) && p.source(twin) != "" && (p.source(twin) == p.source(inner) || lazySource(twin) != "")
}

// isSegmentID is true of the ids that React gives to streamed content, such as "S:1f".
func isSegmentID(id string) bool {
	_, number, ok := strings.Cut(id, "S:")
	return ok && number != "" && strings.Trim(number, "0123456789abcdef") == ""
}

// placeSegments does what React's scripts do with content that was streamed
// into hidden elements. Segment S:n takes the place of the template P:n, or of
// the template B:n and the fallback after it.
func (p *page) placeSegments(segments []*html.Node) {
	for _, segment := range segments {
		prefix, number, _ := strings.Cut(dom.Attr(segment, "id"), "S:")
		slot := p.ids[prefix+"P:"+number]
		if slot == nil {
			if slot = p.ids[prefix+"B:"+number]; slot != nil && canHold(slot, segment) {
				removeFallback(slot)
			}
		}
		if slot == nil || !canHold(slot, segment) {
			unhide(segment)
			continue
		}
		for child := segment.FirstChild; child != nil; child = segment.FirstChild {
			segment.RemoveChild(child)
			slot.Parent.InsertBefore(child, slot)
		}
	}
}

// canHold reports whether moving a segment to a slot leaves a tree, and one of
// bounded depth.
func canHold(slot, segment *html.Node) bool {
	const deepest = 256
	depth := 0
	for ancestor := range slot.Ancestors() {
		if depth++; ancestor == segment || depth > deepest {
			return false
		}
	}
	return depth > 0 && slot.DataAtom == atom.Template
}

// removeFallback removes what stands between a template and the comment that
// ends its boundary. Boundaries nest.
func removeFallback(template *html.Node) {
	var fallback []*html.Node
	depth := 0
	for n := template.NextSibling; n != nil; n = n.NextSibling {
		switch {
		case n.Type != html.CommentNode:
		case n.Data == "/$" && depth == 0:
			dom.Remove(fallback...)
			return
		case n.Data == "/$":
			depth--
		case strings.HasPrefix(n.Data, "$"):
			depth++
		}
		const longest = 1000
		if fallback = append(fallback, n); len(fallback) > longest {
			return
		}
	}
}
