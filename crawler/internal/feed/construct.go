package feed

import (
	"encoding/base64"
	"slices"
	"strings"
)

// A textKind is what a title or body says it holds (RFC 4287 section 3.1).
type textKind uint8

const (
	unstated textKind = iota // RSS does not say
	plainKind
	htmlKind
	xhtmlKind
	binaryKind
)

func (m *mender) kindOf(e *element) textKind {
	kind := strings.ToLower(m.attr(e, "type"))
	switch {
	case strings.Contains(kind, "xhtml") && m.attr(e, "mode") != "escaped", e.vocabulary == "xhtml":
		return xhtmlKind
	case strings.Contains(kind, "html"):
		return htmlKind
	case kind == "text", kind == "plain", strings.HasPrefix(kind, "text/"):
		return plainKind
	case strings.Contains(kind, "/") && !strings.HasSuffix(kind, "xml"):
		return binaryKind
	case e.vocabulary == "atom", e.vocabulary == "media", e.vocabulary == "itunes":
		return plainKind
	}
	return unstated
}

// titleOf returns a title element's plain text.
func (m *mender) titleOf(e *element, content []token) string {
	kind := m.kindOf(e)
	if slices.ContainsFunc(content, isStartTag) {
		if kind == xhtmlKind {
			return stripTags(m.markupOf(content, true), true)
		}
		return stripTags(m.markupOf(content, false), kind == htmlKind)
	}
	text := m.encodedText(e, content)
	if kind == plainKind {
		return oneLine(text)
	}
	return stripTags(text, kind == htmlKind)
}

// bodyOf returns a summary or content element's HTML.
func (m *mender) bodyOf(e *element, content []token) string {
	kind := m.kindOf(e)
	if kind != binaryKind && slices.ContainsFunc(content, isStartTag) {
		trimmed := m.trimBlank(content)
		if kind == xhtmlKind {
			trimmed = m.unwrapDiv(trimmed)
		}
		// Text among tags is text. If it comes first, it may be escaped HTML
		// that a tag has strayed into.
		// Where the kind allows HTML, CDATA is there to hold it.
		holdsHTML := !isStartTag(trimmed[0]) || slices.ContainsFunc(trimmed, func(t token) bool { return t.kind == cdataToken })
		return m.markupOf(trimmed, kind == xhtmlKind || kind == plainKind || !holdsHTML)
	}
	text := m.encodedText(e, content)
	switch {
	case kind == binaryKind:
		return ""
	case kind == plainKind && (m.attr(e, "type") != "" || !looksLikeHTML(text)):
		return textToHTML(text)
	case kind == unstated && !hasElements(text):
		return keepLines(text) // It may still hold HTML's entities.
	}
	return text
}

// encodedText returns an element's text, which Atom 0.3 may put in base64.
func (m *mender) encodedText(e *element, content []token) string {
	text := m.textOf(content)
	if m.attr(e, "mode") == "base64" {
		if raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
			return strings.ToValidUTF8(string(raw), "\uFFFD")
		}
	}
	return text
}

func (m *mender) trimBlank(content []token) []token {
	blank := func(t token) bool {
		m.note(t.pos, t.damage)
		return t.kind == aside || t.kind == textToken && isBlank(t.data)
	}
	for len(content) > 0 && blank(content[0]) {
		content = content[1:]
	}
	for len(content) > 0 && blank(content[len(content)-1]) {
		content = content[:len(content)-1]
	}
	return content
}

// unwrapDiv removes the one div that Atom puts around XHTML.
func (m *mender) unwrapDiv(content []token) []token {
	depth := 0
	for i, t := range content {
		if localName(t.name) == "div" && !t.empty {
			if t.kind == startTag {
				depth++
			} else {
				depth--
			}
		}
		if depth <= 0 {
			if i == 0 || i < len(content)-1 {
				break
			}
			m.check(content[0])
			return content[1:i]
		}
	}
	return content
}

// markupOf writes content that has tags in it as HTML.
func (m *mender) markupOf(content []token, textIsPlain bool) string {
	var out []byte
	for _, t := range content {
		text := m.check(t)
		switch {
		case t.name != "":
			out = m.appendTag(out, t)
		case textIsPlain:
			out = escapeText(out, text, false)
		default:
			out = append(out, text...)
		}
	}
	return strings.TrimSpace(string(out))
}

func (m *mender) appendTag(out []byte, t token) []byte {
	name := t.name
	if local := localName(name); isHTMLElement(local) {
		name = local
	}
	void := isVoidElement(name)
	if t.kind == startTag {
		out = append(append(append(out, '<'), name...), m.decodeAttributes(t)...)
		out = append(out, '>')
	}
	// HTML reads <script/> as an opening tag, and </br> as a second break.
	if !void && (t.kind == endTag || t.empty) {
		out = append(append(append(out, "</"...), name...), '>')
	}
	return out
}

// decodeAttributes returns a tag's attributes with only entities that HTML knows.
func (m *mender) decodeAttributes(t token) string {
	if m.entities == nil {
		return t.data
	}
	return replaceReferences(t.data, func(rest string) (string, int) {
		name := referenceName(rest)
		text, declared := m.entities[name]
		if !declared || !m.grow(len(text)) {
			return "&", 1
		}
		return string(escapeText(nil, text, true)), len(name) + 2
	})
}

// A body is HTML, and the URL that its links are relative to.
type body struct{ html, base string }
