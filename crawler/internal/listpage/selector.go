package listpage

import (
	"slices"
	"strings"
	"unicode"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html/atom"
)

// stableClasses returns an element's first few classes that are likely to be
// there next time: not those that a build tool made up, or that number a post.
func stableClasses(n *node) (classes []string) {
	const most = 4
	for class := range strings.FieldsSeq(n.attr("class")) {
		if len(classes) < most && isStable(class) && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes
}

func isStable(name string) bool {
	switch name {
	case "", "odd", "even", "first", "last", "active", "new", "unread", "sticky":
		return false
	}
	capitals := 0
	for i, r := range name {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && (i == 0 || r != '-' && r != '_') {
			return false
		}
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	madeUp := capitals > 0 && len(name) < 4*capitals+3 || strings.HasPrefix(name, "sc-") || strings.HasPrefix(name, "css-")
	return !madeUp && !strings.HasPrefix(name, "tag-") && !strings.HasPrefix(name, "category-")
}

func firstClass(n *node) string {
	for class := range strings.FieldsSeq(n.attr("class")) {
		if isStable(class) {
			return class
		}
	}
	return ""
}

// simple returns a selector such as li.card.
func simple(n *node, class string) string {
	tag := n.Data
	if n.DataAtom == 0 && !isStable(tag) {
		tag = "*"
	}
	if class == "" {
		return tag
	}
	return tag + "." + class
}

// selectorOf returns a selector for a group's elements and no others. It starts
// at a landmark, so that it will not come to match elsewhere, and names few
// steps, so that it outlasts small changes to the page.
func (p *Page) selectorOf(g *group) string {
	first := g.elements[0]
	holdsAll := func(n *node) bool { return n.holds(g.elements[len(g.elements)-1]) }
	steps := []string{simple(first, g.class)}
	for n := first.parent; n != nil; n = n.parent {
		step := simple(n, "")
		if id := n.attr("id"); holdsAll(n) && isStable(id) && n.parent != nil {
			step += "#" + id
		} else if n.DataAtom != atom.Body && n.parent != nil && (n == first.parent || holdsAll(n)) {
			step = simple(n, firstClass(n))
		}
		steps = slices.Insert(steps, 0, step)
		selector := strings.Join(steps, " > ")
		for above := n.parent; above != nil; above = above.parent {
			if above.DataAtom == atom.Main && holdsAll(above) {
				selector = "main " + selector
				break
			}
		}
		named := strings.ContainsAny(selector, ".#") || strings.HasPrefix(selector, "main ")
		if named && p.matchesOnly(selector, g) {
			return selector
		}
	}
	return strings.Join(steps, " > ")
}

// matchesOnly reports whether a selector matches no link outside a group.
func (p *Page) matchesOnly(selector string, g *group) bool {
	matcher, err := cascadia.Compile(selector)
	if err != nil || p.work > 2*maxWork {
		return false
	}
	p.work += len(p.nodes)
	rest := g.elements
	for _, n := range p.nodes {
		if len(rest) > 0 && n == rest[0] {
			rest = rest[1:]
		} else if n.links > 0 && matcher.Match(n.Node) {
			return false
		}
	}
	return true
}
