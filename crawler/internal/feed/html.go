package feed

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
)

// tags yields the tags in HTML, each with its position. It builds no tree and
// copies nothing, since most bodies come through unchanged.
func tags(html string) iter.Seq[token] {
	return func(yield func(token) bool) {
		var commentEnd finder
		for pos := 0; ; {
			i := strings.IndexByte(html[pos:], '<')
			if i < 0 {
				return
			}
			pos += i
			if strings.HasPrefix(html[pos:], "<!--") {
				if end := commentEnd.find(html, "-->", pos); end < len(html) {
					pos = end
					continue
				}
			}
			t, ok := readTag(html[pos:])
			if !ok {
				pos++
				continue
			}
			t.pos, t.end = pos, pos+t.end
			if pos = t.end; !yield(t) {
				return
			}
		}
	}
}

// resolveHTML returns a body with its URLs absolute and all else as it was,
// and its first real image. Links to a fragment lead into the item's page.
func (r *resolver) resolveHTML(b body, page string) (html, image string) {
	if strings.IndexByte(b.html, '=') < 0 {
		return b.html, ""
	}
	base := cmp.Or(r.base(r.baseInPost(b.base, page)), page)
	var out []byte
	copied := 0
	for t := range tags(b.html) {
		if t.kind != startTag {
			continue
		}
		for a := range attributes(t.data) {
			resolved, changed := r.resolveAttribute(a, base, page)
			if !changed || a.at == 0 {
				continue
			}
			start := t.pos + len("<") + len(t.name) + a.at
			end := start + len(a.value)
			if quote := b.html[start-1]; quote == '"' || quote == '\'' {
				start--
				if end < len(b.html) && b.html[end] == quote {
					end++
				}
			}
			out = append(append(out, b.html[copied:start]...), '"')
			out = append(escapeText(out, resolved, true), '"')
			copied = end
		}
		if image == "" && strings.EqualFold(t.name, "img") {
			image = r.realImage(t, base)
		}
	}
	if out == nil {
		return b.html, image
	}
	return string(append(out, b.html[copied:]...)), image
}

func (r *resolver) resolveAttribute(a attribute, base, page string) (value string, changed bool) {
	switch strings.ToLower(a.name) {
	case "href", "src", "poster", "cite", "data", "action", "longdesc", "background", "data-src", "xlink:href":
		if isPlainURL(a.value) {
			return "", false
		}
		written := unescapeHTML(a.value)
		value = r.resolveInHTML(written, base, page)
		return value, value != written
	case "srcset":
		written := unescapeHTML(a.value)
		value = r.resolveSrcset(written, base)
		return value, value != written
	}
	return "", false
}

// resolveInHTML leaves alone what it cannot resolve, such as mailto: and data:.
func (r *resolver) resolveInHTML(written, base, page string) string {
	ref := strings.TrimSpace(written)
	switch {
	case hasScheme(ref) && !hasHTTPScheme(ref):
		return written
	case strings.HasPrefix(ref, "#"):
		if page == "" {
			return written
		}
		base = page
	}
	return cmp.Or(r.absolute(base, ref), written)
}

// resolveSrcset resolves a list such as "a.png 1x, b,c.png 2x". A comma ends a
// URL only when a space follows it.
func (r *resolver) resolveSrcset(list, base string) string {
	var b strings.Builder
	for {
		rest := strings.TrimLeft(list, spaces+",")
		b.WriteString(list[:len(list)-len(rest)])
		if rest == "" {
			return b.String()
		}
		url := rest
		if i := strings.IndexAny(rest, spaces); i >= 0 {
			url = rest[:i]
		}
		url = strings.TrimRight(url, ",")
		descriptor, _, _ := strings.Cut(rest[len(url):], ",")
		b.WriteString(r.resolveInHTML(url, base, ""))
		b.WriteString(descriptor)
		list = rest[len(url)+len(descriptor):]
	}
}

// realImage returns an img's URL, unless it is a counter, an emoji or a button.
func (r *resolver) realImage(img token, base string) string {
	const smallest = 32
	var src, lazy string
	for a := range attributes(img.data) {
		switch strings.ToLower(a.name) {
		case "src":
			src = a.value
		case "data-src":
			lazy = a.value
		case "width", "height":
			if n, err := strconv.Atoi(strings.TrimSuffix(a.value, "px")); err == nil && n < smallest {
				return ""
			}
		case "class":
			if strings.Contains(a.value, "emoji") || strings.Contains(a.value, "smiley") {
				return ""
			}
		}
	}
	src = cmp.Or(lazy, src)
	for _, mark := range [...]string{"/~r/", "/~ff/", "/~f/", "/~a/", "/emoji/", "/smilies/", "//pixel.", "//stats.", "/pixel.gif", "/spacer.gif", "/tracker/", "doubleclick.net/"} {
		if strings.Contains(src, mark) {
			return ""
		}
	}
	if hasPrefixFold(src, "data:") {
		return ""
	}
	return r.absolute(base, unescapeHTML(src))
}

// textToHTML escapes plain text, and keeps its line breaks visible.
func textToHTML(text string) string {
	return keepLines(string(escapeText(nil, strings.ReplaceAll(text, "\r\n", "\n"), false)))
}

func keepLines(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "<br>\n")
}

// hasElements reports whether text has a tag of HTML's, or closes any other.
func hasElements(text string) bool {
	for t := range tags(text) {
		if t.kind == endTag || t.empty || isHTMLElement(t.name) {
			return true
		}
	}
	return false
}

// looksLikeHTML reports whether text closes an HTML element or has a break.
func looksLikeHTML(text string) bool {
	for t := range tags(text) {
		if t.kind == endTag && isHTMLElement(t.name) || isVoidElement(t.name) && (t.empty || t.data != "") {
			return true
		}
	}
	return false
}
