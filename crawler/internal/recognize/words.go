package recognize

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
)

// isTitled reports whether the page's heading, or a part of its title, is one of the titles.
func isTitled(p *page.Page, titles []string) bool {
	return slices.ContainsFunc(append(titleParts(p.Title), p.Heading), func(part string) bool { return slices.Contains(titles, plain(part)) })
}

// titleParts splits a title where sites put their name, as in "Contact | Orchard".
func titleParts(title string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(strings.ReplaceAll(title, " - ", "|"), "::", "|"), func(r rune) bool { return strings.ContainsRune("|–—·•»", r) })
}

// plain returns the words of a text, in lower case, with single spaces and no apostrophes.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’':
			return -1
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, text)
	return strings.Join(strings.Fields(text), " ")
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
