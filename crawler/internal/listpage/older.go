package listpage

import (
	"slices"
	"strconv"
	"strings"
)

// olderWords and nextWords are how a link to a list's next page begins, in lower case.
const (
	olderWords = "older|earlier|previous posts|previous entries|ältere|plus anciens|articles plus anciens|entradas antiguas|entradas anteriores|oudere|äldre|starsze|meno recenti|mais antig|過去の|古い"
	nextWords  = "next|more|load more|show more|weiter|nächste|suivant|page suivante|siguiente|próxim|successiv|volgende|nästa|następn|далее|следующ|次|下一|다음"
)

// Older returns the address of the page that continues the list, or "".
func (p *Page) Older() string {
	best, bestRank := "", 0
	if p.next != "" && p.onSite(p.next) {
		best, bestRank = p.next, 4
	}
	for _, n := range p.nodes {
		if n.link != "" && n.heading == nil && n.chars < 30 && p.onSite(n.link) {
			if rank := p.olderRank(n); rank > bestRank {
				best, bestRank = n.link, rank
			}
		}
	}
	return best
}

// olderRank says how surely a link leads to older entries, or 0.
func (p *Page) olderRank(a *node) int {
	text := strings.ToLower(strings.Trim(p.spacedText(a), " ←→«»‹›<>"))
	begins := func(words string) bool {
		return slices.ContainsFunc(strings.Split(words, "|"), func(word string) bool {
			return strings.HasPrefix(text, word) || strings.HasPrefix(strings.ToLower(a.attr("aria-label")), word)
		})
	}
	names := splitName(a.attr("class") + " " + a.parent.attr("class"))
	paged := isPaged(a.link)
	switch {
	case strings.HasPrefix(text, "newer"):
		return 0
	case begins(olderWords) && (paged || a.chars < 16):
		return 5
	case slices.Contains(strings.Fields(a.attr("rel")), "next"):
		return 4
	case paged && slices.Contains(names, "next"), begins(nextWords) && (paged || text == "next" || text == "next page"):
		return 3
	}
	// Among numbered pages, the current one is the number that is no link.
	if number, err := strconv.Atoi(text); err == nil && paged {
		for _, n := range slices.Backward(p.nodes[max(a.index-8, 0):a.index]) {
			if n.isText() && n.chars > 0 {
				if n.anchor == nil && strings.TrimSpace(n.Data) == strconv.Itoa(number-1) {
					return 2
				}
				break
			}
		}
	}
	return 0
}

// isPaged reports whether an address has a query, or a page number at its end.
func isPaged(link string) bool {
	link = strings.TrimSuffix(strings.TrimSuffix(link, "/"), ".html")
	rest := strings.TrimRight(link, "0123456789")
	return strings.Contains(link, "?") || rest != link && strings.Contains(strings.ToLower(rest[max(len(rest)-6, 0):]), "page")
}
