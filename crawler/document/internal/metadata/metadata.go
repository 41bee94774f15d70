// Package metadata reads what a page says about itself: in JSON-LD, in meta
// elements, and in its heading and byline. It guesses nothing from an address.
package metadata

import (
	"cmp"
	"encoding/json"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

// Metadata describes a page. Whatever the page does not state is empty.
type Metadata struct {
	Headline string // the title, without the site's name
	Authors  []string
	// Published is in RFC 3339 form if the page gives a time and its zone, and
	// else a date such as 2026-07-06.
	Published   string
	Description string
	Image       string            // an absolute address
	JSONLD      []json.RawMessage // each block that is sound JSON
	OpenGraph   map[string]string // the first value of each property, such as "og:type"
}

// A page holds the places where metadata may be.
type page struct {
	address  string
	title    string
	logo     string              // the text of the first link to the site's home page
	names    []string            // of the site, once they are known
	meta     map[string][]string // by name, property or itemprop, in lower case
	data     linkedData
	headings []*html.Node // h1 and h2
	bylines  []*html.Node
	dates    []*html.Node
	heading  *html.Node // the one that holds the headline, if any does
	// place is the bytes of text that come before each of the elements above.
	place  map[*html.Node]int
	weight int
	asides map[*html.Node]bool
}

// Read returns the metadata of the page at an address. It leaves the tree as it is.
func Read(root *html.Node, address string) Metadata {
	p := &page{address: address, meta: map[string][]string{}, place: map[*html.Node]int{}, asides: map[*html.Node]bool{}}
	p.scan(root, false)
	m := Metadata{Headline: p.headline(), JSONLD: p.data.blocks, OpenGraph: p.openGraph()}
	m.Authors, m.Published = p.authors(), p.published()
	m.Description = cmp.Or(p.first("description", "og:description", "twitter:description", "dc.description"), p.data.text("description"))
	image := cmp.Or(p.first("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"), cmp.Or(p.data.values("image", thing.address)...))
	if image != "" {
		m.Image, _ = normalize.Resolve(normalize.Base(root, address), image)
	}
	return m
}

// scan collects the places under parent. What is aside is about other things
// than the page: its comments, its menus, or other pages.
func (p *page) scan(parent *html.Node, aside bool) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type == html.TextNode && !aside {
			p.weight += dom.Weight(n)
		}
		if n.Type != html.ElementNode {
			continue
		}
		switch n.DataAtom {
		case atom.Style, atom.Svg, atom.Template, atom.Select:
		case atom.Title:
			p.title = cmp.Or(p.title, dom.Line(n))
		case atom.Script:
			if strings.Contains(strings.ToLower(dom.Attr(n, "type")), "ld+json") {
				p.data.add(dom.Text(n))
			}
		case atom.Meta:
			p.addMeta(n, aside)
		default:
			p.scan(n, p.addElement(n, aside))
		}
	}
}

func (p *page) addMeta(n *html.Node, aside bool) {
	content := plain(dom.Attr(n, "content"))
	for _, key := range []string{"property", "name", "itemprop"} {
		// Microdata in the body describes the item around it, which may be anything.
		name := strings.ToLower(strings.TrimSpace(dom.Attr(n, key)))
		if name != "" && content != "" && (key != "itemprop" || !aside && strings.HasPrefix(name, "date")) {
			p.meta[name] = append(p.meta[name], content)
		}
	}
}

// asideWords are in the classes and ids of what is aside.
var asideWords = []string{"comments", "comment-list", "commentlist", "related", "recent-posts", "testimonial", "site-footer"}

// addElement notes an element if it may hold metadata, and reports whether what it holds is aside.
func (p *page) addElement(n *html.Node, aside bool) bool {
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body {
		return false
	}
	if n.DataAtom == atom.H1 {
		p.note(&p.headings, n)
	}
	if p.logo == "" && n.DataAtom == atom.A && dom.Attr(n, "href") == "/" {
		p.logo = dom.Line(n)
	}
	// A wrapper of the whole post may have a class such as "has-comments".
	if aside {
		return true
	}
	var names string
	for _, a := range n.Attr {
		switch a.Key {
		case "class", "id", "itemprop", "rel", "data-testid":
			names += " " + strings.ToLower(a.Val)
		}
	}
	// In an article, a footer or an aside with no heading may hold its byline.
	isOutside := dom.Is(atom.Aside, atom.Footer)(n) && !dom.Inside(n, dom.Is(atom.Article, atom.Main)) || n.DataAtom == atom.Aside && dom.Holds(n, dom.Is(atom.H2, atom.H3))
	if n.DataAtom == atom.Nav || (isOutside || containsAny(names, asideWords...)) && !dom.Holds(n, dom.Is(atom.H1)) {
		p.asides[n] = true
		return true
	}
	if n.DataAtom == atom.H2 {
		p.note(&p.headings, n)
	}
	if containsAny(names, bylineWords...) && !strings.Contains(names, "authoriz") || p.isProfileLink(n) {
		p.note(&p.bylines, n)
	}
	if n.DataAtom == atom.Time || containsAny(names, dateWords...) && !containsAny(names, "candidate", "validate") {
		p.note(&p.dates, n)
	}
	return false
}

func (p *page) note(list *[]*html.Node, n *html.Node) {
	const most = 200
	if len(*list) < most {
		*list, p.place[n] = append(*list, n), p.weight
	}
}

// all returns the values of the first of some meta elements that the page has.
func (p *page) all(names ...string) []string {
	for _, name := range names {
		if values := p.meta[name]; len(values) > 0 {
			return values
		}
	}
	return nil
}

func (p *page) first(names ...string) string { return cmp.Or(p.all(names...)...) }

func (p *page) openGraph() (properties map[string]string) {
	for name, values := range p.meta {
		switch prefix, _, _ := strings.Cut(name, ":"); prefix {
		case "og", "article", "book", "profile", "music", "video", "product":
			if prefix == name {
				continue
			}
			if properties == nil {
				properties = map[string]string{}
			}
			properties[name] = values[0]
		}
	}
	return properties
}

// linesByHeading returns the short pieces of text just after the heading, and
// then those just before it. A byline with no markup of its own is among them.
func (p *page) linesByHeading() (lines []string) {
	if p.heading == nil {
		return nil
	}
	isSkipped := func(n *html.Node) bool {
		return n == p.heading || p.asides[n] || dom.Is(atom.Script, atom.Style, atom.Svg, atom.Head)(n)
	}
	const longestLine = 120
	for _, side := range []struct {
		step  func(*html.Node) *html.Node
		lines int
	}{{following, 14}, {preceding, 4}} {
		const mostNodes = 400
		n := p.heading
		for seen := 0; seen < mostNodes && side.lines > 0; seen++ {
			if n = side.step(n); n == nil {
				break
			}
			if n.Type != html.TextNode || dom.Weight(n) == 0 || dom.Inside(n, isSkipped) {
				continue
			}
			if side.lines--; dom.Weight(n) > longestLine {
				side.lines -= 4
				lines = append(lines, "")
			} else {
				lines = append(lines, dom.Line(n))
			}
		}
		lines = append(lines, "")
	}
	return lines
}

// following and preceding step through a tree in the order of its markup.
func following(n *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	for n != nil && n.NextSibling == nil {
		n = n.Parent
	}
	if n == nil {
		return nil
	}
	return n.NextSibling
}

func preceding(n *html.Node) *html.Node {
	if n.PrevSibling == nil {
		return n.Parent
	}
	for n = n.PrevSibling; n.LastChild != nil; {
		n = n.LastChild
	}
	return n
}

// plain returns a value on one line. Many sites escape their values twice.
func plain(value string) string { return dom.OneLine(html.UnescapeString(value)) }

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
