package storage

import (
	"cmp"
	"time"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// A Document is the entries of one reading of a feed.
type Document struct {
	Entries []Entry
	SeenAt  time.Time
	// Archive marks old material, which adds items but never revises one.
	Archive bool
	// WantText queues the new items for full text.
	WantText bool
}

// Ingested says what a Document did to its feed.
type Ingested struct {
	New        []Item
	Updated    int
	Duplicates int
}

// Ingest stores what is new or changed in a document of a stored feed.
func (tx *Tx) Ingest(feed FeedID, doc Document) (result Ingested) {
	tx.indexIdentities(feed, minToIndex)
	list := entryList(doc.Entries)
	stored, _ := tx.feed(feed)
	list.OnlyNew = stored.Format == "sitemap"
	for i, v := range tx.recognise(feed, list) {
		entry := doc.Entries[i]
		switch {
		case v.repeat, v.known != nil && doc.Archive:
			result.Duplicates++
		case v.known == nil:
			item := tx.addItem(Item{Entry: entry, FeedID: feed, FirstSeen: doc.SeenAt, Revision: 1}, list.Prints[i])
			if doc.WantText && entry.Link != "" {
				tx.putRaw(wantedTextBucket, numberKey(item.Seq), numberKey(0))
			}
			result.New = append(result.New, item)
		case tx.updateItem(feed, v.known, entry, list.Prints[i], doc.SeenAt):
			result.Updated++
		default:
			result.Duplicates++
		}
	}
	return result
}

func sortDate(item Item, now time.Time) time.Time {
	date := cmp.Or(item.Published.UTC(), item.Updated.UTC())
	if date.IsZero() || date.After(now) {
		return item.FirstSeen
	}
	return date
}

// addItem gives an item the next seq, and stores it.
func (tx *Tx) addItem(item Item, f match.Fingerprint) Item {
	item.Seq, item.RevisionSeq = tx.nextNumber(itemBucket), 0
	if item.Date.IsZero() {
		item.Date = sortDate(item, item.FirstSeen)
	}
	known := &identity{Fingerprint: f, seq: item.Seq, Details: detailsOf(item.Entry), Rank: timeRank(item.Date)}
	tx.putMarks(item.Seq, unreadFlag)
	tx.listItem(item, known)
	tx.saveItem(item, known)
	return item
}

// updateItem brings a known item up to date, and reports whether that made a revision.
func (tx *Tx) updateItem(feed FeedID, known *identity, entry Entry, f match.Fingerprint, now time.Time) (revised bool) {
	before := *known
	known.Fingerprint, known.Details = f, detailsOf(entry)
	if *known == before {
		return false
	}
	if f.ID != before.ID {
		known.FormerID = before.ID
	}
	item, ok := tx.Item(known.seq)
	if !ok {
		// Pruned. Keep up with its changes, so that it is recognised next time too.
		known.Traits = new(entry.forMatch().Traits())
		tx.saveIdentity(feed, known)
		return false
	}
	tx.unlistItem(item, &before)
	if revised = match.IsRevision(item.forMatch(), entry.forMatch()); revised {
		tx.revise(&item)
		if (item.Article.Text != "" || !item.Article.FetchedAt.IsZero()) && entry.Link != "" {
			tx.putRaw(wantedTextBucket, numberKey(item.Seq), numberKey(0))
		}
	}
	if isOtherPicture(item.Image, entry.Image) {
		tx.delete(thumbnailBucket, numberKey(item.Seq))
	}
	item.Entry = entry
	if f.Date != before.Date {
		item.Date = sortDate(item, now)
		known.Rank = timeRank(item.Date)
	}
	tx.listItem(item, known)
	tx.saveItem(item, known)
	return revised
}

// Dismiss makes a feed remember entries without storing them, as if they had
// been pruned.
func (tx *Tx) Dismiss(feed FeedID, entries []Entry) {
	list := entryList(entries)
	for i, v := range tx.recognise(feed, list) {
		if v == (verdict{}) {
			tx.saveIdentity(feed, &identity{Fingerprint: list.Prints[i], seq: tx.nextNumber(itemBucket), Pruned: true})
		}
	}
}

// KnownEntries returns, for each entry of a document, the Seq under which a feed
// has had it, or zero.
func (db *DB) KnownEntries(feed FeedID, entries []Entry) ([]uint64, error) {
	return read(db, func(tx *Tx) ([]uint64, error) {
		list, first := entryList(entries), map[match.Fingerprint]uint64{}
		known := make([]uint64, len(entries))
		for i, v := range tx.recognise(feed, list) {
			f := list.Prints[i]
			f.ID = 0
			if v.known != nil {
				known[i], first[f] = v.known.seq, v.known.seq
			} else if v.repeat {
				known[i] = first[f]
			}
		}
		return known, nil
	})
}

// KnownLinks reports, for each link, whether a feed has ever had an item with it.
func (db *DB) KnownLinks(feed FeedID, links []string) ([]bool, error) {
	return read(db, func(tx *Tx) ([]bool, error) {
		had := map[uint64]bool{}
		for known := range tx.identitiesAfter(feed, 0) {
			had[known.Link] = known.Link != 0
		}
		verdicts := make([]bool, len(links))
		for i, link := range links {
			verdicts[i] = had[match.LinkHash(link)]
		}
		return verdicts, nil
	})
}

// SharesItems reports whether a feed has had any of these entries. An id alone
// proves nothing between feeds, so the link or the title must agree too.
func (db *DB) SharesItems(feed FeedID, entries []Entry) (bool, error) {
	return read(db, func(tx *Tx) (bool, error) {
		list := entryList(entries)
		for i, v := range tx.recognise(feed, list) {
			if k, f := v.known, list.Prints[i]; k != nil && (f.Link != 0 && f.Link == k.Link || f.Title != 0 && f.Title == k.Title) {
				return true, nil
			}
		}
		return false, nil
	})
}
