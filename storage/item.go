package storage

import (
	"context"
	"iter"
	"math"
	"time"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// An Item is a stored article. It belongs to one feed.
type Item struct {
	Entry
	// Seq rises in the order in which items were first seen.
	Seq    uint64 `cbor:"20,keyasint,omitempty"`
	FeedID FeedID `cbor:"21,keyasint,omitempty"`
	// Feed is the feed's address. It is filled in by queries, not stored.
	Feed      string    `cbor:"22,keyasint,omitempty"`
	FirstSeen time.Time `cbor:"23,keyasint,omitzero"`
	// Date is what the item sorts by: Published, else Updated, else FirstSeen,
	// which also stands in for a date in the future.
	Date time.Time `cbor:"24,keyasint,omitzero"`
	// Revision counts from 1.
	Revision int `cbor:"25,keyasint,omitempty"`
	// Article is the result of fetching the item's link for its full text.
	Article Article `cbor:"26,keyasint,omitzero"`
	// RevisionSeq places its latest revision among those of all items. It is for
	// cursors, and a query through one may leave it zero.
	RevisionSeq uint64 `cbor:"27,keyasint,omitempty"`
	// Read and Starred are the user's marks. They are filled in by queries, not stored here.
	Read    bool `cbor:"60,keyasint,omitempty"`
	Starred bool `cbor:"61,keyasint,omitempty"`
}

// An item is in several indexes: its feed's identities, the timeline, the
// links, titles and addresses, and the logs of changes and of revisions. The
// functions here keep them in step.

func (tx *Tx) saveItem(item Item, known *identity) {
	tx.logItemChange(known)
	tx.saveIdentity(item.FeedID, known)
	item.Feed, item.Read, item.Starred = "", false, false
	put(tx, itemBucket, numberKey(item.Seq), &item)
}

func (tx *Tx) logItemChange(known *identity) {
	if known.Change != 0 {
		tx.delete(itemChangeBucket, numberKey(known.Change))
	}
	known.Change = tx.nextNumber(itemChangeBucket)
	tx.putRaw(itemChangeBucket, numberKey(known.Change), numberKey(known.seq))
}

// timeRank orders times from the newest to the oldest.
func timeRank(t time.Time) uint64 { return uint64(math.MaxInt64 - max(t.UnixMicro(), 0)) }

func (tx *Tx) listItem(item Item, known *identity) {
	tx.putInOrder(timelineBucket, numberKey(known.Rank, item.Seq), numberKey(uint64(item.FeedID), known.Link))
	if known.Link != 0 {
		tx.putInOrder(linkBucket, numberKey(known.Link, item.Seq), numberKey(uint64(item.FeedID), known.Rank))
	}
	tx.listTitle(item.FeedID, known)
	for _, address := range articleAddresses(item) {
		tx.putInOrder(addressBucket, numberKey(address, item.Seq), numberKey(uint64(item.FeedID), known.Rank))
	}
	if item.RevisionSeq != 0 {
		tx.putRaw(revisedBucket, numberKey(item.RevisionSeq), numberKey(item.Seq, uint64(item.FeedID), known.Rank))
	}
	tx.listMarks(item.FeedID, known)
	tx.count(counter{name: itemCounter}, 1)
	tx.count(feedItemCounter(item.FeedID), 1)
}

func (tx *Tx) unlistItem(item Item, known *identity) {
	tx.delete(timelineBucket, numberKey(known.Rank, item.Seq))
	tx.delete(linkBucket, numberKey(known.Link, item.Seq))
	tx.delete(titleBucket, numberKey(known.Title, known.Rank, item.Seq))
	for _, address := range articleAddresses(item) {
		tx.delete(addressBucket, numberKey(address, item.Seq))
	}
	tx.delete(revisedBucket, numberKey(item.RevisionSeq))
	tx.unlistMarks(item.FeedID, known)
	tx.count(counter{name: itemCounter}, -1)
	tx.count(feedItemCounter(item.FeedID), -1)
}

// deleteItem deletes all of an item but its identity, which keeps it from
// coming back.
func (tx *Tx) deleteItem(item Item, known *identity) {
	key := numberKey(item.Seq)
	tx.unlistItem(item, known)
	tx.delete(itemBucket, key)
	tx.deleteWithin(revisionBucket, key)
	tx.delete(wantedTextBucket, key)
	tx.delete(thumbnailBucket, key)
	tx.delete(markBucket, key)
	tx.logItemChange(known)
	known.Pruned, known.Traits = true, new(item.forMatch().Traits())
	tx.saveIdentity(item.FeedID, known)
}

// Item returns the item with this seq, without Feed, Read and Starred.
func (tx *Tx) Item(seq uint64) (Item, bool) { return get[Item](tx, itemBucket, numberKey(seq)) }

// feedNames fills in what queries add to an item, and reads each feed once.
type feedNames map[FeedID]string

func (names feedNames) item(tx *Tx, seq uint64) (Item, bool) {
	item, ok := tx.Item(seq)
	if !ok {
		return item, false
	}
	if _, known := names[item.FeedID]; !known {
		feed, _ := tx.feed(item.FeedID)
		names[item.FeedID] = feed.URL
	}
	flags, _ := tx.marks(seq)
	item.Feed, item.Read, item.Starred = names[item.FeedID], flags&unreadFlag == 0, flags&starredFlag != 0
	return item, true
}

// Item returns the item with this seq.
func (db *DB) Item(seq uint64) (Item, error) {
	return lookup(db, func(tx *Tx) (Item, bool) { return feedNames{}.item(tx, seq) })
}

// A listing is an item's entry in the index of links.
type listing struct {
	seq  uint64
	feed FeedID
	rank uint64
}

// listings returns the first items, of any feed, that have a link.
func (tx *Tx) listings(link string) (found []listing) {
	const most = 100
	for l := range tx.listingsIn(linkBucket, match.LinkHash(link)) {
		if found = append(found, l); len(found) == most {
			break
		}
	}
	return found
}

func (tx *Tx) listingsIn(index bucket, link uint64) iter.Seq[listing] {
	return func(yield func(listing) bool) {
		for key, value := range tx.within(index, numberKey(link)) {
			if !yield(listing{numberAt(key, 1), FeedID(numberAt(value, 0)), numberAt(value, 1)}) {
				return
			}
		}
	}
}

// ItemsAt returns the first hundred items, of any feed, whose link is this
// address, whatever its scheme and tracking parameters.
func (db *DB) ItemsAt(link string) ([]Item, error) {
	return read(db, func(tx *Tx) (items []Item, _ error) {
		names := feedNames{}
		for _, l := range tx.listings(link) {
			if item, ok := names.item(tx, l.seq); ok {
				items = append(items, item)
			}
		}
		return items, nil
	})
}

// An ItemChange is the latest change to one item: its arrival, an edit, its
// full text or its removal. A removed item has only its Seq.
type ItemChange struct {
	Seq     uint64
	Removed bool
	Item    Item
}

// ItemChanges yields the items whose latest change has a Seq above after.
func (db *DB) ItemChanges(ctx context.Context, after uint64) iter.Seq2[ItemChange, error] {
	names := feedNames{}
	return scan(ctx, db, span{bucket: itemChangeBucket, start: numberKey(after + 1)}, func(tx *Tx, key, value []byte) (ItemChange, step) {
		item, ok := names.item(tx, numberAt(value, 0))
		item.Seq = numberAt(value, 0)
		return ItemChange{numberAt(key, 0), !ok, item}, keep
	})
}
