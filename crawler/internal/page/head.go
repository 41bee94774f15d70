package page

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"time"
)

type icon struct {
	ref  string
	size int // in pixels, stated or likely
}

func (p *parser) linkTag(t *tag) {
	rel, href := t.keyword(relAttr), t.value(hrefAttr)
	switch {
	case hasWord(rel, "stylesheet"):
	case hasWord(rel, "icon", "apple-touch-icon", "apple-touch-icon-precomposed"):
		p.icons = appendNew(p.icons, icon{string(href), iconSize(rel, t.keyword(sizesAttr))})
	case hasWord(rel, "canonical"):
		p.page.Canonical = cmp.Or(p.page.Canonical, string(href))
	case hasWord(rel, "blogroll"):
		p.page.Blogroll = cmp.Or(p.page.Blogroll, string(href))
	case hasWord(rel, "alternate", "feed"):
		link := FeedLink{URL: string(href), Title: oneLine(t.value(titleAttr), maxTitle)}
		switch roleOf(rel, t.keyword(typeAttr), link) {
		case feedRole:
			p.page.Feeds = appendNew(p.page.Feeds, link)
		case documentRole:
			p.addLink(t, href, nil)
		}
	case hasWord(rel, "next", "prev", "previous"):
		p.addLink(t, href, nil)
	}
}

func iconSize(rel, sizes string) int {
	const touchIcon, scalable, favicon = 180, 128, 32
	largest := 0
	for size := range strings.FieldsSeq(sizes) {
		width, _, _ := strings.Cut(size, "x")
		if pixels, err := strconv.Atoi(width); err == nil {
			largest = max(largest, pixels)
		}
	}
	switch {
	case largest > 0:
		return largest
	case strings.Contains(rel, "apple-touch-icon"):
		return touchIcon
	case sizes == "any":
		return scalable
	}
	return favicon
}

func (p *parser) metaTag(t *tag) {
	content := t.value(contentAttr)
	// Sites mix up the three attributes that can name a meta tag.
	for _, a := range [...]attribute{nameAttr, propertyAttr, httpEquivAttr} {
		switch name := t.keyword(a); {
		case name == "":
		case name == "refresh" && a == httpEquivAttr:
			p.metaRefresh(t, content)
		case name == "robots" || strings.EqualFold(name, p.token):
			p.page.Robots = appendNew(p.page.Robots, oneLine(content, maxTitle))
		default:
			p.describe(name, content)
		}
	}
}

// describe takes the metadata in a meta tag. The first value of a name counts.
func (p *parser) describe(name string, content []byte) {
	switch page := &p.page; name {
	case "tdm-reservation", "tdm-policy", "content-signal", "content-usage":
		page.Signals = appendNew(page.Signals, Meta{name, oneLine(content, maxTitle)})
	case "description":
		page.Description = cmp.Or(page.Description, oneLine(content, maxTitle))
	case "og:description":
		p.socialDescription = cmp.Or(p.socialDescription, oneLine(content, maxTitle))
	case "og:title":
		p.socialTitle = cmp.Or(p.socialTitle, oneLine(content, maxTitle))
	case "og:image", "og:image:url", "og:image:secure_url":
		page.Image = cmp.Or(page.Image, string(content))
	case "content-language":
		p.headerLanguage = cmp.Or(p.headerLanguage, oneLine(content, maxLanguage))
	case "article:published_time":
		when, err := time.Parse(time.RFC3339, string(bytes.TrimSpace(content)))
		if err == nil && page.Published.IsZero() {
			page.Published = when.UTC()
		}
	}
}
