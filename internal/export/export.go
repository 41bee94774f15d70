// Package export writes stored items, subscriptions and pages in formats that
// other tools read.
//
// Output depends on the data alone, never on the clock or on chance, so an
// export of unchanged data is the same byte for byte. Items and pages are
// written one at a time.
package export

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/storage"
)

// Items is a selection of items. It may be ranged over more than once.
type Items = iter.Seq2[storage.Item, error]

// Changes is a selection of pages, some of which may have been removed.
type Changes = iter.Seq2[storage.PageChange, error]

// An Exporter writes what one database holds.
type Exporter struct {
	Store Store
	// FeedTitles makes OPML name a feed by its own title, if the user has not named it.
	FeedTitles bool
	// Progress is called after each item, feed or page, and must be set.
	Progress func()
	// Selection is the part of each page that is written as Markdown.
	Selection document.Selection
	// Warn is called for a page that cannot be read as asked, and must be set
	// for Markdown and Rows.
	Warn func(url, problem string)
}

// AsAdded presents pages as the changes that would make them from nothing.
func AsAdded(pages iter.Seq2[storage.Page, error]) Changes {
	return func(yield func(storage.PageChange, error) bool) {
		for page, err := range pages {
			if !yield(storage.PageChange{Change: storage.PageAdded, Page: page}, err) {
				return
			}
		}
	}
}

// A capture is a page with its body, or a page that was removed.
type capture struct {
	storage.Page
	body    []byte
	removed bool
	change  storage.ChangeKind
}

func (e Exporter) eachCapture(changes Changes, use func(capture) error) error {
	for change, err := range changes {
		if err != nil {
			return err
		}
		c := capture{Page: change.Page, removed: true}
		if change.Change != storage.PageRemoved {
			if c, err = e.load(change.Page); err != nil {
				return fmt.Errorf("read the page %s: %w", change.Page.URL, err)
			}
		}
		if c.change = change.Change; c.removed {
			c.change = storage.PageRemoved
		}
		if err := use(c); err != nil {
			return err
		}
	}
	return nil
}

// load reads a page's body. A running crawl may have replaced or removed the
// page since it was listed, and then its present state is what counts.
func (e Exporter) load(page storage.Page) (capture, error) {
	const mostTries = 5
	for try := 1; ; try++ {
		body, err := e.Store.Body(page.SHA256)
		if !errors.Is(err, storage.ErrNotFound) || try == mostTries {
			return capture{Page: page, body: body}, err
		}
		current, err := e.Store.Page(page.ID)
		if errors.Is(err, storage.ErrNotFound) {
			return capture{Page: page, removed: true}, nil
		} else if err != nil {
			return capture{}, err
		}
		page = current
	}
}

// printable drops control characters but for newline and tab, and makes the
// rest valid UTF-8. A file is as likely to be shown on a terminal as a stream.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// timestamp writes a time as RFC 3339 does. It is empty for the zero time, and
// for a year that does not fit four digits.
func timestamp(t time.Time) string {
	if t = t.UTC(); t.IsZero() || t.Year() < 0 || t.Year() > 9999 {
		return ""
	}
	return t.Format(time.RFC3339)
}

// epoch dates an export that holds nothing, where its format demands a date.
const epoch = "1970-01-01T00:00:00Z"

// A Store is the database that an export reads.
type Store interface {
	Stats() (storage.Stats, error)
	Pages(context.Context, storage.PageQuery) iter.Seq2[storage.Page, error]
	Page(storage.URLID) (storage.Page, error)
	Body([sha256.Size]byte) ([]byte, error)
	Feeds(context.Context) iter.Seq2[storage.Feed, error]
	Schedules(context.Context) iter.Seq2[storage.Schedule, error]
	Seed(url string) (storage.Seed, error)
	Feed(address string) (storage.Feed, error)
	Items(context.Context, storage.ItemQuery) iter.Seq2[storage.Item, error]
}
