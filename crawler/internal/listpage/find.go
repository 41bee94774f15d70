package listpage

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/filters"
)

// Find returns the page's main list. It reports false for a page that has none,
// such as an article with related links under it.
func (p *Page) Find() (List, bool) {
	groups := p.groups()
	at := slices.IndexFunc(groups, isList)
	if at >= 0 {
		chosen := p.withRelatives(groups[at], groups)
		if p.isMain(chosen) {
			var selectors []string
			for _, g := range chosen {
				if s := p.selectorOf(g); !slices.Contains(selectors, s) {
					selectors = append(selectors, s)
				}
			}
			if list, err := p.Again(strings.Join(selectors, ", ")); err == nil && len(list.Entries) > 0 {
				return list, true
			}
		}
	}
	if list := p.describedList(); len(list.Entries) >= 2 && !p.isSingle && p.prose(nil).all < 1500 {
		return list, true
	}
	return List{}, false
}

// isList reports whether a group has enough entries, of enough substance. The
// fewer they are, the more each must show.
func isList(g *group) bool {
	posts, replies := 0, 0
	for _, c := range g.cards {
		named := c.titleNode != nil && (c.titleNode.heading != nil || c.titleNode.near(title))
		if named && c.hasLinkedTitle() {
			posts++
		}
		if c.chars > 200 && !named && (!c.hasLinkedTitle() || c.anchor.near(label|date)) || strings.HasPrefix(c.title, "Re: ") {
			replies++
		}
	}
	switch n := len(g.cards); {
	case 2*replies > n:
		return false
	case n == 1:
		return posts == 1 && g.cards[0].element.is(entry) && g.cards[0].dated && g.quality >= 1.6
	case n == 2:
		marked := posts == 2 && g.cards[0].element.is(entry) && g.quality >= 0.9
		return marked || g.quality >= 1.4 && (posts == 2 || g.cards[0].dated && g.cards[1].dated && g.cards[0].chars < 200)
	case n < 5:
		return g.quality >= 0.65
	}
	return g.quality >= 0.55 || g.quality >= 0.35 && g.cards[0].element.area&primary != 0 && inOneFolder(g.cards)
}

// inOneFolder reports whether all the links lead into one folder, as those of a menu seldom do.
func inOneFolder(cards []*card) bool {
	folderOf := func(c *card) string { return path.Dir(strings.TrimSuffix(filters.RequestTarget(c.link()), "/")) }
	folder := folderOf(cards[0])
	return len(folder) > 1 && !slices.ContainsFunc(cards, func(c *card) bool { return folderOf(c) != folder || leadsToIndex(c.link()) })
}

// withoutNavigation drops the undated cards that lead back to the page, or up
// from it, as a table's sorting links do. It keeps them if they are most of the list.
func (p *Page) withoutNavigation(cards []*card) []*card {
	kept := slices.DeleteFunc(slices.Clone(cards), func(c *card) bool {
		target, _, _ := strings.Cut(c.link(), "?")
		return !c.dated && strings.HasSuffix(target, "/") && strings.HasPrefix(p.address, target)
	})
	if 2*len(kept) <= len(cards) {
		return cards
	}
	return kept
}

// withRelatives adds the groups that continue the best one in another look, as
// a front page's lead story does. Their links must have the same shape.
func (p *Page) withRelatives(best *group, groups []*group) []*group {
	const mostGroups = 16
	chosen := []*group{best}
	shapes, links := map[string]int{}, map[string]bool{}
	taken := make([]bool, len(p.nodes))
	take := func(g *group) {
		for _, c := range g.cards {
			links[c.link()] = true
			for _, n := range c.nodes {
				taken[n.index] = true
			}
		}
	}
	take(best)
	for _, c := range best.cards {
		shapes[shapeOf(c.link())]++
	}
	area := best.cards[0].element.area
	for _, g := range groups {
		if len(chosen) == mostGroups || g.quality < max(0.55*best.quality, 1.1) {
			continue
		}
		// Where the place or the links say little, the cards must say more.
		first := g.cards[0]
		doubtful := first.element.area != area || shapeOf(first.link()) == filters.Host(first.link())+"/*?"
		if doubtful && g.quality < 0.85*best.quality {
			continue
		}
		fresh, alike, overlaps := 0, 0, false
		for _, c := range g.cards {
			overlaps = overlaps || slices.ContainsFunc(c.nodes, func(n *node) bool { return taken[n.index] })
			if !links[c.link()] {
				fresh++
			}
			if 5*shapes[shapeOf(c.link())] >= len(best.cards) {
				alike++
			}
		}
		if !overlaps && fresh > 0 && 3*alike >= 2*len(g.cards) {
			chosen = append(chosen, g)
			take(g)
		}
	}
	return chosen
}

// shapeOf reduces a link to what the links of one list have in common: the host,
// the first folder, and which segments are numbers.
func shapeOf(link string) string {
	target, query, _ := strings.Cut(filters.RequestTarget(link), "?")
	segments := strings.Split(strings.Trim(target, "/"), "/")
	for i, segment := range segments {
		switch {
		case strings.TrimFunc(segment, unicode.IsDigit) == "":
			segments[i] = "0"
		case i > 0 || len(segments) == 1 || len(segments) > 3:
			segments[i] = "*"
		}
	}
	name, _, _ := strings.Cut(query, "=")
	return filters.Host(link) + "/" + strings.Join(segments, "/") + "?" + name
}

// prose counts the characters of running text in a page's main area.
type prose struct{ before, all int }

// prose measures the text that stands outside some cards, and the part of it before the first.
func (p *Page) prose(cards []*card) (found prose) {
	const shortestParagraph = 60
	inCard, first := make([]bool, len(p.nodes)), len(p.nodes)
	for _, c := range cards {
		first = min(first, c.element.index)
		for _, n := range c.nodes {
			// A long section with a link in it is not an entry, unless it is a dated post.
			inCard[n.index] = c.chars < 600 || c.dated || c.hasLinkedTitle() && c.titleNode.heading != nil && p.onSite(c.link())
		}
	}
	blocks := map[*node]int{}
	for _, n := range p.nodes {
		if n.isText() && !inCard[n.index] && n.anchor == nil && n.area&(menu|margin) == 0 {
			blocks[n.block()] += n.chars
		}
	}
	for block, chars := range blocks {
		if chars >= shortestParagraph || block.DataAtom == atom.Pre {
			found.all += chars
			if block.index < first {
				found.before += chars
			}
		}
	}
	return found
}

// isMain reports whether a page is there for its list, and not for other text.
func (p *Page) isMain(groups []*group) bool {
	var cards []*card
	for _, g := range groups {
		cards = append(cards, g.cards...)
	}
	dated, chars := 0, 0
	for _, c := range cards {
		if c.dated {
			dated++
		}
		chars += min(c.chars, 250)
	}
	text := p.prose(cards)
	best := groups[0]
	// Related links come in threes and sixes, so each entry past those counts for more.
	weight := float64(chars+120*max(len(cards)-6, 0)) * best.quality / 2
	switch {
	case p.isIndex || !p.isSingle && len(cards) > 6 && isPaged(p.Older()):
		weight *= 2
	case filters.RequestTarget(p.address) == "/": // A home page is no article, whatever it says.
	case p.isSingle || strings.Contains(p.openGraphType, "product"):
		weight = weight/6 - 400
	case p.openGraphType == "article": // which some sites say of every page
		weight /= 1.6
	}
	if 2*dated < len(cards) {
		weight /= 1.5
	}
	return weight > float64(text.before)+float64(text.all-text.before)/2
}
