package normalize

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// controlClasses mark what operates a page, and is no part of what it says.
var controlClasses = []string{
	"skip-link", "skip-to-content", "md-skip", "mw-jump-link",
	"mw-editsection", "editsection", // MediaWiki
	"md-content__button",   // Material for MkDocs
	"theme-edit-this-page", // Docusaurus
	"edit-link",            // VitePress, WordPress
	"viewcode-link",        // Sphinx
	"sl-anchor-link",       // Starlight
}

// editLabels are the texts of links to a page's source, in lower case.
var editLabels = []string{
	"edit this page", "edit page", "edit on github", "edit on gitlab", "edit this page on github", "edit this page on gitlab",
	"improve this page", "suggest an edit", "suggest edits", "view page source", "edit source", "edit this file", "edit this article", "edit in github",
}

// skipLabels start the texts of links that lead past the menus, in lower case.
var skipLabels = []string{"skip to ", "skip nav", "jump to content", "jump to main", "jump to navigation"}

// permalinkClasses mark the link to a heading that generators put beside it.
var permalinkClasses = []string{"headerlink", "header-anchor", "hash-link", "anchorjs-link", "anchor-link", "heading-anchor", "permalink", "anchor"}

func isControl(n *html.Node) bool {
	// Some sites give such a class to the place that the link skips to.
	const longest = 80
	return dom.HasClass(n, controlClasses...) && dom.IsShort(n, longest)
}

func (p *page) rewriteLink(a *html.Node) action {
	if !dom.HasAttr(a, "href") {
		return descend
	}
	href := strings.TrimSpace(dom.Attr(a, "href"))
	const longestLabel = 40
	label := ""
	if dom.Weight(a) <= longestLabel {
		label = strings.ToLower(visibleLine(a))
	}
	if slices.Contains(editLabels, strings.TrimFunc(label, isSign)) && dom.IsShort(a.Parent, 2*longestLabel) {
		return drop
	}
	address, resolves := Resolve(p.base, href)
	document, target, hasTarget := strings.Cut(href, "#")
	// A route, such as "#/guide", is another page.
	inPage := hasTarget && (document == "" || resolves && address == p.address+"#"+target) && !strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "!")
	if inPage {
		skips := slices.ContainsFunc(skipLabels, func(start string) bool { return strings.HasPrefix(label, start) })
		if skips && !isInSentence(a) || isPermalink(a, label) {
			return drop
		}
		p.noteReference(a, target, label)
	}
	if heading := dom.Closest(a, dom.IsHeading); heading != nil && hasTarget {
		// A link after a heading's text is its permalink if it leads to that heading, or is only a sign.
		isAppended := inPage && a.PrevSibling != nil && dom.Weight(a.PrevSibling) > 0 && isEdge(a, after)
		switch {
		case isPermalink(a, label), isAppended && (p.ids[target] == heading || label != "" && strings.TrimFunc(label, isSign) == ""):
			return drop
		case (href[0] == '#' || dom.HasClass(a, permalinkClasses...)) && dom.IsShort(heading, 3*dom.Weight(a)):
			dom.Rename(a, atom.Span) // The heading links to itself.
			dom.RemoveAttr(a, "href")
			return descend
		}
	}
	if resolves {
		dom.SetAttr(a, "href", address)
	}
	return descend
}

func isPermalink(a *html.Node, label string) bool {
	if slices.Contains([]string{"¶", "#", "§", "🔗", "⚓", "⚓\ufe0e", "\u200b"}, label) {
		return !dom.Inside(a, dom.Is(atom.Code)) && !isInSentence(a)
	}
	if !dom.HasClass(a, permalinkClasses...) {
		return false
	}
	if label == "" {
		return dom.Weight(a) == 0
	}
	return strings.HasPrefix(label, "permalink") || label == "link" && a.PrevSibling != nil || strings.TrimFunc(label, isSign) == ""
}

func isSign(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
