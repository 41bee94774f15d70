package page

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

const (
	// MaxLinkText is the bytes of a link's text that are kept.
	MaxLinkText = 200
	// maxLinkMarkup is how far the text is looked for, which keeps a page of unclosed links linear.
	maxLinkMarkup = 2 << 10
)

// linkText returns the text from the start of content up to the next anchor
// tag, or the alt text of a picture if there is none. It runs for every link
// of a crawl, so it only skips tags, and does not parse them.
func linkText(content []byte) string {
	content = content[:min(len(content), maxLinkMarkup)]
	var buffer [2 * MaxLinkText]byte
	text, alt := buffer[:0], ""
	for len(content) > 0 && len(text) < MaxLinkText {
		words, rest, _ := bytes.Cut(content, []byte("<"))
		text = appendWords(text, words)
		tag, rest, closed := bytes.Cut(rest, []byte(">"))
		name := tagName(tag)
		if !closed || isOneOf(name, "a", "/a", "script", "/li", "/td") {
			break
		}
		switch {
		case isOneOf(name, "img") && alt == "":
			alt = altText(content[len(words) : len(content)-len(rest)])
		case isOneOf(name, "style"):
			_, rest, _ = bytes.Cut(rest, []byte("</"))
			_, rest, _ = bytes.Cut(rest, []byte(">"))
		case isOneOf(name, "br", "br/", "p", "div", "/p", "/div", "/h1", "/h2", "/h3", "/h4"):
			text = appendWords(text, []byte(" "))
		}
		content = rest
	}
	line := string(bytes.TrimRight(text, " "))
	if line == "" {
		line = alt
	} else if strings.Contains(line, "&") {
		line = strings.TrimSpace(html.UnescapeString(line))
	}
	return strings.ToValidUTF8(line[:min(len(line), MaxLinkText)], "")
}

// appendWords appends text with its white space collapsed, as far as line has room.
func appendWords(line, text []byte) []byte {
	for _, c := range text {
		switch {
		case len(line) == cap(line):
			return line
		case c > ' ':
			line = append(line, c)
		case len(line) > 0 && line[len(line)-1] != ' ':
			line = append(line, ' ')
		}
	}
	return line
}

func tagName(tag []byte) []byte {
	for i, c := range tag {
		if c <= ' ' {
			return tag[:i]
		}
	}
	return tag
}

func isOneOf(name []byte, names ...string) bool {
	for _, wanted := range names {
		if len(name) == len(wanted) && strings.EqualFold(string(name), wanted) {
			return true
		}
	}
	return false
}

func altText(imgTag []byte) string {
	tokens := html.NewTokenizer(bytes.NewReader(imgTag))
	tokens.Next()
	for _, attribute := range tokens.Token().Attr {
		if attribute.Key == "alt" {
			return oneLine([]byte(attribute.Val), MaxLinkText)
		}
	}
	return ""
}
