// Package normalize rewrites a page's tree as plain HTML that says what a
// reader of the page sees. It undoes the habits of site generators, code
// highlighters and script frameworks, so that text, Markdown and the reader's
// article need to know none of them.
package normalize

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/filters"
)

// Marks that [Tree] sets, for what HTML has no element of its own.
const (
	// MathAttr marks a span whose text is TeX between $ signs, or a div whose
	// text is TeX between $$ signs.
	MathAttr = "data-tex"
	// NoteAttr marks a footnote, and NoteRefAttr a reference to it. Both hold its label.
	NoteAttr    = "data-note"
	NoteRefAttr = "data-note-ref"
	// NoteLabelClass marks the label that is shown at the start of a footnote.
	NoteLabelClass = "note-label"
	// EmbedClass marks the link that stands for a player or a frame.
	EmbedClass = "embedded"
)

// A page is a tree that is being rewritten.
type page struct {
	address    string        // clean, or empty
	base       *filters.Base // nil if the page has no sound address
	ids        map[string]*html.Node
	weight     int // of all its text, seen or not
	noscript   int // the weight of the text in its noscript elements
	delimiters []delimiter
	noteRefs   []noteRef
}

// Tree rewrites, in place, the tree of the page at an address. The page must
// have been parsed with scripting off. Whatever is never seen is removed, the
// head too, and addresses are made absolute. Classes, ids and roles stay, and
// so do buttons and fields, emptied, since they tell a form from prose.
func Tree(root *html.Node, address string) {
	p := &page{ids: map[string]*html.Node{}, base: Base(root, address)}
	p.address, _ = Resolve(nil, address)
	p.address, _, _ = strings.Cut(p.address, "#")
	var segments, expanders []*html.Node
	for n := range root.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		dom.RemoveAttr(n, MathAttr, NoteAttr, NoteRefAttr)
		id := dom.Attr(n, "id")
		if id == "" && n.DataAtom == atom.A {
			id = dom.Attr(n, "name")
		}
		if id != "" && p.ids[id] == nil {
			p.ids[id] = n
			if isSegmentID(id) {
				segments = append(segments, n)
			}
		}
		switch {
		case n.DataAtom == atom.Script:
			p.noteMathScript(n)
		case dom.HasAttr(n, "aria-expanded"):
			expanders = append(expanders, n)
		}
	}
	p.openAccordions(expanders)
	p.placeSegments(segments)
	p.weight = dom.Weight(root)
	p.noscript = dom.Weight(dom.Outermost(root, dom.Is(atom.Noscript))...)
	p.rewriteChildren(root)
	p.markFootnotes(root)
}

// Base returns what the references in a page are resolved against, or nil if
// it has no sound address.
func Base(root *html.Node, address string) *filters.Base {
	base, ok := filters.NewBase(address)
	if element := dom.First(root, func(n *html.Node) bool { return n.DataAtom == atom.Base && dom.HasAttr(n, "href") }); element != nil {
		declared, _ := Resolve(base, dom.Attr(element, "href"))
		if other, ok := filters.NewBase(declared); ok {
			return other
		}
	}
	if !ok {
		return nil
	}
	return base
}

// Resolve returns a reference as a clean web address, with its fragment. With
// no base, only an absolute reference resolves.
func Resolve(base *filters.Base, reference string) (address string, ok bool) {
	reference = strings.TrimSpace(reference)
	if base == nil {
		address, ok = filters.Clean(reference)
	} else {
		address, ok = base.Resolve(reference)
	}
	if _, fragment, _ := strings.Cut(reference, "#"); ok && fragment != "" && !strings.Contains(address, "#") {
		address += "#" + fragment
	}
	return address, ok
}

// An action says what is to become of an element that has been looked at.
type action int

const (
	descend action = iota // keep it, and rewrite what it holds
	keep                  // keep it as it is
	drop
)

func (p *page) rewriteChildren(parent *html.Node) {
	// A rule may remove later siblings of its element, but not the element.
	for n := parent.FirstChild; n != nil; {
		what := drop
		switch n.Type {
		case html.TextNode:
			n, what = p.splitFormulas(n), keep
		case html.ElementNode:
			what = p.rewrite(n)
		}
		if what == descend {
			p.rewriteChildren(n)
		}
		next := n.NextSibling
		if what == drop {
			parent.RemoveChild(n)
		}
		n = next
	}
}

func (p *page) rewrite(n *html.Node) action {
	if what := rewriteMath(n); what != descend {
		return what
	}
	if p.isUnseen(n) || isControl(n) {
		return drop
	}
	switch n.DataAtom {
	case atom.A:
		return p.rewriteLink(n)
	case atom.Img:
		return p.rewritePicture(n)
	case atom.Noscript:
		return p.rewriteNoscript(n)
	case atom.Iframe, atom.Video, atom.Audio, atom.Embed, atom.Object:
		return p.rewriteEmbed(n)
	case atom.Pre, atom.Xmp, atom.Listing:
		return rewriteCode(n)
	case atom.Table:
		rewriteCodeTable(n)
	case atom.Input:
		return rewriteCheckbox(n)
	case atom.Rt:
		rewriteReading(n)
	case atom.Template: // The others are unseen.
		dom.Rename(n, atom.Div)
	case atom.Button:
		return rewriteButton(n)
	case atom.Select, atom.Textarea:
		dom.SetChildren(n)
	case atom.Div, atom.Code:
		if isCodeBlock(n) {
			return rewriteCode(n)
		}
	case atom.Q:
		if first, _ := utf8.DecodeRuneInString(dom.Text(n)); !unicode.Is(unicode.Quotation_Mark, first) {
			enclose(n, "“", "”")
		}
	case atom.Span:
		if dom.HasClass(n, "sidenote", "marginnote") {
			enclose(n, " (", ")")
		}
	case 0:
		if n.Data == "amp-img" && !dom.Holds(n, dom.Is(atom.Img)) {
			dom.Rename(n, atom.Img)
			dom.SetChildren(n)
			return p.rewritePicture(n)
		}
		if dom.HasAttr(n, "videoid") {
			return p.rewriteEmbed(n)
		}
	}
	if len(n.Attr) > 0 {
		p.rewriteTabs(n)
		rewriteAdmonition(n)
	}
	return descend
}

// hasStyle reports whether an element's own style has a declaration, which is
// given in lower case and with no spaces.
func hasStyle(n *html.Node, declaration string) bool {
	for have := range strings.SplitSeq(dom.Attr(n, "style"), ";") {
		if strings.HasPrefix(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(have), " ", "")), declaration) {
			return true
		}
	}
	return false
}

func hasClassPrefix(n *html.Node, prefix string) bool {
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if strings.HasPrefix(class, prefix) {
			return true
		}
	}
	return false
}

// sibling returns the element next to n, in the direction that step goes, or
// nil if there is none or if text lies between them.
func sibling(n *html.Node, step func(*html.Node) *html.Node) *html.Node {
	for n = step(n); n != nil && n.Type != html.ElementNode; n = step(n) {
		if dom.Weight(n) > 0 {
			return nil
		}
	}
	return n
}

// isEdge reports whether only white space lies beyond n, in the direction that step goes.
func isEdge(n *html.Node, step func(*html.Node) *html.Node) bool {
	for n = step(n); n != nil && n.Type != html.ElementNode && dom.Weight(n) == 0; {
		n = step(n)
	}
	return n == nil
}

// isInSentence reports whether text stands right before and right after n.
func isInSentence(n *html.Node) bool {
	isText := func(n *html.Node) bool { return n != nil && n.Type == html.TextNode && dom.Weight(n) > 0 }
	return isText(n.PrevSibling) && isText(n.NextSibling)
}

func before(n *html.Node) *html.Node { return n.PrevSibling }
func after(n *html.Node) *html.Node  { return n.NextSibling }

// setLabel makes n a paragraph that holds some text in bold.
func setLabel(n *html.Node, text string) {
	dom.Rename(n, atom.P)
	dom.SetChildren(n, dom.NewElement(atom.Strong, dom.NewText(text)))
}

// visibleLine returns the text of a label, without that of its icons.
func visibleLine(n *html.Node) string {
	dom.Remove(dom.Outermost(n, dom.Is(atom.Svg))...)
	return dom.Line(n)
}
