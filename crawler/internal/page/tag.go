package page

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

// An element is a kind of tag that matters to a crawler.
type element uint8

const (
	otherElement  element = iota
	anchorElement         // a, area
	baseElement
	frameElement
	headingElement // h1
	htmlElement
	iframeElement
	linkElement
	mediaElement // img, video, audio, source, embed, object
	metaElement
	noindexElement
	noscriptElement
	plaintextElement
	rawElement // style, textarea, xmp
	scriptElement
	svgElement
	titleElement
)

// nameLengths has, by first letter, a bit for the length of each name that
// elementNamed knows. It turns away most tags at a glance.
var nameLengths = [32]uint16{
	'a' % 32: 1<<len("a") | 1<<len("area") | 1<<len("audio"),
	'b' % 32: 1 << len("base"),
	'e' % 32: 1 << len("embed"),
	'f' % 32: 1 << len("frame"),
	'h' % 32: 1<<len("html") | 1<<len("h1"),
	'i' % 32: 1<<len("iframe") | 1<<len("img"),
	'l' % 32: 1 << len("link"),
	'm' % 32: 1 << len("meta"),
	'n' % 32: 1<<len("noindex") | 1<<len("noscript"),
	'o' % 32: 1 << len("object"),
	'p' % 32: 1 << len("plaintext"),
	's' % 32: 1<<len("style") | 1<<len("script") | 1<<len("svg"), // and source
	't' % 32: 1<<len("textarea") | 1<<len("title"),
	'v' % 32: 1 << len("video"),
	'x' % 32: 1 << len("xmp"),
}

func mayMatter(name []byte) bool { return nameLengths[name[0]%32]>>len(name)&1 != 0 }

func elementNamed(name []byte) element {
	var buffer nameBuffer
	switch string(buffer.lower(name)) {
	case "a", "area":
		return anchorElement
	case "base":
		return baseElement
	case "frame":
		return frameElement
	case "h1":
		return headingElement
	case "html":
		return htmlElement
	case "iframe":
		return iframeElement
	case "link":
		return linkElement
	case "img", "video", "audio", "source", "embed", "object":
		return mediaElement
	case "noscript":
		return noscriptElement
	case "meta":
		return metaElement
	case "noindex":
		return noindexElement
	case "plaintext":
		return plaintextElement
	case "style", "textarea", "xmp":
		return rawElement
	case "script":
		return scriptElement
	case "svg":
		return svgElement
	case "title":
		return titleElement
	}
	return otherElement
}

// An attribute is one that matters to a crawler.
type attribute uint8

const (
	otherAttr attribute = iota
	contentAttr
	dataAttr // data, data-src
	hrefAttr
	httpEquivAttr
	labelAttr
	langAttr
	nameAttr
	propertyAttr
	relAttr
	sizesAttr
	srcAttr
	srcsetAttr
	titleAttr
	typeAttr
	xmlLangAttr
	attributeCount
)

func attributeNamed(name []byte) attribute {
	var buffer nameBuffer
	switch string(buffer.lower(name)) {
	case "content":
		return contentAttr
	case "data", "data-src":
		return dataAttr
	case "srcset":
		return srcsetAttr
	case "href":
		return hrefAttr
	case "http-equiv":
		return httpEquivAttr
	case "aria-label":
		return labelAttr
	case "lang":
		return langAttr
	case "name":
		return nameAttr
	case "property":
		return propertyAttr
	case "rel":
		return relAttr
	case "sizes":
		return sizesAttr
	case "src":
		return srcAttr
	case "title":
		return titleAttr
	case "type":
		return typeAttr
	case "xml:lang":
		return xmlLangAttr
	}
	return otherAttr
}

// A nameBuffer has room for the longest name that matters.
type nameBuffer [len("http-equiv")]byte

// lower returns a name in lower case, or nothing if it is too long to matter.
func (b *nameBuffer) lower(name []byte) []byte {
	if len(name) > len(b) {
		return nil
	}
	for i, c := range name {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		b[i] = c
	}
	return b[:len(name)]
}

// A tag is a start or end tag. Its slices point into the page.
type tag struct {
	element element
	closing bool
	source  []byte // from '<' to '>'
	content []byte // the undecoded text of a title, a script or the like
	present uint32 // a bit for each attribute in values
	values  [attributeCount][]byte
}

func (t *tag) selfClosed() bool { return t.source[len(t.source)-2] == '/' }

func (t *tag) has(a attribute) bool { return t.present&(1<<a) != 0 }

// set keeps an attribute's first value, as browsers do.
func (t *tag) set(a attribute, undecoded []byte) {
	if a != otherAttr && !t.has(a) {
		t.present |= 1 << a
		t.values[a] = undecoded
	}
}

// value returns an attribute's decoded value, which may point into the page.
func (t *tag) value(a attribute) []byte {
	if !t.has(a) {
		return nil
	}
	value := t.values[a]
	switch {
	case bytes.IndexByte(value, '\r') >= 0 || bytes.IndexByte(value, 0) >= 0:
	case bytes.IndexByte(value, '&') < 0:
		return value
	case hasOnlyQueryAmpersands(value):
		return bytes.ReplaceAll(value, []byte("&amp;"), []byte("&"))
	}
	tokens := html.NewTokenizer(bytes.NewReader(t.source))
	tokens.Next()
	for {
		name, decoded, more := tokens.TagAttr()
		if attributeNamed(name) == a || !more {
			return decoded
		}
	}
}

// keyword returns an attribute's value trimmed and in lower case.
func (t *tag) keyword(a attribute) string {
	return strings.ToLower(string(bytes.TrimSpace(t.value(a))))
}

// hasOnlyQueryAmpersands reports whether each '&' starts "&amp;" or "&name=",
// which in an attribute is never a character reference.
func hasOnlyQueryAmpersands(value []byte) bool {
	for at := indexFrom(value, 0, '&'); at < len(value); at = indexFrom(value, at, '&') {
		start := at
		for at++; at < len(value) && (isLetter(value[at]) || value[at]-'0' < 10); {
			at++
		}
		if !bytes.HasPrefix(value[start:], []byte("&amp;")) && (at == len(value) || value[at] != '=') {
			return false
		}
	}
	return true
}
