package metadata

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/filters"
)

var (
	// bylineWords are in the classes of bylines, and profilePaths in the addresses of their links.
	bylineWords  = []string{"author", "byline", "username", "writer", "creator", "posted-by"}
	profilePaths = []string{"/author/", "/authors/", "/user/", "/users/", "/u/", "/members/", "/profile/", "user?"}
	// leadIns come before the names in a byline. Longer ones are listed first.
	leadIns = []string{"written by", "posted by", "published by", "reviewed by", "words by", "story by", "article by", "by", "authors", "author", "von", "par", "por"}
	// notNames are words that are in the labels around a byline, and in no name.
	notNames = strings.Fields(`about author authors posts post articles view all more read profile follow share updated published posted
		written reviewed comments min minutes ago login log sign by bio contact home unknown anonymous our your this is my name comment register account`)
)

// authors returns the names from the first source that has any.
// The site's own name counts only if no source names anyone else.
func (p *page) authors() (fallback []string) {
	for _, source := range []func() []string{
		func() []string { return p.meta["citation_author"] },
		func() []string { return p.data.values("author", thing.name) },
		func() []string { return p.meta["author"] },
		func() []string {
			return p.all("article:author", "parsely-author", "sailthru.author", "dc.creator", "dcterms.creator")
		},
		p.plainByline,
		p.markedByline,
	} {
		var names []string
		for _, value := range source() {
			for _, name := range splitNames(value) {
				const most = 100
				if len(names) < most && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		if len(names) > 1 || len(names) == 1 && !p.isSiteName(names[0]) {
			return names
		}
		if fallback == nil {
			fallback = names
		}
	}
	return fallback
}

// isProfileLink is true of a link to a person's page on the same site, not far below a heading.
func (p *page) isProfileLink(n *html.Node) bool {
	href := dom.Attr(n, "href")
	if n.DataAtom != atom.A || len(p.headings) == 0 || !containsAny(href, profilePaths...) {
		return false
	}
	const below = 2000
	clean, absolute := filters.Clean(href)
	return p.weight-p.place[p.headings[len(p.headings)-1]] < below && (!absolute || strings.HasPrefix(p.address, filters.Origin(clean)))
}

// markedByline returns the names in the first element that is marked as a byline.
func (p *page) markedByline() []string {
	for _, byline := range p.nearHeading(p.bylines) {
		// The name is in the innermost of nested bylines, which comes later.
		if dom.Holds(byline, func(n *html.Node) bool { return slices.Contains(p.bylines, n) && dom.Weight(n) > 0 }) {
			continue
		}
		texts := dom.Outermost(byline, func(n *html.Node) bool {
			return n.Type == html.TextNode && dom.Weight(n) > 0 && !dom.Is(atom.Style, atom.Script, atom.Title)(n.Parent)
		})
		const mostTexts = 3
		for _, text := range texts[:min(len(texts), mostTexts)] {
			if name, _ := cutLeadIn(dom.Line(text)); looksLikeNames(name) && !isInitials(name) {
				return append([]string{name}, coauthors(byline)...)
			}
		}
	}
	return nil
}

// coauthors returns the names in the elements like a byline that follow it in a list.
func coauthors(byline *html.Node) (names []string) {
	for n := byline.NextSibling; n != nil; n = n.NextSibling {
		switch text := dom.Line(n); {
		case isJoint(text):
		case n.DataAtom == byline.DataAtom && dom.Attr(n, "class") == dom.Attr(byline, "class") && dom.Attr(n, "rel") == dom.Attr(byline, "rel") &&
			n.DataAtom == atom.A && strings.Contains(text, " ") && looksLikeNames(text):
			names = append(names, text)
		default:
			return names
		}
	}
	return names
}

// isJoint is true of what stands between two names.
func isJoint(text string) bool { return slices.Contains([]string{"", ",", "and", ", and", "&"}, text) }

// nearHeading returns those of some short elements that are not far above the heading.
func (p *page) nearHeading(elements []*html.Node) []*html.Node {
	const longest, above = 400, 150
	return slices.DeleteFunc(slices.Clone(elements), func(n *html.Node) bool {
		return p.place[n] < p.place[p.heading]-above || dom.Weight(n) > longest
	})
}

// plainByline returns the names after a "By" near the heading.
func (p *page) plainByline() []string {
	lines := p.linesByHeading()
	for i, line := range lines {
		name, led := cutLeadIn(line)
		if led && name == "" && i+1 < len(lines) {
			i++
			name = lines[i]
		}
		if first, _ := utf8.DecodeRuneInString(name); !led || unicode.IsLower(first) || !looksLikeNames(name) {
			continue
		}
		names := []string{name}
		for ; i+2 < len(lines) && lines[i+1] != "" && isJoint(lines[i+1]) && looksLikeNames(lines[i+2]); i += 2 {
			names = append(names, lines[i+2])
		}
		return names
	}
	return nil
}

// cutLeadIn returns a byline without its "By", and without the date or the job that follows the names.
func cutLeadIn(byline string) (names string, led bool) {
	names = strings.TrimLeft(byline, " |·•—–-/")
	for _, leadIn := range leadIns {
		if len(names) >= len(leadIn) && strings.EqualFold(names[:len(leadIn)], leadIn) {
			if rest := names[len(leadIn):]; rest == "" || rest[0] == ' ' || rest[0] == ':' {
				names, led = strings.TrimLeft(rest, " :"), true
				break
			}
		}
	}
	for _, end := range []string{"|", "·", "•", " - ", " – ", " — ", " / ", " on ", " in ", " at "} {
		names, _, _ = strings.Cut(names+" ", end)
	}
	return strings.Trim(names, " ,"), led
}

// looksLikeNames is true of one handle, or of a few words that are mostly capitalised.
func looksLikeNames(text string) bool {
	names := splitNames(text)
	if _, isDate := findDate(text); isDate || len(names) == 0 {
		return false
	}
	const mostWords = 4
	parts := strings.Fields(names[0])
	lower := 0
	for _, part := range parts {
		if slices.Contains(notNames, strings.ToLower(strings.Trim(part, ":.,"))) {
			return false
		}
		if first, _ := utf8.DecodeRuneInString(part); !unicode.IsLetter(first) || unicode.IsLower(first) {
			lower++
		}
	}
	return len(parts) <= mostWords && utf8.RuneCountInString(names[0]) > 1 && (len(parts) == 1 || lower*2 < len(parts))
}

// isInitials is true of the letters that stand in for a missing portrait.
func isInitials(text string) bool { return len(text) == 2 && text == strings.ToUpper(text) }

// splitNames splits "Ann Lee, Bo Wu and Cy Day". It leaves "Lee, Ann", "Ann Lee, MD" and "Lee and Sons" whole.
func splitNames(value string) []string {
	const longest = 300
	if name, led := cutLeadIn(value); led && !strings.HasPrefix(value, "Von ") {
		value = name
	}
	if len(value) > longest || !strings.ContainsFunc(value, unicode.IsLetter) || strings.Contains(value, "://") {
		return nil
	}
	list := value
	for _, joint := range []string{", and ", " and ", " & ", "; "} {
		list = strings.ReplaceAll(list, joint, ", ")
	}
	names := strings.Split(list, ", ")
	if strings.Contains(value, "(") || slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, " ") }) {
		return []string{value}
	}
	return names
}
