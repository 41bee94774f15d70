package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

// simplify rewrites what Markdown cannot say as what it can.
func simplify(root *html.Node) {
	pairFootnotes(root)
	cleanText(root)
	simplifyUnder(root, 0)
}

// cleanText makes text printable, and joins the pieces that removals have left
// side by side, which the converter would do in quadratic time.
func cleanText(parent *html.Node) {
	for n := range parent.ChildNodes() {
		if n.Type != html.TextNode {
			cleanText(n)
			continue
		}
		pieces := []string{n.Data}
		for n.NextSibling != nil && n.NextSibling.Type == html.TextNode {
			pieces = append(pieces, n.NextSibling.Data)
			dom.Remove(n.NextSibling)
		}
		n.Data = printable(strings.Join(pieces, ""))
	}
}

func simplifyUnder(parent *html.Node, indents int) {
	// Each level indents all the lines below it, so depth multiplies size.
	const mostIndents = 16
	for n := range parent.ChildNodes() {
		depth := indents
		switch n.DataAtom {
		case atom.Pre:
			simplifyCode(n)
			continue
		case atom.Table:
			if isLayout(n) {
				unwrapTable(n)
			}
		case atom.A:
			if dom.Holds(n, isBlock) {
				dom.Rename(n, blockLink)
			}
		case atom.Input:
			simplifyCheckbox(n)
		case atom.Dt, atom.Summary:
			simplifyTerm(n)
		case atom.Code, atom.Tt, atom.Kbd, atom.Samp:
			if dom.Holds(n, dom.Is(atom.Pre)) {
				dom.Rename(n, atom.Div)
			}
		case atom.Em, atom.I:
			if isItalicCode(n) {
				dom.Rename(n, italicCode)
			}
			moveClosingMark(n)
		case atom.Strong, atom.B:
			moveClosingMark(n)
		case atom.Blockquote, atom.Ul, atom.Ol:
			if depth++; depth > mostIndents {
				dom.Rename(n, atom.Div)
			}
		}
		simplifyUnder(n, depth)
	}
}

// These hide elements from the converter's own rewriting, under names that
// a normalized tree does not use.
const (
	// italicCode would be set between spaces, even before a full stop.
	italicCode = atom.Template
	// blockLink would lose its headings, lists and code.
	blockLink = atom.Dialog
	// checkbox would be removed.
	checkbox = atom.Canvas
)

func isBlock(n *html.Node) bool {
	return dom.IsHeading(n) || dom.Is(atom.P, atom.Pre, atom.Li, atom.Table, atom.Blockquote)(n)
}

// isItalicCode is true of emphasis around one code span, as DocBook writes a
// parameter, unless it touches a word: there Markdown does need the spaces.
func isItalicCode(n *html.Node) bool {
	if n.FirstChild == nil || n.FirstChild != n.LastChild || n.FirstChild.DataAtom != atom.Code || dom.Weight(n) == 0 {
		return false
	}
	apart := func(sibling *html.Node, edge func(string) (rune, int)) bool {
		if sibling == nil {
			return dom.Is(atom.P, atom.Td, atom.Li, atom.Dt, atom.Dd)(n.Parent)
		}
		r, _ := edge(sibling.Data)
		return sibling.Type == html.TextNode && (unicode.IsSpace(r) || unicode.IsPunct(r))
	}
	return apart(n.PrevSibling, utf8.DecodeLastRuneInString) && apart(n.NextSibling, utf8.DecodeRuneInString)
}

// moveClosingMark takes punctuation out of the end of emphasis that a word
// follows at once, since Markdown does not close the emphasis in "**Note:**Text".
func moveClosingMark(n *html.Node) {
	last, next := n.LastChild, n.NextSibling
	if last == nil || next == nil || last.Type != html.TextNode || next.Type != html.TextNode {
		return
	}
	if first, _ := utf8.DecodeRuneInString(next.Data); unicode.IsLetter(first) || unicode.IsDigit(first) {
		words := strings.TrimRightFunc(last.Data, unicode.IsPunct)
		last.Data, next.Data = words, last.Data[len(words):]+next.Data
	}
}

// simplifyCode leaves a code block with its text and its language alone.
func simplifyCode(pre *html.Node) {
	text, language := dom.Text(pre), ""
	if code := dom.First(pre, dom.Is(atom.Code)); code != nil {
		language = strings.TrimPrefix(dom.Attr(code, "class"), "language-")
	}
	pre.Attr = nil
	if !dom.Inside(pre, dom.Is(atom.Td, atom.Th)) {
		pre.Attr = []html.Attribute{{Key: "class", Val: "language-" + language}}
		dom.SetChildren(pre, dom.NewText(text))
		return
	}
	// A cell is one line, so there each line of code is a span.
	var lines []*html.Node
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, dom.NewElement(atom.Div, dom.NewElement(atom.Code, dom.NewText(line))))
		}
	}
	dom.Rename(pre, atom.Div)
	dom.SetChildren(pre, lines...)
}

// simplifyTerm sets off a term from its definition: as code if it is one of
// Sphinx's signatures, and else in bold if it has no markup of its own.
func simplifyTerm(dt *html.Node) {
	switch {
	case dom.HasWord(dt, "class", "sig"):
		dom.SetChildren(dt, dom.NewElement(atom.Code, dom.NewText(dom.OneLine(dom.Text(dt)))))
	case !dom.Holds(dt, func(n *html.Node) bool {
		return n.Type == html.ElementNode && (n.DataAtom != atom.Span || dom.HasAttr(n, normalize.MathAttr))
	}):
		dom.SetChildren(dt, dom.NewElement(atom.Strong, dom.NewText(dom.Line(dt))))
	}
}

// simplifyCheckbox gives a task's box its text, and one space after it.
func simplifyCheckbox(input *html.Node) {
	text := "[ ]"
	if dom.HasAttr(input, "checked") {
		text = "[x]"
	}
	dom.Rename(input, checkbox)
	dom.SetChildren(input, dom.NewText(text))
	input.Parent.InsertBefore(dom.NewText(" "), input.NextSibling)
}
