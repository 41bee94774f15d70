package normalize

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// A highlighter is a program that marks up code, known by the classes it uses.
type highlighter struct {
	name    string   // that of its fixture, in testdata/code
	numbers []string // on line numbers
	lines   []string // on a line that may have no newline of its own
	extras  []string // on anything else in a block that is not code
}

var highlighters = []highlighter{
	{name: "chroma", numbers: []string{"ln", "lnt"}, lines: []string{"line"}},
	{name: "codemirror", numbers: []string{"CodeMirror-linenumber", "cm-lineNumbers"}, lines: []string{"cm-line"}},
	{name: "crayon", numbers: []string{"crayon-nums", "urvanov-syntax-highlighter-nums"}},
	{name: "docusaurus", lines: []string{"token-line"}},
	{name: "expressive-code", numbers: []string{"gutter"}, lines: []string{"ec-line"}},
	{name: "gist", numbers: []string{"blob-num"}},
	{name: "hexo", numbers: []string{"gutter"}, lines: []string{"line"}},
	{name: "highlightjs", numbers: []string{"hljs-ln-numbers"}},
	{name: "material", numbers: []string{"linenos"}, extras: []string{"md-annotation", "md-code__nav"}},
	{name: "prism", numbers: []string{"line-numbers-rows", "linenumber"}, lines: []string{"code-line"}},
	{name: "pygments", numbers: []string{"linenos", "lineno", "linenodiv"}},
	{name: "rouge", numbers: []string{"rouge-gutter", "gutter"}},
	{name: "shiki", numbers: []string{"line-number", "line-numbers", "line-numbers-wrapper"}, lines: []string{"line"}, extras: []string{"twoslash-popup-container"}},
	{name: "syntaxhighlighter", numbers: []string{"gutter"}},
}

// languagePrefixes start a class that names a language.
var languagePrefixes = []string{"language-", "lang-", "lang:", "highlight-source-", "highlight-", "src-", "brush:"}

// notLanguages follow those prefixes, but name none.
var notLanguages = []string{"default", "none", "plain", "plaintext", "undefined", "auto", "wrap", "wrapper", "container", "code", "line", "lines", "fallback"}

// commonLanguages are recognised where a class is the bare name, as Hexo and Pandoc write it.
var commonLanguages = strings.Fields(`bash c clojure cpp csharp css dart diff dockerfile elixir erlang go graphql haskell html ini java
	javascript js json jsx julia kotlin latex lisp lua makefile markdown matlab mermaid nginx objectivec ocaml perl php powershell py
	python r ruby rust scala scheme scss sh shell sql swift toml ts tsx typescript xml yaml yml zig zsh`)

func marked(n *html.Node, classes func(highlighter) []string) bool {
	return dom.Attr(n, "class") != "" && slices.ContainsFunc(highlighters, func(h highlighter) bool { return dom.HasClass(n, classes(h)...) })
}

// isLineNumbers is true of one line number, or of a column of them.
func isLineNumbers(n *html.Node) bool {
	apart := marked(n, func(h highlighter) []string { return h.numbers }) ||
		hasStyle(n, "user-select:none") || hasStyle(n, "-webkit-user-select:none") || dom.HasClass(n, "select-none")
	if !apart && n.DataAtom == atom.Span && len(n.Attr) > 0 {
		class := strings.ReplaceAll(strings.ToLower(dom.Attr(n, "class")), "-", "")
		apart = (strings.Contains(class, "linenum") || strings.Contains(class, "lineno")) && dom.Weight(n) > 0
	}
	// Prism gives "line-numbers" to the block itself, which may be a column of figures.
	return apart && n.DataAtom != atom.Code && onlyDigits(n) && (n.DataAtom != atom.Pre || !dom.HasClass(n, "line-numbers"))
}

func onlyDigits(n *html.Node) bool {
	return !dom.Holds(n, func(t *html.Node) bool {
		rest := strings.TrimLeft(t.Data, "0123456789 \t\r\n\u00a0")
		if rest != strings.TrimLeftFunc(t.Data, unicode.IsSpace) {
			rest = strings.TrimRight(rest, ".:| ") // One of these may follow a number.
		}
		return t.Type == html.TextNode && rest != ""
	})
}

// isCodeBlock is true of a code element or a div that shows lines of code with no pre around them.
func isCodeBlock(n *html.Node) bool {
	if n.DataAtom == atom.Div {
		isStyled := hasStyle(n, "white-space:pre") && strings.Contains(dom.Attr(n, "style"), "monospace")
		return (isStyled || dom.HasClass(n, "mermaid")) && !dom.Holds(n, dom.Is(atom.Svg, atom.Pre))
	}
	standsAlone := isEdge(n, before) && isEdge(n, after) && (n.Parent.DataAtom == atom.Div || n.Parent.DataAtom == atom.P && dom.Holds(n, dom.Is(atom.Br)))
	return (standsAlone || hasStyle(n, "white-space:pre")) && strings.Contains(strings.TrimSpace(dom.Text(n)), "\n") && !dom.Holds(n, dom.Is(atom.Pre))
}

// rewriteCode leaves a block of code as pre and code elements, with its text and its language.
func rewriteCode(pre *html.Node) action {
	language := languageOf(pre)
	// VitePress and VuePress set the language's name and the numbers beside the block.
	if label := sibling(pre, before); label != nil && dom.HasClass(label, "lang") && strings.EqualFold(dom.Line(label), language) {
		dom.Remove(label)
	}
	for _, beside := range []*html.Node{sibling(pre, before), sibling(pre, after)} {
		if beside != nil && isLineNumbers(beside) {
			dom.Remove(beside)
		}
	}
	var w codeWriter
	w.writeChildren(pre)
	text := strings.Trim(strings.TrimRight(strings.ReplaceAll(w.text.String(), "\u00a0", " "), " \n"), "\n")
	if text == "" {
		return drop
	}
	code := dom.NewElement(atom.Code, dom.NewText(text))
	if language != "" {
		dom.SetAttr(code, "class", "language-"+language)
	}
	dom.Rename(pre, atom.Pre)
	dom.SetChildren(pre, code)
	return keep
}

// A codeWriter collects the text of a block of code. Highlighters end a line
// with a newline, a br, the end of an element, or two of these at once.
type codeWriter struct {
	text      strings.Builder
	lineEnded bool // an element has ended the line, but no newline has yet
}

func (w *codeWriter) writeChildren(parent *html.Node) {
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			w.write(n.Data)
		case n.DataAtom == atom.Br:
			w.write("\n")
		case n.Type != html.ElementNode, isNotCode(n):
		case n.DataAtom == atom.Span && w.startsLine() && hasStyle(n, "padding") && dom.Weight(n) > 0 && onlyDigits(n):
			// Pygments and Chroma set a line's number off by its style alone, when told to use no classes.
		case dom.Is(atom.Div, atom.P, atom.Li, atom.Tr)(n), dom.HasAttr(n, "data-line"), marked(n, func(h highlighter) []string { return h.lines }):
			w.writeLine(n)
		default:
			w.writeChildren(n)
		}
	}
}

func (w *codeWriter) startsLine() bool {
	return w.lineEnded || w.text.Len() == 0 || strings.HasSuffix(w.text.String(), "\n")
}

func (w *codeWriter) write(text string) {
	if text == "" {
		return
	}
	if w.lineEnded && text[0] != '\n' {
		w.text.WriteByte('\n')
	}
	w.lineEnded = false
	w.text.WriteString(text)
}

func (w *codeWriter) writeLine(line *html.Node) {
	if w.lineEnded || w.text.Len() > 0 && !strings.HasSuffix(w.text.String(), "\n") {
		w.write("\n")
	}
	start := w.text.Len()
	w.writeChildren(line)
	w.lineEnded = w.text.Len() == start || !strings.HasSuffix(w.text.String(), "\n")
}

func isNotCode(n *html.Node) bool {
	// A block's wrapper may be hidden from screen readers, and still be all the code there is.
	return dom.Is(atom.Button, atom.Script, atom.Style, atom.Svg, atom.Template, atom.Textarea)(n) || isHidden(n) && (onlyDigits(n) || !dom.HasAttr(n, "aria-hidden")) ||
		isLineNumbers(n) || marked(n, func(h highlighter) []string { return h.extras })
}

// rewriteCodeTable makes a table of line numbers and code into a block of code.
// The table has one row for all the lines, or a row for each.
func rewriteCodeTable(table *html.Node) {
	var title, code []*html.Node
	for i, row := range dom.Outermost(table, dom.Is(atom.Tr)) {
		switch cells := dom.Children(row); {
		case i == 0 && len(cells) == 1 && cells[0].DataAtom == atom.Th:
			title = cells
		case len(cells) == 2 && isGutter(cells[0], cells[1]):
			code = append(code, cells[1])
		default:
			return
		}
	}
	if len(code) == 0 {
		return
	}
	title = append(title, dom.Outermost(table, dom.Is(atom.Caption))...)
	for _, n := range slices.Concat(title, code) {
		dom.Rename(n, atom.Div)
	}
	block := dom.First(code[0], dom.Is(atom.Pre))
	if block == nil || len(code) > 1 {
		for _, line := range code {
			trimMarkupSpace(line)
		}
		block = dom.NewElement(atom.Pre, code...)
	}
	dom.Rename(table, atom.Div)
	dom.SetChildren(table, append(title, block)...)
}

// trimMarkupSpace removes the newlines that lay out the markup of a cell,
// which a browser does not show.
func trimMarkupSpace(cell *html.Node) {
	dom.Remove(dom.Outermost(cell, func(n *html.Node) bool {
		return n.Type == html.TextNode && strings.Contains(n.Data, "\n") && dom.Weight(n) == 0 && n.Parent.DataAtom == atom.Div
	})...)
}

func isGutter(cell, code *html.Node) bool {
	isPre := dom.Is(atom.Pre)
	return onlyDigits(cell) && (isLineNumbers(cell) || dom.Holds(code, isPre) &&
		(dom.Holds(cell, isLineNumbers) || dom.Holds(cell, isPre) && strings.HasPrefix(dom.Line(cell), "1 2")))
}

// languageOf looks where highlighters name the language: on the code element,
// on the block, or on the wrappers around it.
func languageOf(pre *html.Node) string {
	places := []*html.Node{pre}
	if code := dom.First(pre, dom.Is(atom.Code)); code != nil {
		places = []*html.Node{code, pre}
	}
	const mostWrappers = 4
	for n, up := pre.Parent, 0; n != nil && up < mostWrappers && isCodeWrapper(n); n, up = n.Parent, up+1 {
		places = append(places, n)
	}
	for _, n := range places {
		if name := namedLanguage(n); name != "" {
			return name
		}
	}
	return ""
}

// isCodeWrapper is false of a part of the page that holds prose too. Its class
// may name a human language.
func isCodeWrapper(n *html.Node) bool {
	const mostNodes = 12
	count := 0
	for child := range n.ChildNodes() {
		if count++; count > mostNodes || child.DataAtom == atom.P || dom.IsHeading(child) {
			return false
		}
	}
	return dom.Is(atom.Div, atom.Figure)(n)
}

func namedLanguage(n *html.Node) string {
	names := []string{dom.Attr(n, "data-lang"), dom.Attr(n, "data-language")}
	// SyntaxHighlighter writes class="brush: js; gutter: false".
	classes := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(dom.Attr(n, "class")), ": ", ":"), ";", " "))
	for _, prefix := range languagePrefixes {
		for _, class := range classes {
			if name, ok := strings.CutPrefix(class, prefix); ok {
				names = append(names, name)
			}
		}
	}
	for _, class := range append(classes, dom.Attr(n, "lang")) {
		if slices.Contains(commonLanguages, class) {
			names = append(names, class)
		}
	}
	if n.DataAtom == atom.Figure && len(classes) == 2 && classes[0] == "highlight" {
		names = append(names, classes[1]) // Hexo
	}
	for _, name := range names {
		// The lines to mark, or a file's name, may follow: js{1,3} or js:app.js.
		if end := strings.IndexAny(name, "{:,"); end >= 0 {
			name = name[:end]
		}
		name = strings.ToLower(name)
		if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#_-") == "" && !slices.Contains(notLanguages, name) {
			return name
		}
	}
	return ""
}
