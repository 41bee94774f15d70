package storage

import (
	"context"
	"iter"
)

// revisedBucket logs each item's latest revision.
const revisedBucket bucket = "revised"

// maxRevisions bounds the earlier revisions of one item. The first is always among them.
const maxRevisions = 20

// revise keeps an item as it is among its revisions, and numbers the next one.
func (tx *Tx) revise(item *Item) {
	put(tx, revisionBucket, numberKey(item.Seq, uint64(item.Revision)), item)
	var kept []uint64
	for key := range tx.within(revisionBucket, numberKey(item.Seq)) {
		kept = append(kept, numberAt(key, 1))
	}
	for i := 1; i <= len(kept)-maxRevisions; i++ {
		tx.delete(revisionBucket, numberKey(item.Seq, kept[i]))
	}
	item.Revision++
	item.RevisionSeq = tx.nextNumber(revisedBucket)
}

// Revisions returns the earlier revisions of an item, oldest first: its first,
// and at most 19 of its latest.
func (db *DB) Revisions(item Item) ([]Item, error) {
	return read(db, func(tx *Tx) (revisions []Item, _ error) {
		for key, value := range tx.within(revisionBucket, numberKey(item.Seq)) {
			revision := unpack[Item](tx, revisionBucket, key, value)
			revision.FeedID, revision.Feed, revision.Read, revision.Starred = item.FeedID, item.Feed, item.Read, item.Starred
			revisions = append(revisions, revision)
		}
		return revisions, nil
	})
}

// owedRevision reads an entry of the log of revisions, and reports whether the
// cursor has had its item, but not this revision.
func (s *selection) owedRevision(key, value []byte) (listing, bool) {
	l := listing{seq: numberAt(value, 0), feed: FeedID(numberAt(value, 1)), rank: numberAt(value, 2)}
	return l, s.covers(l) && l.seq <= s.After.ofFeed(l.feed) && numberAt(key, 0) > s.After.revisionOf(l.feed)
}

// findLastRevision sets how far this query may move a cursor through the log of
// revisions: never past one that it is owed and will not be given.
func (s *selection) findLastRevision(tx *Tx) {
	s.lastRevision = tx.bucket(revisedBucket).Sequence()
	if s.Revised {
		return
	}
	for key, value := range tx.from(revisedBucket, nil, numberKey(s.After.revisionOf(0)+1)) {
		if _, owed := s.owedRevision(key, value); owed {
			s.lastRevision = numberAt(key, 0) - 1
			return
		}
	}
}

// revised yields the items that the cursor has had, and that were revised since.
func (s *selection) revised(ctx context.Context, db *DB) iter.Seq2[Item, error] {
	keys := span{bucket: revisedBucket, start: numberKey(s.After.revisionOf(0) + 1)}
	return scan(ctx, db, keys, func(tx *Tx, key, value []byte) (Item, step) {
		if numberAt(key, 0) > s.lastRevision {
			return Item{}, stop
		}
		l, owed := s.owedRevision(key, value)
		if !owed {
			return Item{}, skip
		}
		return s.takeAgain(tx, tx.identity(l.feed, l.seq).candidate(l.feed))
	})
}
