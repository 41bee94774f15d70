package export

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/tiptoe/tiptoe/storage"
)

// An AtomFeed says what the merged feed is called.
type AtomFeed struct {
	Title string
	// Selection tells the feed from others made of the same database. Readers
	// take two files with the same Selection for versions of one feed.
	Selection string
}

// Atom writes items as one feed that is valid by RFC 4287.
func (e Exporter) Atom(w io.Writer, feed AtomFeed, items Items) error {
	stats, err := e.Store.Stats()
	if err != nil {
		return err
	}
	// The feed's date must come before its entries, so it takes a pass of its own.
	updated, err := lastChange(items)
	if err != nil {
		return err
	}
	ids := atomIDs{uuid.NewSHA1(uuid.Nil, []byte(stats.ID))}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	out := xml.NewEncoder(w)
	out.Indent("", "  ")
	start := func(name string) xml.StartElement { return xml.StartElement{Name: xml.Name{Local: name}} }
	root := xml.StartElement{Name: xml.Name{Space: "http://www.w3.org/2005/Atom", Local: "feed"}}
	err = cmp.Or(
		out.EncodeToken(root),
		out.EncodeElement(ids.of("feed "+feed.Selection), start("id")),
		out.EncodeElement(printable(feed.Title), start("title")),
		out.EncodeElement(cmp.Or(timestamp(updated), epoch), start("updated")),
		out.EncodeElement(atomPerson{printable(feed.Title)}, start("author")),
		out.EncodeElement("tiptoe", start("generator")),
	)
	if err != nil {
		return err
	}
	if err := e.writeEntries(out, ids, items); err != nil {
		return err
	}
	if err := cmp.Or(out.EncodeToken(root.End()), out.Close()); err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}

func (e Exporter) writeEntries(out *xml.Encoder, ids atomIDs, items Items) error {
	// An item of no feed, such as a change in a crawled page, has no seq either.
	sources := map[storage.FeedID]atomSource{0: {Title: "Crawl", Author: atomPerson{"tiptoe"}}}
	var previous uint64
	for item, err := range items {
		if err != nil {
			return err
		}
		source, known := sources[item.FeedID]
		if !known {
			feed, err := e.Store.Feed(item.Feed)
			if err != nil && !errors.Is(err, storage.ErrNotFound) { // It may just have been purged.
				return err
			}
			source = sourceOf(feed)
			sources[item.FeedID] = source
		}
		name := fmt.Sprint("item ", item.Seq)
		if item.FeedID == 0 {
			name = "entry " + item.ID
		} else if item.Seq == previous { // Readers would hide an earlier revision that shared its item's id.
			name += fmt.Sprint(" revision ", item.Revision)
		}
		previous = item.Seq
		if err := out.Encode(entryOf(ids.of(name), item, source)); err != nil {
			return err
		}
		e.Progress()
	}
	return nil
}

// lastChange returns when an item last arrived or was revised.
func lastChange(items Items) (last time.Time, err error) {
	for item, err := range items {
		if err != nil {
			return last, err
		}
		changed := item.FirstSeen
		if item.Revision > 1 && item.Updated.After(changed) && timestamp(item.Updated) != "" {
			changed = item.Updated
		}
		if changed.After(last) {
			last = changed
		}
	}
	return last, nil
}

// atomIDs makes the ids of one database. A feed's own will not do: they need
// not be IRIs, and they repeat between feeds and even within one. An item's seq
// is unique, and outlasts its edits and its feed's moves.
type atomIDs struct{ database uuid.UUID }

func (ids atomIDs) of(name string) string { return uuid.NewSHA1(ids.database, []byte(name)).URN() }
