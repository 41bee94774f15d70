package normalize

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// texSymbols are the characters that TeX spells another way. It takes the rest,
// such as Greek letters, as they are.
var texSymbols = map[rune]string{
	'{': `\{`, '}': `\}`, '%': `\%`, '#': `\#`, '&': `\&`, '$': `\$`, '_': `\_`, '\\': `\backslash `,
	'−': "-", '×': `\times `, '⋅': `\cdot `, '·': `\cdot `, '±': `\pm `, '≤': `\le `, '≥': `\ge `, '≠': `\ne `, '≈': `\approx `,
	'∑': `\sum `, '∏': `\prod `, '∫': `\int `, '∞': `\infty `, '→': `\to `, '∈': `\in `, '∂': `\partial `,
	'\u2061': "", '\u2062': "", '\u2063': "", '\u2064': "", // invisible operators
}

var texAccents = map[string]string{"^": `\hat`, "ˆ": `\hat`, "¯": `\bar`, "‾": `\bar`, "~": `\tilde`, "˜": `\tilde`, "˙": `\dot`, `\to`: `\vec`, "\u20d7": `\vec`}

var texFunctions = strings.Fields("sin cos tan cot sinh cosh tanh arcsin arccos arctan log ln exp lim max min sup inf det gcd")

// translate returns presentation MathML as TeX.
func translate(n *html.Node) string {
	switch n.Data {
	case "mi", "mn", "mo":
		return texToken(n)
	case "mtext", "ms":
		return `\text{` + texText(dom.Text(n)) + "}"
	case "mspace":
		return `\ `
	case "annotation", "annotation-xml", "mphantom":
		return ""
	}
	var parts []string
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			parts = append(parts, translate(child))
		} else if child.Type == html.TextNode && dom.Weight(child) > 0 {
			parts = append(parts, texText(child.Data))
		}
	}
	part := func(i int) string {
		if i >= len(parts) {
			return ""
		}
		return strings.TrimSpace(parts[i])
	}
	switch n.Data {
	case "mfrac":
		if dom.Attr(n, "linethickness") == "0" {
			return "{" + part(0) + ` \atop ` + part(1) + "}"
		}
		return `\frac{` + part(0) + "}{" + part(1) + "}"
	case "msqrt":
		return `\sqrt{` + strings.Join(parts, "") + "}"
	case "mroot":
		return `\sqrt[` + part(1) + "]{" + part(0) + "}"
	case "mover", "msup":
		if accent := texAccents[part(1)]; accent != "" && n.Data == "mover" {
			return accent + "{" + part(0) + "}"
		}
		return texBase(part(0)) + "^{" + part(1) + "}"
	case "munder", "msub":
		return texBase(part(0)) + "_{" + part(1) + "}"
	case "munderover", "msubsup":
		return texBase(part(0)) + "_{" + part(1) + "}^{" + part(2) + "}"
	case "mfenced":
		return texText(cmp.Or(dom.Attr(n, "open"), "(")) + strings.Join(parts, ",") + texText(cmp.Or(dom.Attr(n, "close"), ")"))
	case "mtable":
		return `\begin{matrix}` + strings.Join(parts, ` \\ `) + `\end{matrix}`
	case "mtr", "mlabeledtr":
		return strings.Join(parts, " & ")
	}
	return strings.Join(parts, "")
}

func texToken(n *html.Node) string {
	switch text := dom.Line(n); {
	case slices.Contains(texFunctions, text):
		return `\` + text + " "
	case n.Data == "mi" && utf8.RuneCountInString(text) > 1:
		return `\mathrm{` + texText(text) + "}"
	default:
		return texText(text)
	}
}

func texText(text string) string {
	var tex strings.Builder
	for _, r := range text {
		if symbol, ok := texSymbols[r]; ok {
			tex.WriteString(symbol)
		} else {
			tex.WriteRune(r)
		}
	}
	return tex.String()
}

// texBase groups what an index is attached to, unless it is one symbol.
func texBase(tex string) string {
	if utf8.RuneCountInString(tex) == 1 || strings.LastIndexByte(tex, '\\') == 0 && !strings.ContainsAny(tex, " {") {
		return tex
	}
	return "{" + tex + "}"
}
