package feed

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/dates"
	"github.com/tiptoe/tiptoe/politeness"
)

// A document is a mended XML feed: a well-formed copy for gofeed, and what was
// set aside from the channel and from each item.
type document struct {
	isAtom, isRDF bool
	copy          []byte
	channel       asides
	items         []asides
}

// asides are the fields that gofeed would drop or alter. Of an element that is
// repeated, the first that can be read counts.
type asides struct {
	base, about, id                    string
	sourceAuthor                       string
	title, spareTitle                  string
	summary, spareSummary, content     body
	published, sparePublished, updated time.Time
	hasFields, hasGUID                 bool
	// source is where Atom's content is, if it is not in the entry.
	source  link
	skip    politeness.SkipTimes
	movedTo string
}

func (d *document) write(parts ...string) {
	for _, part := range parts {
		d.copy = append(d.copy, part...)
	}
}

// pick returns the one of two spellings that the document's format uses.
func (d *document) pick(rss, atom string) string {
	if d.isAtom {
		return atom
	}
	return rss
}

func (d *document) beginCopy() { d.write(d.pick("<rss><channel>", "<feed>")) }
func (d *document) endCopy()   { d.write(d.pick("</channel></rss>", "</feed>")) }

func (d *document) beginItem(item asides) {
	d.items = append(d.items, item)
	d.write(d.pick("<item>", "<entry>"))
}

// endItem closes the last item, which began at an offset of the copy. An item
// without a single field is kept only if it is sound.
func (d *document) endItem(start int, sound bool) {
	if last := len(d.items) - 1; !sound && !d.items[last].hasFields {
		d.items, d.copy = d.items[:last], d.copy[:start]
		return
	}
	d.write(d.pick("</item>", "</entry>"))
}

// writeElement copies an element, with those of its attributes that have a
// value. They are given as names and values in turn.
func (d *document) writeElement(name, text string, attrs ...string) {
	d.write("<", name)
	for i := 0; i < len(attrs); i += 2 {
		if attrs[i+1] != "" {
			d.write(" ", attrs[i], `="`)
			d.copy = append(escapeText(d.copy, attrs[i+1], true), '"')
		}
	}
	d.write(">")
	d.copy = escapeText(d.copy, text, false)
	d.write("</", name, ">")
}

func (d *document) writeText(name, text string) {
	if text != "" {
		d.writeElement(name, text)
	}
}

// take sets a field aside, or copies it for gofeed.
func (m *mender) take(e *element, content []token) {
	to := &m.channel
	if m.itemDepth > 0 {
		to = &m.items[len(m.items)-1]
	}
	to.hasFields = to.hasFields || e.role != ignored

	switch e.role {
	case titleRole:
		to.title = cmp.Or(to.title, m.titleOf(e, content))
	case spareTitleRole:
		// The title in media:content is that of the file, often an author's avatar.
		if title := m.titleOf(e, content); m.stack[len(m.stack)-1].role != mediaRole {
			to.spareTitle = cmp.Or(to.spareTitle, title)
		}
	case summaryRole:
		to.summary.fill(m.bodyOf(e, content), e.base)
	case spareSummaryRole:
		to.spareSummary.fill(m.bodyOf(e, content), e.base)
	case contentRole:
		to.content.fill(m.bodyOf(e, content), e.base)
		if src := m.attr(e, "src"); src != "" {
			to.source = link{rel: "enclosure", href: m.join(e.base, src), kind: m.attr(e, "type")}
		}
	case skipRole:
		for _, t := range content {
			to.skip.Add(m.check(t))
		}
	case movedRole:
		to.movedTo = cmp.Or(to.movedTo, m.textOf(content))
	case publishedRole:
		to.published = cmp.Or(to.published, dates.Parse(m.textOf(content)))
	case sparePublishedRole:
		to.sparePublished = cmp.Or(to.sparePublished, dates.Parse(m.textOf(content)))
	case updatedRole:
		to.updated = cmp.Or(to.updated, dates.Parse(m.textOf(content)))
	case idRole:
		to.id = cmp.Or(to.id, m.textOf(content))
	case guidRole:
		if guid := m.textOf(content); m.isAtom {
			to.about = cmp.Or(to.about, guid)
		} else if guid != "" && !to.hasGUID {
			to.hasGUID = true
			m.writeElement("guid", guid, "isPermaLink", m.attr(e, "isPermaLink"))
		}
	case authorRole, spareAuthorRole:
		m.copyAuthor(e, m.childText(content, "name", "email", "value"))
	case categoryRole:
		term := cmp.Or(m.attr(e, "term", "label"), m.childText(content, "value", "li"))
		if m.isAtom {
			m.writeElement("category", "", "term", term)
		} else {
			m.writeText("category", term)
		}
	case generatorRole:
		m.writeText("generator", m.textOf(content))
	case ttlRole:
		m.writeText("ttl", m.textOf(content))
	case ignored:
		for _, t := range content {
			m.check(t)
		}
		// An entry that was copied from another feed has that feed's author (RFC 4287 section 4.2.1).
		if e.vocabulary == "atom" && localName(e.name) == "source" {
			if at := slices.IndexFunc(content, func(t token) bool { return isStartTag(t) && localName(t.name) == "author" }); at >= 0 {
				to.sourceAuthor = m.childText(content[at:], "name")
			}
		}
	case linkRole:
		// No query has a parameter named "amp;": the link was escaped twice.
		m.copyReference(e, strings.ReplaceAll(m.textOf(content), "&amp;", "&"), to.base)
	default:
		m.copyReference(e, m.childText(content, "url"), to.base)
	}
}

func (b *body) fill(html, base string) {
	if b.html == "" && html != "" {
		*b = body{html, base}
	}
}

func (m *mender) copyAuthor(e *element, name string) {
	switch {
	case e.role == spareAuthorRole:
		m.writeText("itunes:author", name)
	case m.isAtom:
		m.write("<author>")
		m.writeText("name", name)
		m.write("</author>")
	default:
		m.writeText("dc:creator", name) // unlike <author>, it may be repeated
	}
}

// copyReference copies a field that points somewhere, in the one spelling that
// is read from gofeed. The copy's URLs are all relative to base.
func (m *mender) copyReference(e *element, text, base string) {
	target := cmp.Or(m.attr(e, "href", "url", "resource", "src"), text)
	if target == "" {
		return
	}
	if e.base != base {
		target = m.join(e.base, target)
	}
	kind, length := m.attr(e, "type"), m.attr(e, "length", "fileSize")
	switch e.role {
	case linkRole:
		rel := strings.ToLower(m.attr(e, "rel"))
		if !m.isAtom && e.vocabulary == core && rel == "" {
			m.writeText("link", target)
		} else {
			m.writeElement(m.pick("atom:link", "link"), "", "href", target, "rel", rel, "type", kind, "length", length)
		}
	case enclosureRole:
		if m.isAtom {
			m.writeElement("link", "", "href", target, "rel", "enclosure", "type", kind, "length", length)
		} else {
			m.writeElement("enclosure", "", "url", target, "type", kind, "length", length)
		}
	case mediaRole:
		m.writeElement("media:content", "", "url", target, "type", kind, "medium", m.attr(e, "medium"), "fileSize", length)
	case thumbnailRole, imageRole:
		m.writeElement("media:thumbnail", "", "url", target)
	case spareImageRole:
		m.writeElement("itunes:image", "", "href", target)
	}
}
