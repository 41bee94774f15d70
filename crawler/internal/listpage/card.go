package listpage

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/filters"
)

// A card is the markup of one entry, and what was read from it.
type card struct {
	// element is what the selector matches. The card may reach beyond it, as a
	// dt reaches over its dd.
	element *node
	nodes   []*node
	chars   int

	anchor    *node
	titleNode *node
	title     string
	summary   string
	image     string
	published time.Time
	// unclear is a date such as 06/07/2026, which only the whole list can settle.
	unclear string
	// dated says that the card shows a date, if only "2 days ago".
	dated bool
}

func (c *card) link() string {
	if c.anchor == nil {
		return ""
	}
	return c.anchor.link
}

// hasLinkedTitle reports whether the card's title is the text of its link.
func (c *card) hasLinkedTitle() bool {
	t := c.titleNode
	return t != nil && t.anchor != nil && t.anchor.link == c.link()
}

// readCard reads the entry that stands in nodes[from:to].
func (p *Page) readCard(element *node, from, to int) *card {
	c := &card{element: element, nodes: p.nodes[from:to]}
	p.work += to - from
	for _, n := range c.nodes {
		if n.isText() {
			c.chars += n.chars
		}
	}
	c.anchor = cmp.Or(element.anchor, p.mainAnchor(c))
	p.readTitle(c)
	p.readDate(c)
	p.readSummary(c)
	p.readImage(c)
	return c
}

// mainAnchor returns the link that the card is about.
func (p *Page) mainAnchor(c *card) (best *node) {
	repeats := map[string]int{}
	for _, n := range c.nodes {
		if n.link != "" {
			repeats[n.link]++
		}
	}
	bestScore, place := 0, 0
	for _, n := range c.nodes {
		if n.link == "" {
			continue
		}
		score := p.anchorScore(n) + 12*min(repeats[n.link], 3) - 2*min(place, 10)
		if p.linkCounts[n.link] > 3*repeats[n.link] {
			score -= 25 // other cards have it too
		}
		if place++; best == nil || score > bestScore {
			best, bestScore = n, score
		}
	}
	return best
}

func (p *Page) anchorScore(a *node) (score int) {
	switch {
	case p.isStock(a):
		score = 15
	case a.inProse():
		score = -10
	default:
		score = min(a.chars, 40)
	}
	if h := cmp.Or(a.heading, p.firstHeading(p.inside(a))); h != nil && a.chars > 0 {
		score += 70 - 3*h.rank()
	} else if a.chars > 0 && a.near(title) {
		score += 40
	}
	if a.is(permalink) {
		score += 40
	}
	if a.near(label) || leadsToIndex(a.link) {
		score -= 50
	}
	if p.onSite(a.link) {
		score += 15
	}
	return score
}

func (p *Page) onSite(link string) bool {
	return strings.TrimPrefix(filters.Host(link), "www.") == strings.TrimPrefix(filters.Host(p.address), "www.")
}

// near reports whether n, its parent or its grandparent has a role, and little else in it.
func (n *node) near(r role) bool {
	for at, up := n, 0; at != nil && up < 3 && (up < 2 || at.chars < 2*n.chars); at, up = at.parent, up+1 {
		if at.is(r) {
			return true
		}
	}
	return false
}

// inProse reports whether a link is part of a sentence.
func (n *node) inProse() bool {
	if n.heading != nil {
		return false
	}
	for n.parent.isInline() && n.parent.chars == n.chars {
		n = n.parent
	}
	before := n.PrevSibling
	return before != nil && before.FirstChild == nil && countChars(before.Data) > 25
}

// stockText is a link's text less any count, so that "3 comments" is like "12 comments".
func (p *Page) stockText(a *node) string {
	text, _, _ := strings.Cut(strings.ToLower(p.text(a)), "(")
	return strings.TrimLeft(text, "#0123456789")
}

// isStock reports whether a link's text is like "Read more": short, and the
// same on links to several pages.
func (p *Page) isStock(a *node) bool { return a.heading == nil && p.stock[a] }

func (p *Page) firstHeading(nodes []*node) (best *node) {
	for _, n := range nodes {
		if n.rank() == 0 || n.chars == 0 || n.is(label|unseen|date) && !n.is(title) {
			continue
		}
		// A short heading above a long one names a section.
		if best == nil || n.rank() < best.rank() && 2*n.chars > best.chars || best.chars < 15 && n.rank() <= best.rank() && n.chars > 2*best.chars {
			best = n
		}
	}
	return best
}

// firstTitle returns the innermost element that is named as a title.
func firstTitle(nodes []*node) (best *node) {
	for _, n := range nodes {
		if n.is(title) && !n.is(label|unseen) && n.chars > 0 && n.chars < 250 && (best == nil || best.holds(n) && 2*n.chars > best.chars) {
			best = n
		}
	}
	return best
}

func (p *Page) readTitle(c *card) {
	a := c.anchor
	var named *node // the best of the links to the same page
	for _, n := range c.nodes {
		if a != nil && n.link == a.link && p.text(n) != "" && !p.isStock(n) && (named == nil || p.anchorScore(n) > p.anchorScore(named)) {
			named = n
		}
	}
	heading := cmp.Or(p.firstHeading(c.nodes), firstTitle(c.nodes))
	switch {
	case named != nil && named.heading != nil:
		c.titleNode = cmp.Or(firstTitle(p.inside(named)[1:]), named)
	case named != nil && heading != nil && heading.links == 0 && !named.holds(heading) && !named.near(title) && heading.chars > named.chars/2:
		c.titleNode = heading
	case named != nil:
		inside := p.inside(named)[1:]
		c.titleNode = cmp.Or(p.firstHeading(inside), firstTitle(inside), p.firstLine(inside), named)
	case heading != nil:
		c.titleNode = heading
	case a != nil && a.chars > 0 && c.chars < 3*a.chars+20:
		c.titleNode = a // such as "Version 1.2", which differs from the next only in its numbers
	default:
		c.titleNode = p.firstLine(c.nodes)
	}
	if c.titleNode != nil && c.titleNode.heading != nil {
		c.titleNode = p.withoutKicker(c.titleNode)
	}
	if n := c.titleNode; n != nil {
		c.title = cmp.Or(p.textWithout(n, func(e *node) bool { return e.is(date) && 2*e.chars < n.chars }), p.text(n))
	}
	if a == nil {
		return
	}
	full := cmp.Or(a.attr("title"), a.attr("aria-label"))
	if start, cut := strings.CutSuffix(strings.Replace(c.title, "...", "…", 1), "…"); c.title == "" || cut && strings.HasPrefix(full, strings.TrimSpace(start)) {
		c.title = shorten(strings.Join(strings.Fields(full), " "))
	}
	for _, n := range p.inside(a) {
		if c.title == "" && n.DataAtom == atom.Img {
			c.title = shorten(strings.Join(strings.Fields(n.attr("alt")), " "))
		}
	}
}

// withoutKicker returns the part of a heading that follows a short line of its own, such as a section's name.
func (p *Page) withoutKicker(heading *node) *node {
	var parts []*node
	for at := heading.index + 1; at < heading.end; at = p.nodes[at].end {
		if p.nodes[at].chars > 0 {
			parts = append(parts, p.nodes[at])
		}
	}
	if len(parts) == 2 && (!parts[0].isInline() || parts[0].is(label)) && parts[0].chars < parts[1].chars {
		return parts[1]
	}
	return heading
}

// firstLine picks a title from markup that names none: the first part of some
// length that is no date or label, or else the longest.
func (p *Page) firstLine(nodes []*node) (best *node) {
	if len(nodes) == 0 {
		return nil
	}
	first := nodes[0].index
	for _, n := range nodes {
		if !n.isText() || n.chars == 0 {
			continue
		}
		line := n
		for line.parent.index >= first && (line.isText() || line.isInline() && p.hasOwnText(line.parent)) {
			line = line.parent
		}
		if line.isText() && line.parent.link != "" {
			return nil // the link's own text is its title
		}
		if line.near(date|label|unseen) || line.anchor != nil && p.isStock(line.anchor) || line.chars < 30 && findDate(p.text(line)) != "" {
			continue
		}
		if line.chars >= 15 {
			return line
		}
		if best == nil || line.chars > best.chars {
			best = line
		}
	}
	return best
}

// hasOwnText reports whether n has text that is in no child element.
func (p *Page) hasOwnText(n *node) bool {
	for at := n.index + 1; at < n.end; at = p.nodes[at].end {
		if p.work++; p.nodes[at].isText() && p.nodes[at].chars > 0 {
			return true
		}
	}
	return false
}

// readSummary takes the element that is named as a summary, or else the first
// paragraph of some length.
func (p *Page) readSummary(c *card) {
	var best *node
	for _, n := range c.nodes {
		if n.chars < 10 || n.heading != nil || n.is(date|label|unseen) || c.titleNode != nil && (n.holds(c.titleNode) || c.titleNode.holds(n)) {
			continue
		}
		if n.is(summary) {
			best = n
			break
		}
		plain := n.chars - n.linkChars
		if best == nil && (n.DataAtom == atom.P && plain >= 12 || plain >= 50 && p.hasOwnText(n)) && !n.near(date|label) && (plain > 80 || findDate(p.text(n)) == "") {
			best = n
		}
	}
	if best != nil {
		c.summary = p.textWithout(best, func(e *node) bool { return e.link != "" && p.isStock(e) || e.is(date) })
	}
}

func (p *Page) readImage(c *card) {
	for _, n := range c.nodes {
		if n.DataAtom != atom.Img || n.near(label) || isIcon(n) {
			continue
		}
		// Where a script loads the picture, src is a placeholder.
		firstOfSet, _, _ := strings.Cut(cmp.Or(n.attr("data-srcset"), n.attr("srcset")), " ")
		for _, source := range []string{n.attr("data-src"), n.attr("data-lazy-src"), n.attr("data-original"), n.attr("src"), firstOfSet} {
			if c.image = p.resolve(source); c.image != "" {
				return
			}
		}
	}
}

func isIcon(img *node) bool {
	width := img.attr("width")
	return len(width) == 1 || len(width) == 2 && width < "40"
}
