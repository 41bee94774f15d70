package feed

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/tiptoe/tiptoe/storage"
)

// A draft is a channel or an item of any format, with its URLs as written.
type draft struct {
	*asides
	guid                        string
	isPermalink                 bool
	links                       []link
	authors, categories, images []string
}

type link struct{ rel, href, kind, length string }

// href returns the first link with a relation.
func (d *draft) href(rel string) string {
	for _, l := range d.links {
		if l.rel == rel {
			return l.href
		}
	}
	return ""
}

// page returns the link to the web page, which is better in HTML than not.
func (d *draft) page() string {
	for _, l := range d.links {
		if l.rel == "alternate" && (l.kind == "" || strings.Contains(l.kind, "html")) {
			return l.href
		}
	}
	return d.href("alternate")
}

// assemble completes f from the drafts of its channel and items.
func (f *Feed) assemble(src *source, address string, channel draft, items []draft) {
	r := resolver{source: src, address: address}
	r.fallback = cmp.Or(r.absolute(channel.base, channel.href("self")), r.absolute(channel.base, channel.page()))

	f.Title = cmp.Or(channel.title, channel.spareTitle)
	f.Site = r.absolute(channel.base, channel.page())
	f.Self = r.absolute(channel.base, channel.href("self"))
	f.Next = r.absolute(channel.base, channel.href("next"))
	f.PrevArchive = r.absolute(channel.base, channel.href("prev-archive"))
	f.Image = r.first(channel.base, channel.images)
	f.Skip, r.site = channel.skip, f.Site
	if hasHTTPScheme(channel.movedTo) {
		f.MovedTo = r.absolute("", channel.movedTo)
	}

	// An entry without an author has the feed's (RFC 4287 section 4.2.1).
	inherited := distinct(channel.authors)
	inheritedSize := len(strings.Join(inherited, ""))
	f.Entries = make([]storage.Entry, len(items))
	for i := range items {
		f.Entries[i] = items[i].entry(&r)
		if f.Entries[i].Authors == nil && inherited != nil && src.grow(inheritedSize) {
			f.Entries[i].Authors = append([]string(nil), inherited...)
		}
	}
}

func (d *draft) entry(r *resolver) storage.Entry {
	if d.source.href != "" {
		if d.page() == "" && (d.source.kind == "" || strings.Contains(d.source.kind, "html")) {
			d.source.rel = "alternate"
		}
		if d.source.href != d.page() {
			d.links = append(d.links, d.source)
		}
	}
	e := storage.Entry{
		Title:      cmp.Or(d.title, d.spareTitle),
		Link:       r.first(d.base, []string{d.page(), d.permalink()}),
		Published:  cmp.Or(d.published, d.sparePublished),
		Updated:    d.updated,
		Authors:    distinct(d.authors),
		Categories: distinct(d.categories),
		Enclosures: d.enclosures(r, "enclosure"),
	}
	page := r.ownPage(e.Link, cmp.Or(d.guid, d.id))
	e.Image = r.first(r.baseInPost(d.base, page), d.images)
	if e.Authors == nil && d.sourceAuthor != "" {
		e.Authors = []string{d.sourceAuthor}
	}
	if e.Enclosures == nil {
		e.Enclosures = d.enclosures(r, "media")
	}
	for _, enclosure := range e.Enclosures {
		if e.Image == "" && isImage(enclosure.Type, enclosure.URL) {
			e.Image = enclosure.URL
		}
	}
	var inContent, inSummary string
	e.Content, inContent = r.resolveHTML(d.content, page)
	e.Summary, inSummary = r.resolveHTML(cmp.Or(d.summary, d.spareSummary), page)
	e.Image = cmp.Or(e.Image, inContent, inSummary)

	switch guid := cmp.Or(d.guid, d.id, d.about); {
	case guid != "":
		e.ID, e.IDSource = guid, storage.FromGUID
	case e.Link != "":
		e.ID, e.IDSource = e.Link, storage.FromLink
	case len(e.Enclosures) > 0:
		e.ID, e.IDSource = e.Enclosures[0].URL, storage.FromEnclosure
	default:
		e.IDSource = storage.FromContent
	}
	return e
}

// permalink returns the id if it can serve as a link. RSS makes every guid a
// permalink by default, so one such as "42" is not taken for a relative URL.
func (d *draft) permalink() string {
	if d.isPermalink && (hasHTTPScheme(d.guid) || strings.HasPrefix(d.guid, "/")) {
		return d.guid
	}
	if hasHTTPScheme(d.about) {
		return d.about
	}
	return ""
}

func (d *draft) enclosures(r *resolver, rel string) []storage.Enclosure {
	var list []storage.Enclosure
	seen := map[string]bool{}
	for _, l := range d.links {
		if l.rel != rel {
			continue
		}
		if url := r.absolute(d.base, l.href); url != "" && !seen[url] {
			seen[url] = true
			length, err := strconv.ParseInt(l.length, 10, 64)
			if err != nil || length < 0 {
				length = 0
			}
			list = append(list, storage.Enclosure{URL: url, Type: oneLine(l.kind), Length: length})
		}
	}
	return list
}

// isImage judges a file by its media type or, lacking one, by its name.
func isImage(kind, url string) bool {
	if kind != "" {
		return hasPrefixFold(kind, "image")
	}
	url, _, _ = strings.Cut(url, "?")
	switch strings.ToLower(path.Ext(url)) {
	case ".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg":
		return true
	}
	return false
}

// distinct returns names as plain text, without blanks or repeats.
func distinct(names []string) []string {
	var list []string
	seen := map[string]bool{}
	for _, name := range names {
		if name = oneLine(unescapeHTML(name)); name != "" && !seen[name] {
			seen[name] = true
			list = append(list, name)
		}
	}
	return list
}
