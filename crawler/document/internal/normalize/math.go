package normalize

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// A delimiter pair surrounds TeX that a script is to typeset.
type delimiter struct {
	open, close string
	display     bool
}

// usualDelimiters are those that MathJax and KaTeX look for unless told otherwise.
var usualDelimiters = []delimiter{{"$$", "$$", true}, {`\[`, `\]`, true}, {`\(`, `\)`, false}}

var dollars = delimiter{"$", "$", false}

var (
	// typesetClasses wrap a formula that is drawn for the eye, beside its MathML:
	// by KaTeX, MediaWiki and MathJax 2.
	typesetClasses = []string{"katex-display", "katex", "mwe-math-element", "MathJax_Display", "MathJax_SVG_Display", "MJXc-display", "MathJax", "MathJax_SVG", "MathJax_CHTML", "MathJax_Preview"}
	displayClasses = []string{"katex-display", "MathJax_Display", "MathJax_SVG_Display", "MJXc-display", "display", "math-display"}
	// sourceClasses wrap TeX that is not typeset yet: by Sphinx, Pandoc, Discourse and MkDocs.
	sourceClasses = []string{"math", "arithmatex", "math-inline", "math-display"}
	// pictureClasses mark a picture whose alt text is TeX: by WordPress and QuickLaTeX.
	pictureClasses = []string{"latex", "tex", "math", "ql-img-inline-formula", "ql-img-displayed-equation"}
)

// rewriteMath makes an element that is a formula into its TeX, and says descend of any other.
func rewriteMath(n *html.Node) action {
	switch {
	case isTeXScript(n):
		return setFormula(n, dom.Text(n), strings.Contains(dom.Attr(n, "type"), "display"))
	case n.DataAtom == atom.Math:
		return setFormula(n, texOf(n), dom.Attr(n, "display") == "block")
	case n.DataAtom == atom.Img && dom.HasClass(n, pictureClasses...) && dom.Attr(n, "alt") != "":
		tex, display, _ := undelimited(dom.Attr(n, "alt"))
		return setFormula(n, tex, display)
	case n.Data == "math-renderer": // GitHub
		return rewriteSource(n)
	case n.DataAtom != atom.Span && n.DataAtom != atom.Div && n.DataAtom != atom.P && n.Data != "mjx-container":
	case n.Data == "mjx-container", dom.HasClass(n, typesetClasses...):
		return rewriteTypeset(n)
	case dom.HasClass(n, sourceClasses...):
		return rewriteSource(n)
	}
	return descend
}

func isTeXScript(n *html.Node) bool {
	return n != nil && n.DataAtom == atom.Script && strings.HasPrefix(dom.Attr(n, "type"), "math/tex")
}

func rewriteTypeset(n *html.Node) action {
	// MathJax 2 leaves a preview, then the drawing, then the script with the source.
	next := sibling(n, after)
	if isTeXScript(next) || dom.HasClass(n, "MathJax_Preview") && next != nil {
		return drop
	}
	if math := dom.First(n, dom.Is(atom.Math)); math != nil {
		return setFormula(n, texOf(math), dom.HasClass(n, displayClasses...) || dom.Attr(math, "display") == "block")
	}
	if source := dom.First(n, func(n *html.Node) bool { return dom.HasAttr(n, "data-latex") }); source != nil {
		return setFormula(n, dom.Attr(source, "data-latex"), dom.Attr(n, "display") == "true")
	}
	if spoken := dom.Attr(n, "aria-label"); spoken != "" && dom.Weight(n) == 0 {
		dom.SetChildren(n, dom.NewText(spoken))
	}
	for _, drawing := range dom.Children(n) {
		unhide(drawing) // It is all there is.
	}
	return descend
}

func rewriteSource(n *html.Node) action {
	if dom.Holds(n, func(n *html.Node) bool {
		return n.Type == html.ElementNode && !isEquationNumber(n) && !dom.Inside(n, isEquationNumber)
	}) {
		return descend
	}
	var source strings.Builder
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			source.WriteString(child.Data)
		}
	}
	tex, display, delimited := undelimited(source.String())
	if !delimited && !strings.ContainsAny(tex, `\^_`) {
		return descend
	}
	if number := dom.First(n, isEquationNumber); number != nil {
		tex += ` \tag{` + strings.Trim(dom.Line(number), "()¶#\uf0c1") + "}"
	}
	return setFormula(n, tex, display || !delimited && n.DataAtom == atom.Div || dom.HasClass(n, displayClasses...))
}

func isEquationNumber(n *html.Node) bool { return dom.HasClass(n, "eqno") }

// undelimited returns TeX without the delimiters around it, if it has any.
func undelimited(source string) (tex string, display, delimited bool) {
	source = strings.TrimSpace(source)
	for _, d := range append(slices.Clone(usualDelimiters), dollars) {
		if inner, ok := strings.CutPrefix(source, d.open); ok && strings.HasSuffix(inner, d.close) {
			return strings.TrimSuffix(inner, d.close), d.display, true
		}
	}
	return source, false, false
}

// texOf returns the TeX that some MathML was made from, or else its translation.
func texOf(math *html.Node) string {
	source := dom.Attr(math, "alttext")
	if annotation := dom.First(math, func(n *html.Node) bool {
		return n.DataAtom == atom.Annotation && strings.Contains(strings.ToLower(dom.Attr(n, "encoding")), "tex")
	}); annotation != nil {
		source = dom.Text(annotation)
	}
	// MediaWiki wraps every formula so.
	if inner, ok := strings.CutPrefix(strings.TrimSpace(source), `{\displaystyle `); ok && strings.HasSuffix(inner, "}") {
		source = strings.TrimSuffix(inner, "}")
	}
	return cmp.Or(strings.TrimSpace(source), translate(math))
}

func setFormula(n *html.Node, tex string, display bool) action {
	if tex = dom.OneLine(withoutComments(tex)); tex == "" {
		return drop
	}
	element, sign := atom.Span, "$"
	if display {
		element, sign = atom.Div, "$$"
	}
	dom.Rename(n, element)
	n.Attr = []html.Attribute{{Key: "class", Val: "math"}, {Key: MathAttr}}
	dom.SetChildren(n, dom.NewText(sign+tex+sign))
	return keep
}

// withoutComments removes the comments that would swallow the next lines of
// TeX once all is on one line.
func withoutComments(tex string) string {
	var kept strings.Builder
	for line := range strings.Lines(strings.TrimSpace(tex)) {
		for i := 0; i < len(line) && strings.HasSuffix(line, "\n"); i++ {
			switch line[i] {
			case '\\':
				i++
			case '%':
				line = line[:i] + " "
			}
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// noteMathScript learns from a script whether the page's text holds TeX. A
// single $ is a delimiter only where the page says so, since it is also money.
func (p *page) noteMathScript(script *html.Node) {
	const longestSetup = 4096
	source := dom.Attr(script, "src") + dom.Attr(script, "onload")
	if script.FirstChild != nil && len(script.FirstChild.Data) <= longestSetup && !strings.Contains(dom.Attr(script, "type"), "json") {
		source += script.FirstChild.Data
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(source, part) })
	}
	if !has("MathJax", "mathjax", "katex", "renderMathInElement") {
		return
	}
	if p.delimiters == nil {
		p.delimiters = slices.Clone(usualDelimiters)
	}
	if has(`'$'`, `"$"`) && !slices.Contains(p.delimiters, dollars) {
		p.delimiters = append(p.delimiters, dollars)
	}
}

// splitFormulas gives each formula in a text node an element, and returns the last of the pieces.
func (p *page) splitFormulas(text *html.Node) *html.Node {
	if p.delimiters == nil || !strings.ContainsAny(text.Data, `$\`) || dom.Inside(text, dom.Is(atom.Code, atom.Kbd, atom.Samp, atom.Tt)) {
		return text
	}
	const longestFormula = 4096
	for at := 0; at < len(text.Data); at++ {
		d, ok := p.delimiterAt(text.Data[at:])
		if !ok {
			if text.Data[at] == '\\' {
				at++ // What follows is escaped.
			}
			continue
		}
		rest := text.Data[at+len(d.open):]
		tex, _, closed := strings.Cut(rest[:min(len(rest), longestFormula)], d.close)
		if !closed {
			continue
		}
		rest = rest[len(tex)+len(d.close):]
		if strings.HasPrefix(d.open, `\begin`) {
			tex = d.open + tex + d.close
		}
		// By Pandoc's rule, neither "$5 and $10" nor "$5-$10" holds a formula.
		isMoney := d == dollars && (tex != strings.TrimSpace(tex) || rest != "" && rest[0] >= '0' && rest[0] <= '9')
		formula := dom.NewElement(atom.Span)
		if isMoney || setFormula(formula, tex, d.display) == drop {
			continue
		}
		text.Parent.InsertBefore(dom.NewText(text.Data[:at]), text)
		text.Parent.InsertBefore(formula, text)
		text.Data, at = rest, -1
	}
	return text
}

// delimiterAt returns the pair that opens at the start of text. An environment, such as \begin{align}, is one.
func (p *page) delimiterAt(text string) (delimiter, bool) {
	const longestName = 16
	if rest, ok := strings.CutPrefix(text, `\begin{`); ok {
		name, _, ok := strings.Cut(rest[:min(len(rest), longestName)], "}")
		return delimiter{`\begin{` + name + "}", `\end{` + name + "}", true}, ok
	}
	for _, d := range p.delimiters {
		if strings.HasPrefix(text, d.open) {
			return d, true
		}
	}
	return delimiter{}, false
}
