package formats

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"github.com/tiptoe/tiptoe/filters"
)

func decode(body []byte, contentType string) string {
	decoded, _ := filters.DecodeText(body, contentType)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}

func htmlPage(title, body string) []byte {
	return fmt.Appendf(nil, "<!doctype html><html><head><title>%s</title></head><body>%s</body></html>", html.EscapeString(title), body)
}

// firstLine stands in for a title.
func firstLine(content string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(content), "\n")
	return fmt.Sprintf("%.120s", line)
}

func textToHTML(_ context.Context, body []byte, contentType string) ([]byte, error) {
	content := decode(body, contentType)
	return htmlPage(firstLine(content), "<pre>\n"+html.EscapeString(content)+"</pre>"), nil
}

func markdownToHTML(ctx context.Context, body []byte, contentType string) ([]byte, error) {
	title, content := cutFrontMatter(decode(body, contentType))
	if isTooCostly(content) {
		return textToHTML(ctx, body, contentType)
	}
	// Raw HTML stays, since the result is read like any fetched page.
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	source := []byte(content)
	tree := converter.Parser().Parse(text.NewReader(source))
	const mostLinkBytes = 32 << 20
	if linkBytes(tree) > mostLinkBytes {
		return textToHTML(ctx, body, contentType)
	}
	for n := tree.FirstChild(); n != nil && title == ""; n = n.NextSibling() {
		if n.Kind() == ast.KindHeading {
			title = textOf(n, source)
		}
	}
	if title == "" {
		title = firstLine(content)
	}
	var markup bytes.Buffer
	if err := converter.Renderer().Render(&markup, source, tree); err != nil {
		return nil, err
	}
	return htmlPage(title, markup.String()), nil
}

// textOf returns the words of a heading, without their marks.
func textOf(n ast.Node, source []byte) (words string) {
	if leaf, ok := n.(*ast.Text); ok {
		return html.UnescapeString(string(leaf.Value(source)))
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		words += textOf(child, source)
	}
	return words
}

// isTooCostly is true of Markdown that could take too much time or memory to
// parse. The parser's time grows with the square of the marks in one paragraph
// and of a line's indentation, and it pads every row of a table to full width.
func isTooCostly(content string) bool {
	const mostWork, mostNodes, usualIndent = 200_000_000, 1_000_000, 200
	var work, marks, nodes, columns int64
	for line := range strings.Lines(content) {
		text, pipes := strings.TrimSpace(line), int64(strings.Count(line, "|"))
		// A blank line ends a paragraph, and so does an item of a list or a row of a table.
		if start, _, _ := strings.Cut(text, " "); slices.Contains([]string{"", "-", "*", "+", "|"}, start) {
			marks = 0
		}
		if text == "" {
			columns = 0
		} else if strings.Trim(text, "|-:> \t") == "" {
			columns = max(columns, pipes)
		}
		nodes += 1 + max(columns-pipes, 0)
		if indent := int64(len(line) - len(strings.TrimLeft(line, " \t"))); indent > usualIndent {
			work += indent * indent
		}
		for _, c := range []byte(line) {
			if strings.IndexByte("[]*_~`<>-+|", c) >= 0 {
				marks++
				nodes++
				work += marks
			}
		}
	}
	return work > mostWork || nodes > mostNodes
}

// linkBytes adds up a tree's addresses and titles, of which references may repeat one without bound.
func linkBytes(n ast.Node) (size int64) {
	switch link := n.(type) {
	case *ast.Link:
		size = int64(len(link.Destination) + len(link.Title))
	case *ast.Image:
		size = int64(len(link.Destination) + len(link.Title))
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		size += linkBytes(child)
	}
	return size
}

// cutFrontMatter takes the YAML that site generators put before a page's text.
func cutFrontMatter(content string) (title, rest string) {
	const longest = 16 << 10
	after, opens := strings.CutPrefix(content, "---\n")
	matter, rest, closes := strings.Cut(after, "\n---\n")
	var fields struct{ Title string }
	if !opens || !closes || len(matter) > longest || yaml.Unmarshal([]byte(matter), &fields) != nil {
		return "", content
	}
	return fields.Title, rest
}
