package crawl

import (
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// leftOutDocument returns the group of documents that a URL seems to belong to,
// if it was left out only because that group was not asked for. Else it returns "".
func leftOutDocument(u storage.URL) string {
	switch {
	case u.Expect != "":
	case u.Reason == filters.ContentType && u.State == storage.StateRejected:
		return formats.GroupOf(u.URL, u.Detail) // The detail is its type.
	case u.Reason == filters.ContentType:
		return formats.GroupOf(u.URL, "")
	case u.Reason == filters.NotADocument:
		if _, group, ok := strings.Cut(u.Detail, fetch.DocumentHint); ok && slices.Contains(formats.Groups(), group) {
			return group
		}
	}
	return ""
}

// nowWantsDocument reports whether this crawl asks for a document that an earlier one rejected.
func (l *links) nowWantsDocument(u storage.URL) bool {
	return u.State == storage.StateRejected && l.scope.WantsDocument(u, leftOutDocument(u))
}

// withLeftOut adds to some groups those of the documents that records leave out.
func withLeftOut(groups []string, records []storage.URL) []string {
	for _, u := range records {
		if group := leftOutDocument(u); group != "" && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return groups
}
