// Package page reads HTML that is already UTF-8: its links, feeds and metadata
// for the crawl, and its main text for people. Nothing that it returns points
// into its input.
package page

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/filters"
)

// MaxLinks is the most links that are taken from one page.
const MaxLinks = 500_000

const (
	maxTitle    = 1024 // bytes of a title or a description
	maxLanguage = 64
	maxListed   = 100 // feeds, icons, directives or signals
)

// A Page is what a crawler needs from an HTML document. Its URLs are clean.
type Page struct {
	Title, Language, Canonical string

	Robots      []string // the content of each meta named robots or the crawler's token
	Signals     []Meta   // use signals in metas of their own, such as tdm-reservation
	Links       []Link   // unique, in document order, without Feeds
	Feeds       []FeedLink
	Icons       []string // best first
	Image       string   // og:image
	Description string
	Published   time.Time // article:published_time, if it is RFC 3339
	Truncated   bool      // there were more links than Links holds

	// Forward is set if the page only sends its reader on to this address, by
	// meta refresh or the Refresh header. It is in Links too.
	Forward string
	// Blogroll is the OPML file of the sites that the page's author reads.
	Blogroll string
	// Heading is the text of the first h1.
	Heading string
	// Fingerprint is a hash of what a reader sees: the title, the text, the
	// pictures, and the paths of the links. Scripts, styles, comments and the
	// values of forms do not count. It is never zero.
	Fingerprint uint64
	// TextSize is the length of the text, in bytes, without the title.
	TextSize int
	// Scripted says that it has a script, which may add to what a reader sees.
	Scripted bool
	// Lines is set if the Source asked for it.
	Lines []Line
}

// A Meta is a meta tag, with its name in lower case.
type Meta struct {
	Name, Content string
}

// A Link is a URL that a page points to.
type Link struct {
	URL      string
	NoFollow bool   // the page never links to it plainly
	Text     string // that of the first link to it that has any
	Relative bool   // it depends on the path of the page's own address
}

// A FeedLink is a feed that a page points to.
type FeedLink struct {
	URL, Title string
	Comments   bool // it seems to carry comments rather than articles
}

// A Source says where a page came from, and what is wanted of it.
type Source struct {
	URL string
	// Token is the crawler's name in robots meta tags.
	Token string
	// Charset is the one that the page was served in, if it is not UTF-8.
	Charset string
	// Refresh is the response's Refresh header.
	Refresh string
	// Lines asks for [Page.Lines].
	Lines bool
}

// Parse is [ParseFrom] for a page of which only the address is known.
func Parse(text []byte, url, token string) Page {
	return ParseFrom(text, Source{URL: url, Token: token})
}

// ParseFrom reads a page. Any input gives a Page, in time that is linear in its size.
func ParseFrom(text []byte, source Source) Page {
	p := parser{token: source.Token, links: newLinkSet(), view: newView(source.Lines)}
	defer p.links.release()
	defer p.view.release()
	for s := (scanner{text: text, view: p.view}); s.next(); {
		if s.tag.closing {
			p.endTag(&s.tag)
		} else {
			p.startTag(&s.tag, text[s.at:])
		}
	}
	return p.finish(source)
}

// HasRoot reports whether a body that [filters.Sniff] takes for a page starts
// with a doctype or an html tag, rather than further in.
func HasRoot(head []byte) bool {
	text, _ := filters.DecodeText(head, "")
	_, root := filters.Sniff(text)
	start := bytes.ToLower(text[root:min(len(text), root+len("<frameset"))])
	return !slices.ContainsFunc([]string{"<head", "<title", "<body", "<frameset"}, func(tag string) bool { return bytes.HasPrefix(start, []byte(tag)) })
}

// A parser gathers references as written and resolves them at the end, since
// a base tag also binds the links before it.
type parser struct {
	token string
	page  Page
	links *linkSet
	view  *view
	icons []icon

	base                   baseTag
	socialTitle            string
	socialDescription      string
	headerLanguage         string
	refresh                refresh
	noindex, noscript, svg int // open elements
}

// startTag reads a start tag, which rest follows.
func (p *parser) startTag(t *tag, rest []byte) {
	switch t.element {
	case anchorElement:
		p.addLink(t, t.value(hrefAttr), rest)
	case frameElement, iframeElement:
		p.addLink(t, t.value(srcAttr), nil)
		p.view.addMedia(t, p.noscript > 0)
	case mediaElement:
		p.view.addMedia(t, p.noscript > 0)
	case scriptElement:
		p.page.Scripted = true
	case headingElement:
		p.view.startHeading()
	case plaintextElement, rawElement:
		p.view.addRaw(t)
	case noscriptElement:
		p.noscript++
	case linkElement:
		p.linkTag(t)
	case metaElement:
		p.metaTag(t)
	case baseElement:
		p.base.read(t)
	case htmlElement:
		p.page.Language = cmp.Or(p.page.Language, oneLine(t.value(langAttr), maxLanguage), oneLine(t.value(xmlLangAttr), maxLanguage))
	case titleElement:
		if p.page.Title == "" && p.svg == 0 {
			p.page.Title = titleText(t.content)
		}
	case noindexElement:
		if !t.selfClosed() {
			p.noindex++
		}
	case svgElement:
		if !t.selfClosed() {
			p.svg++
		}
	}
}

func (p *parser) endTag(t *tag) {
	switch t.element {
	case headingElement:
		p.view.endHeading()
	case noscriptElement:
		p.noscript = max(p.noscript-1, 0)
	case noindexElement:
		p.noindex = max(p.noindex-1, 0)
	case svgElement:
		p.svg = max(p.svg-1, 0)
	}
}

func (p *parser) addLink(t *tag, ref, content []byte) {
	noFollow := p.noindex > 0 || t.has(relAttr) && hasWord(t.keyword(relAttr), "nofollow", "ugc", "sponsored")
	p.links.add(ref, noFollow, content)
}

func (p *parser) finish(source Source) Page {
	page := p.page
	page.Title = cmp.Or(page.Title, p.socialTitle)
	page.Description = cmp.Or(page.Description, p.socialDescription)
	page.Language = cmp.Or(page.Language, p.headerLanguage)

	page.Heading = p.view.heading()
	if source.Lines {
		page.Lines = p.view.lines(page.Title, source.URL)
	}
	page.Fingerprint, page.TextSize = p.view.fingerprint(page.Title, p.links.refs)

	base := p.base.resolver(source.URL)
	base.charset = source.Charset
	page.Forward = p.forward(source, base, page.TextSize)
	page.Canonical, _ = base.resolve(page.Canonical)
	page.Image, _ = base.resolve(page.Image)
	page.Blogroll, _ = base.resolve(page.Blogroll)
	page.Feeds = resolveFeeds(page.Feeds, base)
	page.Links, page.Truncated = p.links.resolve(base, page.Feeds)
	slices.SortStableFunc(p.icons, func(a, b icon) int { return cmp.Compare(b.size, a.size) })
	for _, icon := range p.icons {
		if url, ok := base.resolve(icon.ref); ok {
			page.Icons = appendNew(page.Icons, url)
		}
	}
	return page
}

// A baseTag is the first base element with an href.
type baseTag struct {
	href  string
	found bool
}

func (b *baseTag) read(t *tag) {
	if t.element == baseElement && !t.closing && !b.found && t.has(hrefAttr) {
		*b = baseTag{string(t.value(hrefAttr)), true}
	}
}

// resolver returns the resolver for the page at url. A base tag that is no
// http or https URL is ignored.
func (b baseTag) resolver(url string) resolver {
	var r resolver
	r.base, _ = filters.NewBase(url)
	if href, ok := r.resolve(b.href); ok {
		r.base, _ = filters.NewBase(href)
		r.fixed = !isRelative(b.href)
	}
	return r
}

// A resolver makes a page's references clean. With no base, as for a file, it
// keeps only the absolute ones.
type resolver struct {
	base *filters.Base
	// fixed says that a base tag has made references independent of the page's path.
	fixed bool
	// charset is the page's, in which a browser sends the queries of its links.
	charset string
}

func (r resolver) resolve(ref string) (string, bool) {
	switch {
	case strings.TrimSpace(ref) == "":
		return "", false
	case r.base == nil:
		return filters.Clean(ref)
	}
	return r.base.Resolve(encodeQuery(ref, r.charset))
}

func titleText(content []byte) string {
	const longestReference = 10 // in common use; it may decode to one byte
	content = bytes.TrimSpace(content)
	content = content[:min(len(content), longestReference*maxTitle)]
	return oneLine([]byte(html.UnescapeString(string(content))), maxTitle)
}

// oneLine returns text with its white space collapsed, cut between characters
// to at most limit bytes. Like a browser, it leaves non-ASCII spaces alone.
func oneLine(text []byte, limit int) string {
	var line strings.Builder
	line.Grow(min(len(text), limit))
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' }) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		if line.Write(word[:min(len(word), limit)]); line.Len() >= limit {
			break
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(line.String()[:min(line.Len(), limit)], ""))
}

// hasWord reports whether a list such as a rel attribute has one of the words.
func hasWord(list string, words ...string) bool {
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r <= ' ' || r == ',' }) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// appendNew adds a value to a short list unless it is there or the list is full.
func appendNew[T comparable](list []T, value T) []T {
	if len(list) >= maxListed || slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
