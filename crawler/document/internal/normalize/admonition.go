package normalize

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// An admonitionStyle is one generator's markup for a note or a warning in a box.
type admonitionStyle struct {
	name   string   // that of its fixture, in testdata/admonitions
	boxes  []string // classes
	title  string   // how its class starts
	common bool     // the class is so common a word that the box needs a title, or a paragraph near it
}

var noteKinds = []string{"note", "tip", "info", "important", "caution", "warning", "danger", "hint", "example", "question", "success", "failure", "bug", "abstract"}

var admonitionStyles = []admonitionStyle{
	{name: "docusaurus", boxes: []string{"theme-admonition"}, title: "admonitionHeading"},
	{name: "sphinx", boxes: []string{"admonition"}, title: "admonition-title"}, // and MkDocs
	{name: "github", boxes: []string{"markdown-alert"}, title: "markdown-alert-title"},
	{name: "asciidoctor", boxes: []string{"admonitionblock"}, title: "icon"},
	{name: "vitepress", boxes: []string{"custom-block"}, title: "custom-block-title", common: true},
	{name: "starlight", boxes: []string{"starlight-aside"}, title: "starlight-aside__title"},
	{name: "mdn", boxes: []string{"notecard"}},
	{name: "quarto", boxes: []string{"callout"}, title: "callout-title", common: true},
	{name: "docsy", boxes: []string{"alert"}, title: "alert-heading", common: true},
	{name: "relearn", boxes: []string{"notice", "notices"}, title: "box-label", common: true},
	{name: "docbook", boxes: []string{"note", "tip", "important", "caution", "warning"}, title: "title", common: true},
}

// rewriteAdmonition makes a note in a box into a quotation, with its title in bold.
func rewriteAdmonition(box *html.Node) {
	if box.DataAtom == atom.Details && dom.HasClass(box, noteKinds...) {
		quote(box, dom.First(box, dom.Is(atom.Summary)))
		return
	}
	if !dom.Is(atom.Div, atom.Aside, atom.Section)(box) {
		return
	}
	for _, style := range admonitionStyles {
		if !dom.HasClass(box, style.boxes...) {
			continue
		}
		if title := style.titleOf(box); title != nil || !style.common || isAmongProse(box) {
			quote(box, title)
			return
		}
	}
}

func isAmongProse(box *html.Node) bool {
	const farthest = 3 // elements
	for _, step := range []func(*html.Node) *html.Node{before, after} {
		for n, seen := sibling(box, step), 0; n != nil && seen < farthest; n, seen = sibling(n, step), seen+1 {
			if n.DataAtom == atom.P || n.DataAtom == atom.Pre {
				return true
			}
		}
	}
	return false
}

// titleOf returns a box's title, which comes before any other text in it.
func (s admonitionStyle) titleOf(box *html.Node) *html.Node {
	first := dom.First(box, func(n *html.Node) bool {
		if n.Type == html.TextNode {
			return dom.Weight(n) > 0
		}
		return s.title != "" && hasClassPrefix(n, s.title)
	})
	if first == nil || first.Type == html.TextNode {
		return nil
	}
	return first
}

func quote(box, title *html.Node) {
	dom.Rename(box, atom.Blockquote)
	if title == nil {
		return
	}
	text := visibleLine(title)
	if icon := dom.First(title, func(n *html.Node) bool { return dom.HasAttr(n, "title") }); text == "" && icon != nil {
		text = dom.Attr(icon, "title")
	}
	if title.DataAtom == atom.Td { // Asciidoctor lays the box out as a table.
		cells := dom.Children(title.Parent)
		for _, cell := range cells {
			dom.Rename(cell, atom.Div)
		}
		dom.SetChildren(box, cells...)
	}
	unhide(title)
	setLabel(title, text)
}
