// Package listpage reads a page that lists entries, such as a news index, as a
// feed. It does no I/O.
//
// [Page.Find] groups the elements that look alike, reads each as a card with a
// link and a title, and scores the groups by what their cards show. It names
// the best group by a CSS selector, with which [Page.Again] reads the same list
// on a later day.
package listpage

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// MaxEntries bounds one page's list.
	MaxEntries = 5000
	// maxWork bounds the nodes that are visited to rate a page's groups.
	maxWork = 4_000_000
)

// A List is the entries of a page, in its order.
type List struct {
	// Selector is the CSS selector that matches the entries.
	Selector string
	Entries  []storage.Entry
}

// A Page is a parsed page, ready to be searched. It is not safe for concurrent use.
type Page struct {
	address string
	base    *filters.Base
	nodes   []*node
	hasMain bool
	// headlines are the h1 elements that are no links.
	headlines []*node

	// What the page says of itself.
	next              string
	openGraphType     string
	isSingle, isIndex bool
	described         map[string]*storage.Entry
	describedOrder    []*storage.Entry

	linkCounts map[string]int
	stock      map[*node]bool
	// These hold what was worked out once.
	roles     map[string]role
	cards     map[extent]*card
	dateLines map[*node]dateLine
	work      int
}

// New prepares a document that was fetched from an address. It does not change root.
func New(root *html.Node, address string) (*Page, error) {
	clean, ok := filters.Clean(address)
	if !ok {
		return nil, errors.New("a list needs the http or https address of its page")
	}
	p := &Page{
		address: clean, described: map[string]*storage.Entry{},
		linkCounts: map[string]int{}, stock: map[*node]bool{},
		roles: map[string]role{}, cards: map[extent]*card{}, dateLines: map[*node]dateLine{},
	}
	p.base, _ = filters.NewBase(clean)
	rebased := false
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.Base && !rebased:
			if base, ok := filters.NewBase(p.resolve(attr(n, "href"))); ok {
				p.base, rebased = base, true
			}
		case n.DataAtom == atom.Script && n.FirstChild != nil && strings.EqualFold(attr(n, "type"), "application/ld+json"):
			p.readJSONLD(n.FirstChild.Data)
		case n.DataAtom == atom.Link && strings.EqualFold(attr(n, "rel"), "next") && p.resolve(attr(n, "href")) != clean:
			p.next = p.resolve(attr(n, "href"))
		case n.DataAtom == atom.Meta && attr(n, "property") == "og:type":
			p.openGraphType = attr(n, "content")
		case strings.HasSuffix(attr(n, "itemtype"), "/QAPage"):
			p.isSingle = true
		}
	}
	for n := range root.ChildNodes() {
		p.add(n, nil)
	}
	if len(p.nodes) == 0 {
		return nil, errors.New("the page is empty")
	}
	p.correctAreas()
	p.countLinks()
	return p, nil
}

// resolve returns the clean address of a reference, or "".
func (p *Page) resolve(reference string) string {
	if link, ok := p.base.Resolve(reference); ok && reference != "" {
		return link
	}
	return ""
}

// correctAreas unmarks the margins that hold the page's main element or most
// of its text, such as a div of the class content-sidebar-wrap.
func (p *Page) correctAreas() {
	var landmarks []*node
	for _, n := range p.nodes {
		if n.DataAtom == atom.H1 && n.chars > 0 && n.links == 0 && n.anchor == nil && n.area&menu == 0 {
			p.headlines = append(p.headlines, n)
		}
		isMain := n.is(primary) && n.links > 0
		p.hasMain = p.hasMain || isMain
		if len(landmarks) < 2 && isMain {
			landmarks = append(landmarks, n)
		}
	}
	total := p.nodes[0]
	for _, n := range p.nodes[1:] {
		if n.is(margin) && n.DataAtom != atom.Aside && n.DataAtom != atom.Footer {
			if slices.ContainsFunc(landmarks, n.holds) || 2*n.chars > total.chars && p.holdsContent(n) {
				n.names &^= margin
			}
		}
		n.area = n.parent.area | n.names&areas
	}
}

// holdsContent reports whether n holds the page's heading, or several articles.
func (p *Page) holdsContent(n *node) bool {
	articles := 0
	for _, e := range p.inside(n) {
		if e.is(entry) {
			articles++
		}
	}
	return articles > 2 || slices.ContainsFunc(p.headlines, n.holds)
}

// countLinks counts the links to each address, and marks those with a stock text.
func (p *Page) countLinks() {
	const longestStock = 25
	byText := map[string][]*node{}
	for _, n := range p.nodes {
		if n.link == "" {
			continue
		}
		p.linkCounts[n.link]++
		if text := p.stockText(n); n.chars > 0 && countChars(text) <= longestStock {
			byText[text] = append(byText[text], n)
		}
	}
	for _, anchors := range byText {
		links := map[string]bool{}
		for _, a := range anchors {
			links[a.link] = true
		}
		for _, a := range anchors {
			p.stock[a] = (len(links) > 2 || len(links) == 2 && a.chars < 16) && !a.near(title)
		}
	}
}

// Select returns the entries that a user's selector names. It may name whole
// entries, or only their headings or links.
func (p *Page) Select(selector string) (List, error) { return p.read(selector, false) }

// Again returns the list that Find once named by this selector. Unlike Select,
// it leaves out menus, sidebars and what has no link.
func (p *Page) Again(selector string) (List, error) {
	// The first part names the list itself. A lead story that is left without it is no list.
	if main, _, several := strings.Cut(selector, ", "); several {
		if list, err := p.read(main, true); err != nil || len(list.Entries) == 0 {
			return List{Selector: selector}, err
		}
	}
	return p.read(selector, true)
}

func (p *Page) read(selector string, found bool) (List, error) {
	if selector == jsonLD {
		return p.describedList(), nil
	}
	matcher, err := cascadia.Compile(selector)
	if err != nil {
		return List{}, fmt.Errorf("%q is not a CSS selector: %w", selector, err)
	}
	var elements []*node
	for at := 0; at < len(p.nodes) && len(elements) < MaxEntries; at++ {
		if n := p.nodes[at]; !n.isText() && (!found || n.area&(menu|margin) == 0) && matcher.Match(n.Node) {
			elements, at = append(elements, n), n.end-1
		}
	}
	var cards []*card
	if found {
		cards = p.withoutNavigation(p.cardsOf(p.withSiblings(elements)))
	} else {
		cards = p.selectedCards(elements)
	}
	p.dateFromHeadings(cards)
	settleDates(cards)

	list, listed, firstDays := List{Selector: selector}, map[string]bool{}, map[string]string{}
	for _, c := range cards {
		e := p.entryOf(c)
		if e.Title == "" || found && (c.link() == "" || leadsToRest(c.title) && !c.dated) {
			continue
		}
		key, day := e.ID, e.Published.Format(time.DateOnly)
		switch {
		case !found:
			key += e.Title + e.Summary + day // The user says that each is an entry, even if two share a link.
		case e.Published.IsZero():
		case firstDays[key] == "":
			firstDays[key] = day
		case firstDays[key] != day:
			key += day // Notices of different days may lead to one page.
		}
		if !listed[key] {
			listed[key] = true
			list.Entries = append(list.Entries, e)
		}
	}
	return list, nil
}

// withSiblings adds the entries that stand beside a list's elements under another class,
// such as "featured" or "popular". They must have the same tags, and links of the same shape.
func (p *Page) withSiblings(elements []*node) []*node {
	type look struct {
		parent             *node
		tag, layout, shape string
	}
	lookOf := func(c *card) look {
		if c.element.DataAtom == atom.Li { // That it stands in the same list says enough.
			return look{c.element.parent, "li", "", shapeOf(c.link())}
		}
		return look{c.element.parent, c.element.Data, c.layout(), shapeOf(c.link())}
	}
	looks, places, covered := map[look]bool{}, map[look]bool{}, make([]bool, len(p.nodes))
	for _, c := range p.cardsOf(elements) {
		looks[lookOf(c)], places[look{parent: c.element.parent, tag: c.element.Data}] = true, true
		for _, n := range c.nodes {
			covered[n.index] = true
		}
	}
	var siblings []*node
	for at := 0; at < len(p.nodes) && len(elements)+len(siblings) < MaxEntries; at++ {
		if n := p.nodes[at]; n.links > 0 && places[look{parent: n.parent, tag: n.Data}] && !slices.Contains(covered[at:n.end], true) {
			siblings, at = append(siblings, n), n.end-1
		}
	}
	for _, c := range p.cardsOf(siblings) {
		if c.link() != "" && looks[lookOf(c)] && !leadsToIndex(c.link()) && !p.holdsSeveral(c) {
			elements = append(elements, c.element)
		}
	}
	slices.SortFunc(elements, func(a, b *node) int { return a.index - b.index })
	return elements
}

// selectedCards is cardsOf, but reads a heading or a link with the entry around it.
func (p *Page) selectedCards(elements []*node) []*card {
	cards := p.cardsOf(elements)
	for i, n := range elements {
		if n.link == "" && n.heading == nil && !n.is(title) {
			continue
		}
		alone := func(around *node) bool {
			return (i == 0 || !around.holds(elements[i-1])) && (i+1 == len(elements) || !around.holds(elements[i+1]))
		}
		around := n
		for around.parent != nil && alone(around.parent) && !around.is(entry) && around.DataAtom != atom.Li && around.parent.links <= 8+n.links {
			around = around.parent
		}
		if wide := p.cardsOf([]*node{around})[0]; around != n {
			c := cards[i]
			c.nodes, c.published, c.unclear, c.dated = wide.nodes, wide.published, wide.unclear, wide.dated
			c.summary, c.image, c.anchor = wide.summary, wide.image, cmp.Or(c.anchor, wide.anchor)
		}
	}
	return cards
}

// entryOf returns a card's entry, completed from the page's JSON-LD.
func (p *Page) entryOf(c *card) storage.Entry {
	e := storage.Entry{
		ID: c.link(), IDSource: storage.FromLink, Link: c.link(),
		Title: c.title, Summary: html.EscapeString(c.summary), Image: c.image, Published: c.published,
	}
	if e.Link == "" {
		// The entry is on this page alone, as in a list of changes or of dates.
		e.IDSource, e.Link = storage.FromContent, p.address
		if id := c.element.attr("id"); id != "" {
			e.Link += "#" + url.PathEscape(id)
		}
	}
	if known := p.described[e.Link]; known != nil {
		e.Title, e.Summary, e.Image = cmp.Or(e.Title, known.Title), cmp.Or(e.Summary, known.Summary), cmp.Or(e.Image, known.Image)
		if e.Published.IsZero() {
			e.Published = known.Published
		}
	}
	return e
}
