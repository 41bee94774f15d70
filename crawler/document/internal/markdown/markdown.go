// Package markdown writes a normalized tree as GitHub-flavoured Markdown.
package markdown

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

// escapeMark is what the converter puts before a character of text that may
// turn out to need a backslash.
const escapeMark = string(marker.MarkerEscaping)

// Render converts a node of a tree that [normalize.Tree] has rewritten, and
// leaves the node as it is.
func Render(n *html.Node) (_ string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // One page must not end an export.
			err = fmt.Errorf("convert to Markdown: %v", cause)
		}
	}()
	content := dom.Clone(n)
	if dom.Is(atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Li)(content) || content.Type == html.DocumentNode {
		content = dom.NewElement(atom.Div, slices.Collect(content.ChildNodes())...)
	}
	root := dom.NewElement(atom.Div, content)
	simplify(root)
	text, err := newConverter().ConvertNode(root)
	return string(text), err
}

func newConverter() *converter.Converter {
	c := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithHorizontalRule("***")),
		strikethrough.NewStrikethroughPlugin(),
	))
	c.Register.TextTransformer(escapeEntities, converter.PriorityEarly)
	c.Register.TextTransformer(escapeOpeningBrackets, converter.PriorityLate)
	// The library's own links re-encode queries, its tables give up on a cell
	// that holds a list, and its quotations break the code in them.
	c.Register.Renderer(func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
		var text string
		switch n.DataAtom {
		case checkbox:
			text = dom.Text(n)
		case atom.Span, atom.Div:
			switch {
			case dom.HasAttr(n, normalize.MathAttr):
				text = formula(n)
			case dom.HasAttr(n, normalize.NoteAttr):
				text = footnote(ctx, n)
			default:
				return converter.RenderTryNext
			}
		case atom.A, blockLink:
			text = link(ctx, n)
		case atom.Img:
			text = image(ctx, n)
		case atom.Table:
			text = table(ctx, n)
		case atom.Blockquote:
			text = quotation(ctx, n)
		case italicCode:
			text = "*" + inner(ctx, n) + "*"
		case atom.Sup, atom.Sub: // Else 2³¹ would read as 231.
			if label := dom.Attr(n, normalize.NoteRefAttr); label != "" {
				text = "[^" + label + "]"
			} else if text = dom.OneLine(inner(ctx, n)); text != "" {
				text = "<" + n.Data + ">" + text + "</" + n.Data + ">"
			}
		default:
			return converter.RenderTryNext
		}
		_, _ = w.WriteString(text) // It is a buffer.
		return converter.RenderSuccess
	}, converter.PriorityEarly)
	for _, name := range []string{"td", "th", "tr", "caption", "summary"} {
		c.Register.TagType(name, converter.TagTypeBlock, converter.PriorityEarly)
	}
	return c
}

// inner converts what an element holds.
func inner(ctx converter.Context, n *html.Node) string {
	var text strings.Builder
	ctx.RenderChildNodes(ctx, &text, n)
	return text.String()
}

func quotation(ctx converter.Context, n *html.Node) string {
	text := indented(ctx, n, "> ")
	if text == "" {
		return ""
	}
	return "\n\n> " + text + "\n\n"
}

// indented converts what an element holds, with a prefix on every line but the
// first. That includes the lines of code blocks, which the converter holds as
// one line until the end.
func indented(ctx converter.Context, n *html.Node, prefix string) string {
	const codeBreak = string(marker.MarkerCodeBlockNewline)
	var text strings.Builder
	wasBlank := false
	for line := range strings.Lines(strings.TrimSpace(string(ctx.UnEscapeContent([]byte(inner(ctx, n)))))) {
		blank := strings.TrimSpace(line) == ""
		if !blank {
			text.WriteString(prefix + strings.ReplaceAll(line, codeBreak, codeBreak+prefix))
		} else if !wasBlank {
			text.WriteString(strings.TrimSpace(prefix) + "\n")
		}
		wasBlank = blank
	}
	return strings.TrimPrefix(text.String(), prefix)
}

// formula writes TeX with no escapes. Where it would be a tag, a link or code to
// a parser that knows no maths, it gains a space, which TeX ignores.
func formula(n *html.Node) string {
	tex := dom.Text(n)
	var text strings.Builder
	for i, r := range tex {
		rest := tex[i+1:]
		switch {
		case r == '`':
			text.WriteRune('‘')
		case r == '<' && !strings.HasPrefix(rest, " "), r == ']' && strings.HasPrefix(rest, "("):
			text.WriteString(string(r) + " ")
		default:
			text.WriteRune(r)
		}
	}
	if n.DataAtom == atom.Div {
		return "\n\n" + text.String() + "\n\n"
	}
	return text.String()
}

// escapeEntities keeps text such as "&lt;" from being read as what it stands for.
func escapeEntities(_ converter.Context, text string) string {
	parts := strings.Split(text, "&")
	for i, part := range parts[1:] {
		rest := strings.TrimLeftFunc(part, func(r rune) bool { return r == '#' || unicode.IsLetter(r) || unicode.IsDigit(r) })
		if rest != part && strings.HasPrefix(rest, ";") {
			parts[i+1] = "amp;" + part
		}
	}
	return strings.Join(parts, "&")
}

// escapeOpeningBrackets spares the converter its search for each one's partner,
// which takes quadratic time.
func escapeOpeningBrackets(_ converter.Context, text string) string {
	return strings.ReplaceAll(text, escapeMark+"[", `\[`)
}

// printable drops control characters, and those that the converter uses as marks.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == marker.MarkerCodeBlockNewline {
			return -1
		}
		return r
	}, text)
}

// Fenced returns plain text as a block of code.
func Fenced(text string) string {
	text = printable(text)
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + text + "\n" + fence
}
