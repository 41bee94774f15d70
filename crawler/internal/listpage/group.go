package listpage

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/filters"
)

// A group is a set of elements that look alike, and so may be a list.
type group struct {
	elements []*node
	// class is one that they all have, or "".
	class string
	// cards are those of the elements that have a link of their own and a title.
	cards []*card
	// quality is how much the average card looks like an entry.
	quality float64
	score   float64
}

// groups returns the sets of elements that have a link inside, the same tags
// above them and a class in common, best first.
func (p *Page) groups() []*group {
	type step struct {
		path int
		tag  string
	}
	type key struct {
		path               int
		area               role
		parentClass, class string
	}
	paths, pathOf := map[step]int{}, make([]int, len(p.nodes))
	byKey := map[key]*group{}
	var all []*group
	for _, n := range p.nodes[1:] {
		if n.links == 0 && n.rank() == 0 {
			continue
		}
		s := step{pathOf[n.parent.index], n.Data}
		if paths[s] == 0 {
			paths[s] = len(paths) + 1
		}
		pathOf[n.index] = paths[s]
		if n.area&(menu|margin) != 0 {
			continue
		}
		for _, class := range append(stableClasses(n), "") {
			k := key{paths[s], n.area, firstClass(n.parent), class}
			if byKey[k] == nil {
				byKey[k] = &group{class: class}
				all = append(all, byKey[k])
			}
			byKey[k].elements = append(byKey[k].elements, n)
		}
	}
	for _, g := range all {
		if p.work < maxWork {
			p.rate(g)
		}
	}
	all = slices.DeleteFunc(all, func(g *group) bool { return len(g.cards) == 0 })
	slices.SortStableFunc(all, func(a, b *group) int { return cmp.Compare(b.score, a.score) })
	return all
}

// cardsOf reads the entry at each element. The elements are in document order, and none holds another.
func (p *Page) cardsOf(elements []*node) []*card {
	cards := make([]*card, 0, len(elements))
	for i, n := range elements {
		from, to := 0, len(p.nodes)
		if i > 0 {
			from = elements[i-1].end
		}
		if i+1 < len(elements) {
			to = elements[i+1].index
		}
		extent := p.extent(n, from, to)
		if p.cards[extent] == nil {
			p.cards[extent] = p.readCard(n, extent.from, extent.to)
		}
		c := *p.cards[extent]
		cards = append(cards, &c)
	}
	return cards
}

// An extent is the part of a page's nodes that belongs to an element's entry.
type extent struct {
	element  *node
	from, to int
}

// extent returns the nodes of n's entry, within those that its neighbours leave.
// Some entries have no element of their own: a heading and its paragraphs, two
// rows of a table, or a line between two br elements.
func (p *Page) extent(n *node, from, to int) extent {
	const mostSiblings = 12
	e, count := extent{n, n.index, n.end}, 0
	isLine := n.DataAtom == atom.A && n.end-n.index < 5
	if !isLine && n.rank() == 0 && n.DataAtom != atom.Dt && n.DataAtom != atom.Tr {
		return e
	}
	for s := range p.after(n) {
		count++
		another := s.DataAtom == n.DataAtom && (n.DataAtom != atom.Tr || count > 2 || firstClass(s) == firstClass(n) && firstClass(n) != "")
		if s.end > to || count > mostSiblings || another || s.rank() > 0 && s.rank() < n.rank() || s.DataAtom == atom.Hr || isLine && !s.isInline() {
			break
		}
		if isLine && s.isText() && strings.Contains(s.Data, "\n") && n.block().DataAtom == atom.Pre {
			e.to = s.end
			return e // in a directory listing, what follows a link belongs to it
		}
		e.to = s.end
	}
	for s := range p.before(n) {
		if count++; !isLine || s.index < from || !s.isInline() || s.links > 0 || count > 2*mostSiblings {
			break
		}
		e.from = s.index
	}
	return e
}

// rate reads a group's cards, and scores them as a list.
func (p *Page) rate(g *group) {
	const largestCard = 3000 // nodes
	elements := slices.DeleteFunc(slices.Clone(g.elements), func(n *node) bool { return n.end-n.index > largestCard })
	if len(elements) == 1 && elements[0].links > 30 {
		return
	}
	links, titles, sum := map[string]bool{}, map[string]bool{}, 0.0
	layouts, commonest := map[string]int{}, 0
	for _, c := range p.cardsOf(elements) {
		if c.link() == "" || c.title == "" || links[c.link()] {
			continue
		}
		links[c.link()], titles[c.title] = true, true
		g.cards = append(g.cards, c)
		sum += p.weigh(c)
		layout := c.layout()
		layouts[layout]++
		commonest = max(commonest, layouts[layout])
	}
	if len(g.cards) == 0 {
		return
	}
	count := float64(len(g.cards))
	g.quality = sum / count * math.Sqrt(min(1, 1.5*float64(len(titles))/count))
	// The sections of a page differ from each other, and the entries of a list do not.
	g.quality *= min(1, 0.35+float64(commonest)/count)
	g.score = g.quality * g.quality * math.Pow(min(count, 60), 0.8) * math.Pow(count/float64(len(elements)), 0.1)
	if p.hasMain && g.cards[0].element.area&primary == 0 {
		g.score *= 0.4
	}
}

// weigh says how much a card looks like an entry. A bare link with a long text
// gets about 1, and a card with every part about 3.
func (p *Page) weigh(c *card) float64 {
	chars := countChars(c.title)
	weight := 0.15 + min(float64(chars), 35)/40
	add := func(has bool, amount float64) {
		if has {
			weight += amount
		}
	}
	t := c.titleNode
	add(t != nil && (t.heading != nil || t.near(title)), 0.5)
	add(c.dated, 0.7)
	add(c.summary != "", 0.3)
	add(c.image != "", 0.25)
	add(c.element.is(entry), 0.2)
	add(p.described[c.link()] != nil, 0.3)
	add(c.chars > chars+10, 0.1)
	if c.anchor.inProse() || chars > 200 {
		weight *= 0.4
	}
	if leadsToIndex(c.link()) || c.anchor.near(label) && c.anchor.heading == nil || filters.RequestTarget(c.link()) == "/" && p.onSite(c.link()) {
		weight *= 0.5
	}
	if c.linksToItself() {
		weight *= 0.2
	}
	if !p.onSite(c.link()) {
		weight *= 0.85
	}
	if p.holdsSeveral(c) || len(p.headlines) == 1 && c.element.holds(p.headlines[0]) {
		weight *= 0.5
	}
	if !c.hasLinkedTitle() && !p.hasPermalink(c) || findDate(c.title) != "" && chars < 20 && c.anchor.heading == nil {
		weight *= 0.4
	}
	return weight
}

// linksToItself reports whether a card is a reply in a thread: its link names
// an id of its own, as #p123 or /post-123 does.
func (c *card) linksToItself() bool {
	href := c.anchor.attr("href")
	_, id, found := strings.Cut(href, "#")
	if at := strings.LastIndex(href, "/post-"); !found && at >= 0 {
		id = href[at+1:]
	}
	if !strings.ContainsAny(id, "0123456789") {
		return false
	}
	for n := c.element; n != nil; n = n.parent {
		if n.attr("id") == id {
			return true
		}
	}
	return slices.ContainsFunc(c.nodes, func(n *node) bool { return n.attr("id") == id })
}

// layout names the tags between a card and its title.
func (c *card) layout() string {
	var tags strings.Builder
	for n := c.titleNode; n != nil && n.index > c.element.index; n = n.parent {
		if !n.isInline() || n.link != "" {
			tags.WriteString(n.Data + " ")
		}
	}
	return tags.String()
}

// hasPermalink reports whether a card whose title is no link has one that
// stands for all of it: a button, a picture or "Read more".
func (p *Page) hasPermalink(c *card) bool {
	a, t := c.anchor, c.titleNode
	if t == nil {
		return c.chars < 200
	}
	named := t.heading != nil || t.near(title) || c.chars < 400 && !a.near(date)
	return named && !a.inProse() && (a.chars == 0 || p.isStock(a) || a.is(permalink) || c.element.links == 1 && c.chars < 400 || p.onSite(a.link) && (c.dated && t.heading != nil || a.index < t.index && t.near(title)))
}

// holdsSeveral reports whether a card is a section or a row, with entries of its own.
func (p *Page) holdsSeveral(c *card) bool {
	t := c.titleNode
	if t == nil {
		return false
	}
	for _, n := range c.nodes {
		if n.link == "" || n.link == c.link() || n.chars < 15 {
			continue
		}
		h := cmp.Or(n.heading, p.firstHeading(p.inside(n)))
		if h != nil && (t.heading == nil || h.rank() == t.heading.rank() || n.chars > t.chars) && h != t.heading {
			return true
		}
		if a := c.anchor; n.parent.Data == a.parent.Data && n.parent != a.parent && firstClass(n) == firstClass(a) && firstClass(n.parent) == firstClass(a.parent) && depth(n) == depth(a) && !n.inProse() {
			return true
		}
	}
	return false
}

func depth(n *node) (d int) {
	for ; n != nil; n = n.parent {
		d++
	}
	return d
}
