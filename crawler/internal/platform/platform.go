// Package platform knows where the big platforms keep the feeds of their pages.
package platform

import (
	"regexp"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
)

// A rule gives the feeds of some pages of a platform.
type rule struct {
	// host matches itself and the names under it. Empty, it matches any.
	host string
	// target is a regular expression for the whole path and query.
	target string
	// feeds are on the page's own origin, best first. ${1} is the first group of target.
	feeds []string
}

// end allows a last slash and a query.
const end = `/?(?:\?.*)?`

// rules returns the table. The first row that matches counts.
func rules() []rule {
	return []rule{
		{"youtube.com", `/channel/(UC[\w-]+)(?:/\w+)?` + end, []string{"/feeds/videos.xml?channel_id=${1}"}},
		{"youtube.com", `/(?:playlist|watch)\?(?:.*&)?list=([\w-]+).*`, []string{"/feeds/videos.xml?playlist_id=${1}"}},
		{"youtube.com", `/user/([\w-]+)(?:/\w+)?` + end, []string{"/feeds/videos.xml?user=${1}"}},
		{"youtube.com", `.*`, nil}, // The page of an @handle declares its feed.

		{"github.com", `.*\.atom` + end, nil},
		{"github.com", `(/[^/?]+/[^/?]+/(?:releases|tags|discussions|wiki|commits(?:/[^?]+?)?))` + end, []string{"${1}.atom"}},
		{"github.com", `(/[^/?]+/[^/?]+?)(?:\.git)?` + end, []string{"${1}/releases.atom", "${1}/commits.atom"}},
		{"github.com", `(/[^/?]+)` + end, []string{"${1}.atom"}},

		{"gitlab.com", `.*(?:\.atom|format=atom).*`, nil},
		{"gitlab.com", `(/[^?]+/-/(?:tags|commits/[^?]+?))` + end, []string{"${1}?format=atom"}},
		{"gitlab.com", `(/[^?]+/-/(?:releases|issues|merge_requests))` + end, []string{"${1}.atom"}},
		{"gitlab.com", `[^?]*/-/.*`, nil},
		{"gitlab.com", `(/[^?]+?)` + end, []string{"${1}.atom"}},

		{"reddit.com", `.*\.rss` + end, nil},
		{"reddit.com", `/u(?:ser)?(/[^?]+?)/?(\?.*)?`, []string{"/user${1}/.rss${2}"}},
		{"reddit.com", `(/r/[^?]+?)/?(\?.*)?`, []string{"${1}/.rss${2}"}},

		{"medium.com", `/feed(?:/.*)?`, nil},
		{"medium.com", `(/tag/[^/?]+|/[^/?]+/tagged/[^/?]+|/[^/?]+)` + end, []string{"/feed${1}"}},
		{"medium.com", end, []string{"/feed"}},

		{"substack.com", `(?:/archive|/about|/p/[^/?]+)?` + end, []string{"/feed"}},
		{"substack.com", `.*`, nil},

		// Mastodon, on any host.
		{"", `(/@\w+|/tags/[^/?.]+)` + end, []string{"${1}.rss"}},
	}
}

// Feeds returns the likely feeds of the page at a clean URL, best first. sure
// says that the host is the platform's, and not merely that the path looks like it.
func Feeds(page string) (feeds []string, sure bool) {
	host, target := "."+filters.Host(page), filters.RequestTarget(page)
	for _, r := range rules() {
		if r.host != "" && !strings.HasSuffix(host, "."+r.host) {
			continue
		}
		pattern := regexp.MustCompile("^(?:" + r.target + ")$")
		if !pattern.MatchString(target) {
			continue
		}
		for _, feed := range r.feeds {
			feeds = append(feeds, filters.Origin(page)+pattern.ReplaceAllString(target, feed))
		}
		return feeds, r.host != ""
	}
	return nil, false
}
