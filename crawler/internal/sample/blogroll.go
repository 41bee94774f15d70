package sample

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
)

// maxEntries is how many sites are taken from one OPML file.
const maxEntries = 5000

// blogrollNames are what people call a page of links to other sites, in a
// link's text or at the end of its path, the surest first.
var blogrollNames = []string{
	"blogroll", "blog roll", "blogrolle", "blogoliste", "блогролл", "友情链接", "友情連結", "友链", "友鏈", "リンク集",
	"blogs i read", "blogs i follow", "blogs i like", "sites i like", "other blogs", "following", "friends", "friend links", "flink",
	"links", "link", "linkroll", "liens", "enlaces", "ссылки", "друзья", "リンク", "链接", "朋友", "webring", "elsewhere",
}

func isOn(site, address string) bool {
	name, _ := filters.Site(address)
	return name == site
}

// linksPage returns the site's own page that most surely is its blogroll, or nothing.
func linksPage(links []page.Link, site string) (address string) {
	best := len(blogrollNames)
	for _, link := range links {
		if reason, _ := filters.CheckExtension(link.URL); reason != "" || link.NoFollow || !isOn(site, link.URL) || isOPML(link.URL) {
			continue
		}
		target, _, _ := strings.Cut(filters.RequestTarget(link.URL), "?")
		file := path.Base(target)
		file = strings.ReplaceAll(strings.TrimSuffix(file, path.Ext(file)), "-", " ")
		text := strings.TrimPrefix(strings.ToLower(link.Text), "my ")
		if rank := slices.IndexFunc(blogrollNames[:best], func(name string) bool { return name == text || strings.EqualFold(name, file) }); rank >= 0 {
			address, best = link.URL, rank
		}
	}
	return address
}

func isOPML(address string) bool {
	return strings.HasSuffix(address, ".opml") || strings.HasSuffix(address, ".opml.xml")
}

// opmlOf returns the blogroll in OPML that a page advertises or links to, or nothing.
func opmlOf(p *fetch.Page, site string) string {
	if at := slices.IndexFunc(p.Links, func(link page.Link) bool { return isOPML(link.URL) && isOn(site, link.URL) && !link.NoFollow }); at >= 0 {
		return cmp.Or(p.Blogroll, p.Links[at].URL)
	}
	return p.Blogroll
}

// An entry is a site on a blogroll. Its feed may be empty.
type entry struct{ site, feed, title string }

// readOPML returns a blogroll's entries. It reads tags as a browser does, since many such files are not well-formed.
func readOPML(body []byte) (entries []entry) {
	text, _ := filters.DecodeText(body, "")
	tokens := html.NewTokenizer(bytes.NewReader(text))
	for len(entries) < maxEntries && tokens.Next() != html.ErrorToken {
		tokens.NextIsNotRawText() // Or an empty <title/> would swallow the rest.
		token := tokens.Token()
		if token.Data != "outline" {
			continue
		}
		var e entry
		for _, attribute := range token.Attr {
			switch attribute.Key {
			case "htmlurl":
				e.site, _ = filters.Clean(attribute.Val)
			case "xmlurl":
				e.feed, _ = filters.Clean(attribute.Val)
			case "text", "title":
				e.title = strings.ToValidUTF8(attribute.Val[:min(len(attribute.Val), page.MaxLinkText)], "")
			}
		}
		if e.site = cmp.Or(e.site, e.feed); e.site != "" {
			entries = append(entries, e)
		}
	}
	return entries
}
