package page

import (
	"bytes"

	"golang.org/x/net/html"
)

// A scanner finds the tags that matter to a crawler, and skips text and other
// tags without copying them. It follows the HTML tokenizer's rules, and leaves
// the rare hard cases to x/net/html; FuzzScanner holds the two equal.
//
// It departs from a browser so as not to lose links: noscript, noframes and
// noembed hold markup, and a self-closed <script/> or <title/> is empty.
type scanner struct {
	text []byte
	at   int // the offset just past the current tag and its content
	tag  tag
	// view, if set, is given the text between the tags.
	view *view
}

// next moves to the next tag that matters, and reports false at the end.
func (s *scanner) next() bool {
	text, at := s.text, s.at
	for {
		start := at
		if at >= len(text) || text[at] != '<' { // tags often touch, which saves the call
			start = indexFrom(text, at, '<')
			if s.view != nil && at < start {
				s.view.text = append(s.view.text, text[at:start]...)
			}
		}
		if start+2 >= len(text) {
			return false
		}
		name := start + 1
		closing := text[name] == '/'
		if closing {
			name++
		}
		if !isLetter(text[name]) {
			if at = skipNonTag(text, start); at == start+1 && s.view != nil {
				s.view.text = append(s.view.text, '<')
			}
			continue
		}
		at = skipUntil(text, name+1, endsName)
		if s.view != nil && s.view.wantsLines {
			s.view.addBreak(text[name:at])
		}
		element := otherElement
		if mayMatter(text[name:at]) {
			element = elementNamed(text[name:at])
		}
		if element == otherElement {
			if at < len(text) && text[at] == '>' {
				at++
			} else {
				at = readAttributes(text, at, nil)
			}
			continue
		}
		t := &s.tag
		t.element, t.closing, t.present, t.content = element, closing, 0, nil
		if at = readAttributes(text, at, t); at > len(text) {
			return false
		}
		t.source = text[start:at]
		if !closing && !t.selfClosed() {
			t.content = rawContent(t, text[start:])
		}
		s.at = at + len(t.content)
		return true
	}
}

// readAttributes reads from the end of a tag's name, into t unless it is nil.
// It returns the offset past the tag, which is beyond the text if that ends
// first.
func readAttributes(text []byte, at int, t *tag) int {
	for at < len(text) {
		if c := text[at]; c == '>' {
			return at + 1
		} else if classes[c]&(space|slash) != 0 {
			at++
			continue
		}
		nameStart, nameEnd := at, skipUntil(text, at+1, endsName|equals)
		at = skipSpace(text, nameEnd)
		valueStart, valueEnd := at, at
		if at < len(text) && text[at] == '=' {
			at = skipSpace(text, at+1)
			if at < len(text) && (text[at] == '"' || text[at] == '\'') {
				valueStart, valueEnd = at+1, indexFrom(text, at+1, text[at])
				at = valueEnd + 1
			} else {
				valueStart, valueEnd = at, skipUntil(text, at, space|closer)
				at = valueEnd
			}
		}
		if t != nil {
			t.set(attributeNamed(text[nameStart:nameEnd]), text[valueStart:valueEnd])
		}
	}
	return len(text) + 1
}

// skipNonTag returns the offset past a comment, a declaration or a lone '<'.
func skipNonTag(text []byte, start int) int {
	if c := text[start+1]; c != '!' && c != '?' && c != '/' {
		return start + 1
	}
	end := indexFrom(text, start, '>')
	if bytes.HasPrefix(text[start:], []byte("<!--")) {
		for end < len(text) && !closesComment(text[start:end]) {
			end = indexFrom(text, end+1, '>')
		}
	}
	return end + 1
}

// closesComment reports whether a '>' would end the comment. The dashes of
// "-->" may be those that opened it, but those of "--!>" may not.
func closesComment(comment []byte) bool {
	return bytes.HasSuffix(comment, []byte("--")) || bytes.HasSuffix(comment[len("<!--"):], []byte("--!"))
}

// rawContent returns what the start tag t holds as text rather than as markup.
// The tag is at the start of text.
func rawContent(t *tag, text []byte) []byte {
	rest := text[len(t.source):]
	switch t.element {
	case plaintextElement:
		return rest
	case titleElement, iframeElement, scriptElement, rawElement:
	default:
		return nil
	}
	content := rest[:indexEndTag(rest, text[1:skipUntil(text, 1, endsName)])]
	if t.element == scriptElement && bytes.Contains(content, []byte("<!--")) {
		// After "<!--", a script may hold another script's end tag.
		tokens := html.NewTokenizer(bytes.NewReader(text))
		tokens.Next()
		tokens.Next()
		return rest[:len(tokens.Raw())]
	}
	return content
}

func indexEndTag(text, name []byte) int {
	for at := 0; ; at++ {
		at = indexFrom(text, at, '<')
		after := at + len("</") + len(name)
		if after >= len(text) {
			return len(text)
		}
		if text[at+1] == '/' && classes[text[after]]&endsName != 0 && bytes.EqualFold(text[at+2:after], name) {
			return at
		}
	}
}

// These are the classes of byte that delimit the parts of a tag.
const (
	space = 1 << iota
	slash
	closer
	equals
	endsName = space | slash | closer
)

var classes = [256]uint8{' ': space, '\t': space, '\n': space, '\r': space, '\f': space, '/': slash, '>': closer, '=': equals}

func skipUntil(text []byte, at int, class uint8) int {
	for at < len(text) && classes[text[at]]&class == 0 {
		at++
	}
	return at
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && classes[text[at]] == space {
		at++
	}
	return at
}

// indexFrom returns the offset of the next c, or the length of the text.
func indexFrom(text []byte, at int, c byte) int {
	if at < len(text) {
		if i := bytes.IndexByte(text[at:], c); i >= 0 {
			return at + i
		}
	}
	return len(text)
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
