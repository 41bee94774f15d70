package normalize

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

var (
	noteRefClasses  = []string{"footnote-ref", "footnote-reference", "footnote-anchor", "footnote", "footnoteRef"}
	backlinkClasses = []string{"footnote-backref", "footnote-back", "footnote-return", "reversefootnote", "data-footnote-backref", "mw-cite-backlink", "backrefs", "footnote-number", "footnote-definition-label"}
)

const longestNoteLabel = 16

// A noteRef is a link that looks like a reference to a footnote.
type noteRef struct {
	link, note *html.Node
	label      string
}

// noteReference remembers a link to an id in the page, if it may lead to a footnote.
func (p *page) noteReference(a *html.Node, id, text string) {
	if decoded, err := url.PathUnescape(id); err == nil && p.ids[id] == nil {
		id = decoded
	}
	label := strings.Trim(text, "[]() ")
	if p.ids[id] == nil || label == "" || len(label) > longestNoteLabel {
		return
	}
	fromWordProcessor := text == "["+label+"]" && dom.HasAttr(a, "name")
	if fromWordProcessor || dom.HasWord(a, "role", "doc-noteref", "doc-biblioref") ||
		dom.HasClass(a, noteRefClasses...) || a.Parent.DataAtom == atom.Sup || dom.Holds(a, dom.Is(atom.Sup)) {
		p.noteRefs = append(p.noteRefs, noteRef{a, p.ids[id], label})
	}
}

// markFootnotes pairs references with their notes, and removes the links that lead back.
func (p *page) markFootnotes(root *html.Node) {
	used := map[string]bool{}
	for _, ref := range p.noteRefs {
		note := noteAround(ref.note)
		isNote := func(n *html.Node) bool { return n == note }
		inPage := func(n *html.Node) bool { return dom.Inside(n, func(n *html.Node) bool { return n == root }) }
		if note == nil || !inPage(note) || !inPage(ref.link) || dom.Inside(ref.link, isNote) {
			continue
		}
		label := dom.Attr(note, NoteAttr)
		if label == "" {
			label = ref.label
			for n := len(used) + 1; used[label] || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789") != ""; n++ {
				label = "n" + strconv.Itoa(n)
			}
			used[label] = true
			dom.SetAttr(note, NoteAttr, label)
			dom.Remove(dom.Outermost(note, func(n *html.Node) bool { return isBacklink(n, ref.label) })...)
			if note.DataAtom != atom.Li {
				addNoteLabel(note, label)
			}
		}
		mark := ref.link
		if mark.Parent.DataAtom == atom.Sup && dom.IsShort(mark.Parent, longestNoteLabel) && dom.Weight(mark.Parent) == dom.Weight(mark) {
			mark = mark.Parent
		}
		dom.Rename(mark, atom.Sup)
		mark.Attr = []html.Attribute{{Key: NoteRefAttr, Val: label}}
		dom.SetChildren(mark, dom.NewText("["+label+"]"))
	}
}

// noteAround returns the footnote that an id marks, or nil if that is something
// else, such as a section or a reference that a note leads back to.
func noteAround(target *html.Node) *html.Node {
	// Word processors start a note with a link back to its reference.
	linksBack := strings.Contains(dom.Attr(target, "href"), "#") && dom.HasAttr(target, "name") && isEdge(target, before)
	if dom.Is(atom.A, atom.Span)(target) && target.Parent != nil && (linksBack || dom.HasClass(target.Parent, "footnote")) {
		target = target.Parent
	}
	const longest = 8192
	if !dom.Is(atom.Li, atom.P, atom.Div, atom.Aside)(target) || !dom.IsShort(target, longest) || dom.Holds(target, dom.IsHeading) {
		return nil
	}
	if target.DataAtom == atom.Aside {
		dom.Rename(target, atom.Div) // It is part of the text, and not beside it.
		if list := target.Parent; list != nil && dom.HasClass(list, "footnote-list") {
			dom.Rename(list, atom.Div)
		}
	}
	return target
}

// isBacklink is true of what leads from a note back to the text: an arrow, or the note's own label.
func isBacklink(n *html.Node, label string) bool {
	if dom.HasClass(n, backlinkClasses...) || dom.HasWord(n, "role", "doc-backlink") {
		return true
	}
	if !dom.HasClass(n, "label") && (n.DataAtom != atom.A || !strings.Contains(dom.Attr(n, "href"), "#")) {
		return false
	}
	return slices.Contains([]string{label, "↩", "↑", "^", "⤴"}, strings.Trim(strings.ToLower(dom.Line(n)), "[]().\ufe0e\ufe0f"))
}

// addNoteLabel shows the label of a note that no list numbers.
func addNoteLabel(note *html.Node, label string) {
	mark := dom.NewElement(atom.Span, dom.NewText("["+label+"] "))
	dom.SetAttr(mark, "class", NoteLabelClass)
	if first := dom.First(note, func(n *html.Node) bool { return n.Type == html.TextNode && dom.Weight(n) > 0 }); first != nil {
		if paragraph := dom.Closest(first, func(n *html.Node) bool { return n == note || n.DataAtom == atom.P }); paragraph != nil {
			paragraph.InsertBefore(mark, paragraph.FirstChild)
		}
	}
}
