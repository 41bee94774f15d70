// Package feed reads RSS, Atom and JSON Feed documents as they are published,
// damage included.
//
// It is the layer before and after gofeed. One pass checks a document, mends
// it and writes a plain copy that gofeed cannot lose its way in. The same pass
// sets aside what gofeed would drop or alter: titles, bodies, dates, Atom ids,
// rdf:about and xml:base. The two halves of each item are then joined.
package feed

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	maxItems = 200_000
	maxDepth = 512
)

// ErrNotAFeed means that a document's root is not that of a feed.
var ErrNotAFeed = errors.New("not an RSS, Atom or JSON feed")

var (
	errParser       = errors.New("the feed parser failed")
	errTooManyItems = fmt.Errorf("the feed has more than %d items", maxItems)
	errTooDeep      = fmt.Errorf("nested more than %d levels deep", maxDepth)
)

// Options says where a document came from and how to read it.
type Options struct {
	// URL is the feed's address. Without it, relative links resolve against
	// xml:base or the feed's own self or site link, if at all.
	URL string
	// ContentType is the HTTP header, which may name the charset.
	ContentType string
	// Strict fails a document that needs mending, and rejects an item that
	// lacks a title, a link or a date.
	Strict bool
}

// A Feed is a parsed document. Its URLs are absolute http(s), or empty.
type Feed struct {
	// Format is "rss", "atom" or "json". RSS 1.0 is "rss".
	Format    string
	Title     string
	Site      string
	Self      string
	Image     string
	Generator string
	// Next and PrevArchive lead to older items (RFC 5005).
	Next        string
	PrevArchive string
	// TTL is how long the feed asks to be left alone.
	TTL time.Duration
	// Skip holds the hours and days in which it asks not to be polled.
	Skip politeness.SkipTimes
	// Expired says that it will never change again (JSON Feed).
	Expired bool
	// MovedTo is the new address that a podcast gives in itunes:new-feed-url.
	MovedTo string
	// Entries are in document order, repeats included.
	Entries []storage.Entry
	// Rejected counts the items that strict mode left out.
	Rejected int
	// Mended names each kind of damage that was mended, once.
	Mended []string
}

// Parse reads a feed from its raw bytes, in any charset. An error other than
// [ErrNotAFeed] means that the feed is malformed, and says how and where.
func Parse(body []byte, opts Options) (feed *Feed, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			feed, err = nil, fmt.Errorf("%w: %v", errParser, cause)
		}
	}()

	text, charset := filters.DecodeText(body, opts.ContentType)
	kind, root := filters.Sniff(text)
	if kind != filters.Feed {
		return nil, ErrNotAFeed
	}
	src := newSource(string(text), opts.Strict)
	if strings.EqualFold(charset, "utf-8") && !utf8.Valid(body) {
		src.note(max(strings.IndexRune(src.text, utf8.RuneError), 0), "invalid UTF-8")
	}

	if text[root] == '{' {
		feed, err = parseJSON(src, root, opts.URL)
	} else {
		feed, err = parseXML(src, root, opts.URL)
	}
	if src.err != nil {
		return nil, src.err
	}
	if err != nil {
		return nil, err
	}
	feed.Mended = src.notes
	if opts.Strict {
		feed.rejectIncomplete()
	}
	return feed, nil
}

func (f *Feed) rejectIncomplete() {
	kept := f.Entries[:0]
	for _, e := range f.Entries {
		if e.Title != "" && e.Link != "" && (!e.Published.IsZero() || !e.Updated.IsZero()) {
			kept = append(kept, e)
		}
	}
	f.Rejected, f.Entries = len(f.Entries)-len(kept), kept
}
