// Package sitemap reads the sitemaps.org protocol: lists of pages, indexes of
// such lists, and the plain-text form. It keeps what it can of a damaged file.
package sitemap

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// MaxEntries is the most entries read from one file: four times what the
// protocol allows, since sites do exceed that.
const MaxEntries = 200_000

// MaxSize is the largest file that the protocol allows, after decompression.
const MaxSize = 50 << 20

// ErrNotSitemap means that a document has neither of the protocol's roots.
var ErrNotSitemap = errors.New("not a sitemap: no <urlset> or <sitemapindex> element")

// Sitemap is the content of one file.
type Sitemap struct {
	// Index reports whether the entries are further sitemaps rather than pages.
	Index bool
	// Entries are in document order.
	Entries []Entry
	// Note describes damage or a limit that was met. It is empty for a sound file.
	Note string
	// CutOff says that the file ends before its root does.
	CutOff bool
}

// Entry is one listed address.
type Entry struct {
	// URL is absolute and clean.
	URL string
	// LastMod is in UTC, or zero if it is missing or unreadable.
	LastMod time.Time
}

// Parse reads an XML sitemap or sitemap index. The body is decompressed but
// still in its own character set. Relative entries resolve against url.
func Parse(body []byte, url, contentType string) (*Sitemap, error) {
	base, ok := filters.NewBase(url)
	if !ok {
		return nil, errors.New("a sitemap's own address must be an http(s) URL")
	}
	text, _ := filters.DecodeText(body, contentType)
	reader := xmlReader{base: base}
	reader.read(text)
	if !reader.rooted {
		return nil, ErrNotSitemap
	}
	return reader.result(), nil
}

// ParseText reads the plain-text form, which is one absolute URL a line. It
// reports false if the body is something else: no line is a URL, or most are not.
func ParseText(body []byte) (*Sitemap, bool) {
	text, _ := filters.DecodeText(body, "text/plain")
	var c collector
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		if len(c.entries) == 0 && line[0] == '<' {
			return nil, false
		}
		if url, ok := filters.Clean(string(line)); ok {
			c.add(Entry{URL: url})
		} else {
			c.unusable++
		}
		if c.full {
			break
		}
	}
	if len(c.entries) == 0 || c.unusable > len(c.entries) {
		return nil, false
	}
	return c.result(), true
}

// StartsAsText reports whether the start of a body is that of the plain-text form.
func StartsAsText(head []byte) bool {
	text, _ := filters.DecodeText(head, "text/plain")
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return bytes.HasPrefix(line, []byte("http://")) || bytes.HasPrefix(line, []byte("https://"))
		}
	}
	return false
}

// collector gathers entries, and what went wrong on the way.
type collector struct {
	entries  []Entry
	unusable int
	index    bool
	full     bool
	cutOff   bool
}

func (c *collector) add(entry Entry) {
	if c.full = len(c.entries) == MaxEntries; !c.full {
		c.entries = append(c.entries, entry)
	}
}

func (c *collector) result() *Sitemap {
	var notes []string
	if c.full {
		notes = append(notes, fmt.Sprintf("only the first %d entries were read", MaxEntries))
	} else if c.cutOff {
		notes = append(notes, "the file is cut off")
	}
	if c.unusable > 0 {
		notes = append(notes, fmt.Sprintf("entries without an http(s) address: %d", c.unusable))
	}
	return &Sitemap{Index: c.index, Entries: c.entries, Note: strings.Join(notes, "; "), CutOff: c.cutOff && !c.full}
}
