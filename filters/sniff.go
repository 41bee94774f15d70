package filters

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// SniffLen is the most bytes that [Sniff] looks at.
const SniffLen = 16 << 10

// Sniff returns the route of a body from its first bytes, and the offset at
// which its root starts. The root may follow a BOM, white space, declarations,
// comments, a little junk or a server's stray warnings. HTML may leave out its
// html tag, and start at head, title, body or frameset. With no known root,
// Sniff returns the empty Kind and zero.
func Sniff(head []byte) (kind Kind, root int) {
	head = head[:min(len(head), SniffLen)]
	var order binary.ByteOrder
	switch charsetOfBOM(head) {
	case "utf-16le":
		order = binary.LittleEndian
	case "utf-16be":
		order = binary.BigEndian
	default:
		return findRoot(head)
	}
	// Markup is ASCII, so one byte for each code unit will do.
	narrow := make([]byte, len(head)/2)
	for i := range narrow {
		if unit := order.Uint16(head[2*i:]); unit == 0xfeff {
			narrow[i] = ' '
		} else {
			narrow[i] = byte(min(unit, 0xff))
		}
	}
	kind, root = findRoot(narrow)
	return kind, 2 * root
}

func findRoot(head []byte) (Kind, int) {
	var before preamble
	for at := 0; at < len(head); {
		rest := head[at:]
		kind, size := before.read(rest)
		if kind != "" && before.isIgnorable() {
			return kind, at
		}
		if size == 0 {
			break
		}
		at += size
	}
	return "", 0
}

// A preamble is what stands before a root.
type preamble struct {
	text   []byte // what is neither markup nor white space
	layout bool   // there were tags that a bare warning does not have
	nul    bool
}

// read takes one token from the start of rest. It returns the token's size if
// the search goes on, or else the kind of root that it is, if any.
func (p *preamble) read(rest []byte) (kind Kind, size int) {
	switch c := rest[0]; {
	case c == '<' && len(rest) > 1:
		return p.readMarkup(rest)
	case c == '{' && startsWithAny(rest[1:], `"`):
		return jsonRoot(rest), 0
	case c == '[' && startsWithAny(rest[1:], `"[{`):
		return "", 0
	case hasPrefixFold(rest, utf8BOM):
		return "", len(utf8BOM)
	case c == 0:
		p.nul = true
	case c > ' ':
		p.text = append(p.text, c)
	}
	return "", 1
}

func (p *preamble) readMarkup(rest []byte) (kind Kind, size int) {
	switch {
	case hasPrefixFold(rest, "<!--"):
		return "", sizeThrough(rest, "-->")
	case hasPrefixFold(rest, "<!doctype") && tagName(bytes.TrimLeft(rest[len("<!doctype"):], space)) == "html":
		return Page, 0
	case rest[1] == '!':
		return "", declarationSize(rest)
	case rest[1] == '?' || rest[1] == '/':
		return "", sizeThrough(rest, ">")
	case !isLetter(rest[1]):
		return "", 1
	}
	name := tagName(rest[1:])
	switch name[strings.IndexByte(name, ':')+1:] {
	case "html":
		return Page, 0
	case "head", "title", "body", "frameset":
		if !strings.Contains(name, ":") && !p.layout && len(p.text) == 0 && !hasFeedItems(rest) {
			return Page, 0
		}
		return "", 0
	case "rss", "feed":
		return Feed, 0
	case "entry": // An Atom Entry Document: RFC 4287, section 2.
		if tag, _, _ := bytes.Cut(rest, []byte(">")); bytes.Contains(tag, []byte("www.w3.org/2005/Atom")) {
			return Feed, 0
		}
		return "", 0
	case "urlset", "sitemapindex":
		return Sitemap, 0
	case "rdf":
		return rdfRoot(rest), 0
	case "script", "style":
		return "", sizeThrough(rest, "</"+name)
	case "br", "b", "meta", "link", "base":
	case "p", "div", "span", "pre", "code", "font", "i", "em", "strong", "small", "a", "hr",
		"h1", "h2", "h3", "h4", "table", "tbody", "tr", "th", "td":
		p.layout = true
	default:
		return "", 0
	}
	return "", sizeThrough(rest, ">")
}

// isIgnorable reports whether the preamble is junk before a document. If not,
// the body is a fragment, a text or an archive that happens to hold a root tag.
func (p *preamble) isIgnorable() bool {
	const maxJunk = 200
	if p.nul && len(p.text) > 0 {
		return false
	}
	if !p.layout && len(p.text) <= maxJunk {
		return true
	}
	opening := strings.ToLower(string(p.text[:min(len(p.text), maxJunk)]))
	for _, word := range [...]string{"warning", "notice", "deprecated", "error", "strictstandards"} {
		if strings.Contains(opening, word) {
			return true
		}
	}
	return false
}

// hasFeedItems tells a feed that has lost its start from a page that starts at its title.
func hasFeedItems(rest []byte) bool {
	return bytes.Contains(rest, []byte("</item>")) || bytes.Contains(rest, []byte("</entry>"))
}

// rdfRoot tells RSS 1.0 and 0.90 from other RDF.
func rdfRoot(rest []byte) Kind {
	for _, mark := range [...]string{"<channel", `purl.org/rss/1.0/"`, "purl.org/rss/1.0/'"} {
		if bytes.Contains(rest, []byte(mark)) {
			return Feed
		}
	}
	return ""
}

// jsonRoot looks among an object's own members for a JSON Feed's version or
// items. It is no validator: the object is usually cut short, and may be
// damaged in ways that the feed parser mends.
func jsonRoot(object []byte) Kind {
	depth := 0
	for at := 0; at < len(object); at++ {
		switch object[at] {
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return ""
			}
		case '"':
			name, rest := cutJSONString(object[at:])
			if depth == 1 && isFeedMember(name, rest) {
				return Feed
			}
			at = len(object) - len(rest) - 1
		}
	}
	return ""
}

func isFeedMember(name, rest []byte) bool {
	value, isName := bytes.CutPrefix(bytes.TrimLeft(rest, space), []byte(":"))
	value = bytes.TrimLeft(value, space)
	switch {
	case isName && string(name) == "items":
		return startsWithAny(value, "[")
	case isName && string(name) == "version" && startsWithAny(value, `"`):
		version, _ := cutJSONString(value)
		return bytes.Contains(version, []byte("jsonfeed.org"))
	}
	return false
}

// cutJSONString splits b, which starts with a quote, after that string.
func cutJSONString(b []byte) (content, rest []byte) {
	for i := 1; i < len(b); i++ {
		switch b[i] {
		case '\\':
			i++
		case '"':
			return b[1:i], b[i+1:]
		}
	}
	return b[1:], nil
}
