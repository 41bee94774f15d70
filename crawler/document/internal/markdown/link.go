package markdown

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// destination returns the address in an attribute, ready to be put in
// parentheses. It is empty for one that is relative, or would run a script or
// embed data.
func destination(n *html.Node, key string) string {
	address := strings.TrimSpace(dom.Attr(n, key))
	if scheme, _, ok := strings.Cut(strings.ToLower(address), ":"); !ok || !slices.Contains([]string{"http", "https", "mailto", "tel", "ftp"}, scheme) {
		return ""
	}
	var escaped strings.Builder
	for _, c := range []byte(address) {
		if c <= ' ' || c > '~' || strings.IndexByte("()<>\\`|\"", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func link(ctx converter.Context, a *html.Node) string {
	text, address := inner(ctx, a), destination(a, "href")
	label := strings.TrimSpace(text)
	switch {
	case address == "" || label == "":
		return text
	case strings.Contains(label, "\n\n") || a.DataAtom == blockLink:
		// A link cannot hold blocks, so it follows them.
		return "\n\n" + label + "\n\n<" + address + ">\n\n"
	}
	before := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace))]
	return before + "[" + escapeLabel(label) + "](" + address + ")" + text[len(before)+len(label):]
}

// escapeLabel escapes the closing brackets of text, but not those in code or of an image.
func escapeLabel(label string) string { return strings.ReplaceAll(label, escapeMark+"]", `\]`) }

func image(ctx converter.Context, img *html.Node) string {
	alt := dom.Attr(img, "alt")
	label := inner(ctx, dom.NewElement(atom.Span, dom.NewText(dom.OneLine(printable(alt)))))
	if address := destination(img, "src"); address != "" {
		return "![" + escapeLabel(label) + "](" + address + ")"
	}
	return label
}
