package markdown

import (
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

// pairFootnotes leaves the marks of footnotes only where both a note and a
// reference to it are under root, since Markdown hides a note with none. Notes
// move out of their lists, to the end.
func pairFootnotes(root *html.Node) {
	var notes, refs []*html.Node
	hasNote, hasRef := map[string]bool{}, map[string]bool{}
	for n := range root.Descendants() {
		if label := dom.Attr(n, normalize.NoteAttr); label != "" {
			notes, hasNote[label] = append(notes, n), true
		} else if label := dom.Attr(n, normalize.NoteRefAttr); label != "" {
			refs, hasRef[label] = append(refs, n), true
		}
	}
	for _, ref := range refs {
		if !hasNote[dom.Attr(ref, normalize.NoteRefAttr)] {
			dom.RemoveAttr(ref, normalize.NoteRefAttr)
		}
	}
	for _, note := range notes {
		if !hasRef[dom.Attr(note, normalize.NoteAttr)] {
			dom.RemoveAttr(note, normalize.NoteAttr)
			continue
		}
		list := note.Parent
		dom.Remove(note, dom.First(note, dom.Class(normalize.NoteLabelClass)))
		dom.Rename(note, atom.Div)
		root.AppendChild(note)
		if rule := elementBefore(list); rule != nil && rule.DataAtom == atom.Hr {
			dom.Remove(rule) // It set off the notes.
		}
	}
}

func footnote(ctx converter.Context, note *html.Node) string {
	return "\n\n[^" + dom.Attr(note, normalize.NoteAttr) + "]: " + indented(ctx, note, "    ") + "\n\n"
}

func elementBefore(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}
