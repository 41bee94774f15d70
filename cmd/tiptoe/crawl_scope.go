package main

import (
	"fmt"
	"path"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/storage"
)

// printScope says what a crawl is about to take in, since one missing slash can make that a whole site.
func (a *app) printScope(seeds []storage.Seed) {
	for _, seed := range seeds[:min(len(seeds), mostNamed)] {
		if url, ok := filters.Clean(seed.URL); ok { // Clean also drops any password.
			a.console.Note("Scope: %s", describeScope(url, seed))
		}
	}
	if more := len(seeds) - mostNamed; more > 0 {
		a.console.Note("Scope: likewise for %s.", console.Count(more, "more seed"))
	}
}

func describeScope(url string, seed storage.Seed) string {
	origin := filters.Origin(url)
	target, _, _ := strings.Cut(filters.RequestTarget(url), "?")
	folder, name := path.Split(target)
	var scope, hint string
	switch seed.Scope {
	case filters.Anywhere:
		scope = "every site that links lead to, from " + url
	case filters.SameDomain:
		scope = "every host in the domain of " + origin + "/"
	case filters.SameHost:
		scope = "the whole site " + origin + "/"
	default:
		if scope = "the pages under " + origin + folder; folder == "/" {
			scope = "the whole site " + origin + "/"
		}
		if name != "" && !strings.Contains(name, ".") {
			hint = fmt.Sprintf(", unless %s redirects. For that folder alone, give %s/", target, origin+target)
		}
	}
	if seed.Depth != nil {
		scope += fmt.Sprintf(", to depth %d", *seed.Depth)
	}
	if len(seed.Include)+len(seed.Exclude) > 0 {
		scope += ", narrowed by its patterns"
	}
	return scope + hint
}
