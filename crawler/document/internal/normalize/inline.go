package normalize

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// rewriteCheckbox keeps the box that starts an item of a task list, and no other input.
func rewriteCheckbox(input *html.Node) action {
	item := dom.Closest(input, dom.Is(atom.Li))
	if item == nil || !dom.HasWord(input, "type", "checkbox") {
		return drop
	}
	// The boxes of forms and of folding menus have a name or an id.
	inForm := !dom.HasAttr(input, "disabled") && (dom.HasAttr(input, "name") || dom.Attr(input, "id") != "")
	first := dom.First(item, func(n *html.Node) bool {
		return n.DataAtom == atom.Input || n.Type == html.TextNode && dom.Weight(n) > 0
	})
	if inForm || first != input {
		return drop
	}
	return keep
}

// rewriteReading puts the reading of some ruby text in parentheses.
func rewriteReading(rt *html.Node) {
	dom.Rename(rt, atom.Span)
	if text := dom.Line(rt); text != "" {
		dom.SetChildren(rt, dom.NewText("("+text+")"))
	}
}

// enclose makes n a span between two marks, which a style sheet would have drawn.
func enclose(n *html.Node, opening, closing string) {
	dom.Rename(n, atom.Span)
	n.InsertBefore(dom.NewText(opening), n.FirstChild)
	n.AppendChild(dom.NewText(closing))
}

// Script returns a sup or sub element as plain text that does not run into its
// base: 10^3, x^(n+1), a_i. It leaves 1st, H2O, a trade mark and a footnote's
// [1] as they are usually typed.
func Script(n *html.Node) string {
	var parts strings.Builder
	for child := range n.ChildNodes() {
		if dom.Is(atom.Sup, atom.Sub)(child) {
			parts.WriteString(Script(child))
		} else {
			parts.WriteString(dom.Text(child))
		}
	}
	text := dom.OneLine(parts.String())
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "-−+.("))
	if !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		return dom.Text(n)
	}
	var base rune
	if n.PrevSibling != nil {
		base, _ = utf8.DecodeLastRuneInString(dom.Text(n.PrevSibling))
	}
	sign := "^"
	switch {
	case isNumerator(n) && unicode.IsDigit(base):
		return " " + text
	case isNumerator(n), base == '⁄':
		return text
	case n.DataAtom == atom.Sub && (base == '/' || unicode.IsDigit(first) && !unicode.IsDigit(base)):
		return text
	case n.DataAtom == atom.Sub:
		sign = "_"
	case slices.Contains([]string{"st", "nd", "rd", "th", "er", "re", "ème", "tm"}, strings.ToLower(text)):
		return text
	}
	if strings.ContainsAny(text[1:], " +-−/^") && (text[0] != '(' || strings.IndexByte(text, ')') < len(text)-1) {
		text = "(" + text + ")"
	}
	return sign + text
}

func isNumerator(n *html.Node) bool {
	slash := n.NextSibling
	return slash != nil && (strings.HasPrefix(slash.Data, "⁄") || slash.Data == "/" && slash.NextSibling != nil && slash.NextSibling.DataAtom == atom.Sub)
}
