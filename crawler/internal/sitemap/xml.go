package sitemap

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/filters"
)

// xmlReader follows a sitemap's tags. It uses the HTML tokenizer because that
// carries on past damage at which encoding/xml stops.
type xmlReader struct {
	collector
	base *filters.Base

	rooted    bool
	prefix    string // of the protocol's own elements
	inEntry   bool
	atStart   bool   // no tag has followed the entry's own
	bare      string // an address that stands there with no <loc> around it
	extension string // the open element, if any, whose <loc> is not a page's
	field     string // "loc" or "lastmod", while its text is gathered
	text      []byte
	loc       string
	lastMod   time.Time
}

func (r *xmlReader) read(document []byte) {
	tokens := html.NewTokenizer(bytes.NewReader(document))
	tokens.AllowCDATA(true)
	for !r.full {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			r.endEntry() // A field still open may be half an address, and is dropped.
			return
		case html.TextToken:
			if r.field != "" {
				r.text = appendText(r.text, tokens.Raw())
			} else if r.inEntry && r.atStart {
				r.readBareAddress(tokens.Raw())
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			tokens.NextIsNotRawText()
			r.endField()
			r.atStart = false
			name, _ := tokens.TagName()
			prefix, local, ok := bytes.Cut(name, []byte(":"))
			if !ok {
				prefix, local = nil, name
			}
			if kind != html.EndTagToken {
				r.start(prefix, local)
			}
			if kind != html.StartTagToken {
				r.end(prefix, local)
			}
		}
	}
}

func (r *xmlReader) start(prefix, local []byte) {
	switch string(local) {
	case "urlset", "sitemapindex":
		if !r.rooted {
			r.rooted, r.index, r.prefix = true, string(local) == "sitemapindex", string(prefix)
		}
		r.cutOff = true // until the end tag shows otherwise
	case "url", "sitemap":
		if r.rooted && (r.isOurs(prefix) || !r.inEntry) {
			r.endEntry()
			r.inEntry, r.atStart, r.prefix = true, true, string(prefix)
		}
	case "image", "video", "news", "pagemap":
		if r.extension == "" {
			r.extension = string(local)
		}
	case "loc":
		if r.readsField(prefix) {
			if r.loc != "" { // The tags between two entries are missing.
				r.endEntry()
			}
			r.field = "loc"
		}
	case "lastmod":
		if r.readsField(prefix) {
			r.field = "lastmod"
		}
	}
}

func (r *xmlReader) end(prefix, local []byte) {
	r.endField()
	switch string(local) {
	case "urlset", "sitemapindex":
		r.endEntry()
		r.cutOff = false
	case "url", "sitemap":
		if r.isOurs(prefix) {
			if r.loc = cmp.Or(r.loc, r.bare); r.inEntry && r.loc == "" {
				r.unusable++
			}
			r.endEntry()
		}
	case r.extension:
		r.extension = ""
	}
}

func (r *xmlReader) readBareAddress(raw []byte) {
	if text := bytes.TrimSpace(appendText(nil, raw)); bytes.HasPrefix(text, []byte("http")) {
		r.bare = string(text)
	}
}

func (r *xmlReader) isOurs(prefix []byte) bool {
	return len(prefix) == 0 || string(prefix) == r.prefix
}

func (r *xmlReader) readsField(prefix []byte) bool {
	return r.rooted && r.extension == "" && r.isOurs(prefix)
}

func (r *xmlReader) endField() {
	switch r.field {
	case "loc":
		r.loc = string(bytes.TrimSpace(r.text))
	case "lastmod":
		r.lastMod = parseTime(string(bytes.TrimSpace(r.text)))
	}
	r.field, r.text = "", r.text[:0]
}

func (r *xmlReader) endEntry() {
	if r.loc != "" {
		if url, ok := r.base.Resolve(r.loc); ok {
			r.add(Entry{URL: url, LastMod: r.lastMod})
		} else {
			r.unusable++
		}
	}
	r.inEntry, r.extension, r.loc, r.bare, r.lastMod = false, "", "", "", time.Time{}
}

// appendText decodes a run of XML text. Only a reference that ends in ";"
// counts: by HTML's rules, "?a=1&copy=2" would gain a copyright sign.
func appendText(text, raw []byte) []byte {
	if data, ok := bytes.CutPrefix(raw, []byte("<![CDATA[")); ok {
		return append(text, bytes.TrimSuffix(data, []byte("]]>"))...)
	}
	const longestReference = len("&#x0010FFFF;")
	for {
		start := bytes.IndexByte(raw, '&')
		if start < 0 {
			return append(text, raw...)
		}
		text, raw = append(text, raw[:start]...), raw[start:]
		length := bytes.IndexByte(raw[:min(len(raw), longestReference)], ';') + 1
		if reference := string(raw[:length]); isReference(reference) {
			text, raw = append(text, html.UnescapeString(reference)...), raw[length:]
		} else {
			text, raw = append(text, '&'), raw[1:]
		}
	}
}

func isReference(s string) bool {
	switch s {
	case "&amp;", "&lt;", "&gt;", "&quot;", "&apos;":
		return true
	}
	return strings.HasPrefix(s, "&#")
}

// parseTime reads the W3C datetime forms that the protocol names, and what
// generators write in their place. A time with no zone is UTC.
func parseTime(s string) time.Time {
	if len(s) > 10 && s[4] == '-' && s[10] == ' ' {
		s = s[:10] + "T" + strings.ReplaceAll(strings.TrimSuffix(s[11:], "UTC"), " ", "")
	}
	for _, layout := range [...]string{
		time.RFC3339, time.DateOnly, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700",
		"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02Z07:00", "2006-01", "2006",
		"2006-1-2", "2006/1/2", time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
	} {
		// Generators write the epoch or the year 1 for "unknown".
		if t, err := time.Parse(layout, s); err == nil && t.Year() > 1970 {
			return t.UTC()
		}
	}
	return time.Time{}
}
