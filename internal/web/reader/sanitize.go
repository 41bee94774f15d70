package reader

import (
	"cmp"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/htmltree"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

// A sanitizer makes fetched HTML safe to put in a page.
type sanitizer struct{ policy *bluemonday.Policy }

// newSanitizer allows no style, no relative address, and no id but those of
// footnotes. With those an article could pass itself off as part of the reader, or call its routes.
func newSanitizer() sanitizer {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields(`p div span br hr h1 h2 h3 h4 h5 h6 blockquote q cite pre code kbd samp var tt
		em strong b i u s strike del ins mark small sub sup abbr dfn ruby rt rp bdi ul ol li dl dt dd
		figure figcaption details summary table caption thead tbody tfoot tr th td`)...)
	mathML := strings.Fields(`math semantics annotation mrow mi mn mo ms mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover
		mmultiscripts mprescripts none mtable mtr mtd mstyle mpadded mphantom menclose merror`)
	p.AllowNoAttrs().OnElements(mathML...)
	p.AllowAttrs(strings.Fields("display displaystyle mathvariant linethickness stretchy fence accent accentunder columnspan rowspan")...).
		Matching(regexp.MustCompile(`^[\w.-]{1,30}$`)).OnElements(mathML...)
	p.SkipElementsContent("annotation-xml")
	p.AllowAttrs("href").Matching(regexp.MustCompile(`^(?i:\s*(https?://|mailto:))|^#note-\d+$`)).OnElements("a")
	p.AllowAttrs("id").Matching(regexp.MustCompile(`^note-\d+$`)).Globally()
	p.AllowAttrs("class").Matching(regexp.MustCompile(`^embed$`)).OnElements("a", "span")
	p.AllowAttrs("src").Matching(regexp.MustCompile(`^(?i:https?://|data:image/)`)).OnElements("img")
	p.AllowAttrs("alt").OnElements("img")
	p.AllowAttrs("width").Matching(bluemonday.Integer).OnElements("img")
	p.AllowAttrs("title").OnElements("a", "abbr", "img")
	p.AllowAttrs("start", "value").Matching(regexp.MustCompile(`^-?\d+$`)).OnElements("ol", "li")
	p.AllowAttrs("type").Matching(regexp.MustCompile(`^[1aAiI]$`)).OnElements("ol", "li")
	p.AllowAttrs("reversed").OnElements("ol")
	p.AllowAttrs("colspan", "rowspan").Matching(bluemonday.Integer).OnElements("td", "th")
	p.AllowAttrs("dir").Matching(bluemonday.Direction).Globally()
	p.AllowURLSchemes("http", "https", "mailto", "data")
	p.AllowRelativeURLs(true) // The patterns above admit only those of footnotes.
	p.RequireNoReferrerOnFullyQualifiedLinks(true)
	p.AddTargetBlankToFullyQualifiedLinks(true)
	return sanitizer{p}
}

// clean returns the safe markup of the article at an address, and counts its
// pictures on other sites. Unless they are wanted, they become links: loading
// one would tell its site who is reading.
func (s sanitizer) clean(markup, address string, withPictures bool) (safe template.HTML, pictures int) {
	// Parsing closes every element, so that none can swallow the rest of the page.
	root, err := htmltree.ParseFragment([]byte(markup))
	if err != nil {
		return asText(markup), 0
	}
	keepFootnotes(root, address)
	for _, node := range slices.Collect(root.Descendants()) {
		keepMeaning(node)
		switch node.DataAtom {
		case atom.Img:
			source := pictureSource(node, address)
			setAttribute(node, "src", source)
			switch {
			case source == "" || attribute(node, "width") == "1": // The latter is there only to count readers.
				node.Parent.RemoveChild(node)
			case isInline(source):
			case withPictures:
				pictures++
			default:
				pictures++
				linkTo(node, "Image", attribute(node, "alt"))
			}
		case atom.Iframe, atom.Video, atom.Audio:
			linkTo(node, "Media", attribute(node, "title"))
		}
	}
	var balanced strings.Builder
	if html.Render(&balanced, root) != nil {
		return asText(markup), 0
	}
	return template.HTML(s.policy.Sanitize(balanced.String())), pictures
}

func asText(markup string) template.HTML {
	return template.HTML("<p>" + html.EscapeString(document.PlainText(markup)) + "</p>")
}

// linkTo replaces an element that would load something with a link to it.
func linkTo(node *html.Node, kind, description string) {
	source := attribute(node, "src")
	for child := range node.ChildNodes() {
		source = cmp.Or(source, attribute(child, "src"))
	}
	if node.Type != html.ElementNode || view.WebLink(source) == "" {
		return
	}
	link := &html.Node{Type: html.ElementNode, Data: "a", Attr: []html.Attribute{{Key: "class", Val: "embed"}, {Key: "href", Val: source}}}
	for ancestor := range node.Ancestors() {
		if ancestor.DataAtom == atom.A {
			link.Data, link.Attr = "span", link.Attr[:1]
		}
	}
	link.AppendChild(&html.Node{Type: html.TextNode, Data: kind + ": " + cmp.Or(view.Shorten(description, 200), view.SiteName(source))})
	node.Parent.InsertBefore(link, node)
	node.Parent.RemoveChild(node)
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func setAttribute(node *html.Node, name, value string) {
	if at := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name }); at >= 0 {
		node.Attr[at].Val = value
	} else {
		node.Attr = append(node.Attr, html.Attribute{Key: name, Val: value})
	}
}
