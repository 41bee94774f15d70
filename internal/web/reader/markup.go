package reader

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/internal/web/view"
)

// The functions here rewrite what the sanitizer would drop, but an article needs.

// keepMeaning restates what an element says through a control or a style.
func keepMeaning(node *html.Node) {
	if node.Type != html.ElementNode {
		return
	}
	style := strings.ToLower(attribute(node, "style"))
	switch {
	case node.DataAtom == atom.Input && strings.EqualFold(attribute(node, "type"), "checkbox"):
		box := "☐ "
		if slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "checked" }) {
			box = "☑ "
		}
		node.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: box}, node)
	case node.DataAtom == atom.Ol:
		for name, listType := range map[string]string{"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i", "upper-roman": "I"} {
			if strings.Contains(style, name) {
				setAttribute(node, "type", listType)
			}
		}
	case strings.Contains(style, "line-through") && node.FirstChild != nil:
		struck := &html.Node{Type: html.ElementNode, Data: "s", DataAtom: atom.S}
		for _, child := range slices.Collect(node.ChildNodes()) {
			node.RemoveChild(child)
			struck.AppendChild(child)
		}
		node.AppendChild(struck)
	case node.DataAtom == atom.Span && slices.Contains(strings.Fields(attribute(node, "class")), "katex-html") && node.PrevSibling != nil:
		node.Parent.RemoveChild(node) // It draws, with styles, the MathML before it.
	}
}

// pictureSource returns the address of an img's real picture, or nothing. A
// lazy picture has a placeholder in src, until a script replaces it.
func pictureSource(img *html.Node, page string) string {
	src := strings.TrimSpace(attribute(img, "src"))
	candidates := []string{
		attribute(img, "data-src"), attribute(img, "data-lazy-src"), attribute(img, "data-original"), attribute(img, "data-actualsrc"),
		lastOfSrcset(cmp.Or(attribute(img, "data-srcset"), attribute(img, "data-lazy-srcset"))), src, lastOfSrcset(attribute(img, "srcset")),
	}
	if img.Parent.DataAtom == atom.Picture {
		for source := range img.Parent.ChildNodes() {
			candidates = append(candidates, lastOfSrcset(cmp.Or(attribute(source, "srcset"), attribute(source, "data-srcset"))))
		}
	}
	base, err := url.Parse(page)
	if err != nil {
		base = &url.URL{}
	}
	for _, written := range candidates {
		if address, err := base.Parse(strings.TrimSpace(written)); written != "" && err == nil && address.Host != "" && view.WebLink(address.String()) != "" {
			return address.String()
		}
	}
	if !isInline(src) {
		return ""
	}
	if header, data, ok := strings.Cut(src, ";base64,"); ok {
		return header + ";base64," + strings.Join(strings.Fields(data), "")
	}
	return strings.NewReplacer(" ", "%20", "\n", "%0A", "\t", "%09").Replace(src)
}

func isInline(source string) bool { return strings.HasPrefix(source, "data:image/") }

// lastOfSrcset returns the last address of a list such as "a.png 1x, b,c.png 2x", which is usually the largest.
func lastOfSrcset(list string) (address string) {
	starts := true
	for word := range strings.FieldsSeq(list) {
		if !starts {
			// This is a size, which the next address may follow with no space.
			if _, word, starts = strings.Cut(word, ","); word == "" {
				continue
			}
		}
		address, starts = strings.TrimSuffix(word, ","), strings.HasSuffix(word, ",")
	}
	return address
}

// keepFootnotes makes the links from an article into itself stay on the page,
// by ids of the reader's own. It takes away the article's ids.
func keepFootnotes(root *html.Node, page string) {
	targets := map[string]*html.Node{}
	for node := range root.Descendants() {
		id := attribute(node, "id")
		if node.DataAtom == atom.A {
			id = cmp.Or(id, attribute(node, "name"))
		}
		if id != "" && targets[id] == nil {
			targets[id] = node
		}
		node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "id" })
	}
	own, err := url.Parse(page)
	if err != nil {
		own = &url.URL{}
	}
	ids := map[string]string{}
	for _, link := range slices.Collect(root.Descendants()) {
		to, err := own.Parse(attribute(link, "href"))
		if link.DataAtom != atom.A || err != nil || targets[to.Fragment] == nil || to.Host != own.Host || strings.TrimSuffix(to.Path, "/") != strings.TrimSuffix(own.Path, "/") {
			continue
		}
		if ids[to.Fragment] == "" {
			ids[to.Fragment] = "note-" + strconv.Itoa(len(ids)+1)
			setAttribute(targets[to.Fragment], "id", ids[to.Fragment])
		}
		setAttribute(link, "href", "#"+ids[to.Fragment])
	}
}
