package filters

import (
	"slices"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// FragmentRoute returns the fragment of a reference, with its "#", if that names a page
// of a site that scripts build: "#/guide" or "#!guide". It returns "" for any
// other fragment, and for the routes of a front page, such as "#/".
//
// A clean URL followed by its route is the address of that page.
func FragmentRoute(reference string) string {
	_, fragment, _ := strings.Cut(reference, "#")
	if len(fragment) > maxReference || !strings.HasPrefix(fragment, "/") && !strings.HasPrefix(fragment, "!") {
		return ""
	}
	escaped, err := whatwg.Parse("http://host/#" + fragment)
	if err != nil {
		return ""
	}
	route, _, _ := strings.Cut(escaped.Fragment(), "#")
	path, query, _ := strings.Cut(route, "?")
	// To docsify, "?id=install" is a heading in the page. A number is more likely to name a record.
	if kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		id, ok := strings.CutPrefix(parameter, "id=")
		return parameter == "" || ok && strings.Trim(id, "0123456789") != ""
	}); len(kept) > 0 {
		return "#" + path + "?" + strings.Join(kept, "&")
	}
	if strings.Trim(path, "!/") == "" {
		return ""
	}
	return "#" + path
}
