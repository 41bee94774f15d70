package listpage

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/filters"
)

// A role is a set of things that an element may be, going by its markup.
type role uint16

const (
	menu    role = 1 << iota // site navigation, by tag or ARIA role
	margin                   // by name: a menu, a sidebar, a footer or related links
	primary                  // the main element
	title
	summary
	date
	updated // a date, but not that of publication
	label   // an author, a tag or the like
	unseen  // text for screen readers only
	entry   // a microformat's entry, or an article element
	permalink

	areas = menu | margin | primary
)

// roleOfName reads a whole class name, an itemprop or a rel.
func roleOfName(name string) role {
	switch name {
	case "h-entry", "hentry", "h-event", "vevent":
		return entry
	case "p-name", "headline":
		return title
	case "u-url", "bookmark":
		return permalink
	case "dt-published", "dt-start", "dtstart", "datepublished", "dateposted", "startdate":
		return date
	case "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "u-visually-hidden", "show-for-sr", "element-invisible", "descriptor":
		return unseen
	}
	return 0
}

// roleOfWord reads one word of a class name or an id.
func roleOfWord(word string) role {
	switch word {
	case "nav", "navbar", "navigation", "menu", "submenu", "megamenu", "dropdown", "breadcrumb", "breadcrumbs", "pagination", "pager",
		"sidebar", "aside", "footer", "related", "recommended", "recommendations", "popular", "trending", "similar", "toc",
		"cookie", "modal", "blogroll", "facet", "facets", "upsell", "comment", "comments":
		return margin
	case "title", "headline", "heading", "subject":
		return title
	case "summary", "excerpt", "description", "desc", "teaser", "dek", "abstract", "standfirst", "snippet", "intro":
		return summary
	case "date", "time", "timestamp", "published", "pubdate", "posted", "datetime", "age":
		return date
	case "updated", "modified", "latest", "lastpost":
		return updated
	case "author", "byline", "username", "user", "avatar", "tag", "tags", "category", "categories", "cat", "kicker", "eyebrow", "badge", "share":
		return label
	case "permalink":
		return permalink
	}
	return 0
}

func (p *Page) rolesOf(e *node) (roles role) {
	switch e.DataAtom {
	case atom.Html, atom.Body:
		return 0 // their classes describe the whole page
	case atom.Nav, atom.Dialog:
		roles = menu
	case atom.Aside:
		roles = margin
	case atom.Footer, atom.Header:
		if e.area&primary == 0 && !e.parent.within(entry) {
			roles = margin
		}
	case atom.Main:
		roles = primary
	case atom.Article:
		roles = entry
	case atom.Time:
		roles = date
	}
	for _, a := range e.Attr {
		switch a.Key {
		case "class", "id", "itemprop", "rel", "data-testid":
			found, known := p.roles[a.Val]
			if !known {
				found = rolesIn(a.Val)
				p.roles[a.Val] = found
			}
			roles |= found
		case "role":
			switch a.Val {
			case "navigation", "menu", "menubar", "contentinfo", "banner", "dialog":
				roles |= menu
			case "complementary":
				roles |= margin
			case "main":
				roles |= primary
			}
		}
	}
	if roles&entry != 0 {
		roles &^= label | title | date // WordPress lists a post's tags among its classes
	}
	return roles
}

// within reports whether n or an ancestor has a role.
func (n *node) within(r role) bool {
	for ; n != nil; n = n.parent {
		if n.is(r) {
			return true
		}
	}
	return false
}

func rolesIn(names string) (roles role) {
	for name := range strings.FieldsSeq(names) {
		roles |= roleOfName(strings.ToLower(name))
		words := splitName(name)
		if len(words) > 1 && describesState(words[0]) {
			continue
		}
		for _, word := range words {
			roles |= roleOfWord(word)
		}
	}
	return roles
}

// describesState reports whether a name such as has-sidebar or tag-menu says
// something about an element, and not what it is.
func describesState(firstWord string) bool {
	switch firstWord {
	case "has", "no", "with", "without", "is", "tag", "category", "text", "font":
		return true
	}
	return false
}

// splitName returns the words of post-title or postTitle, in lower case.
func splitName(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// leadsToIndex reports whether an address is that of a tag, a person, a later
// page of a list or a sharing service.
func leadsToIndex(link string) bool {
	path, query, _ := strings.Cut(filters.RequestTarget(link), "?")
	segments := strings.Split(strings.Trim(path, "/"), "/")
	// An article may stand below its category, as in /category/town/new-bridge.
	for _, segment := range segments[max(len(segments)-2, 0):] {
		switch segment {
		case "tag", "tags", "tagged", "category", "categories", "author", "authors", "user", "users", "member", "members", "profile",
			"memberlist.php", "member.php", "login", "signin", "sharer", "sharer.php", "shareArticle", "intent":
			return true
		}
	}
	name, _, _ := strings.Cut(query, "=")
	return name == "tag" || name == "cat" || name == "author" || name == "paged"
}

// leadsToRest reports whether a title is like "More articles" or "View all".
func leadsToRest(title string) bool {
	words := strings.Fields(strings.ToLower(title))
	start := strings.Join(words[:min(len(words), 2)], " ")
	return len(words) <= 3 && slices.Contains([]string{
		"view all", "see all", "show all", "view more", "see more", "show more", "load more",
		"more articles", "more posts", "more news", "more stories", "older posts", "newer posts", "older entries", "next page",
	}, start)
}
