package storage

import "fmt"

// An item's marks are kept apart from its record, so that marking rewrites
// little. An item with no entry was stored before there were marks, and counts
// as read. The two indexes have the keys and values of the timeline.
const (
	markBucket    bucket = "marks"
	unreadBucket  bucket = "unread"
	starredBucket bucket = "starred"
)

// A Mark is a change to an item's marks.
type Mark string

// These are the changes to an item's marks.
const (
	MarkRead      Mark = "read"
	MarkUnread    Mark = "unread"
	MarkStarred   Mark = "starred"
	MarkUnstarred Mark = "unstarred"
)

// Marks returns every Mark.
func Marks() []Mark { return []Mark{MarkRead, MarkUnread, MarkStarred, MarkUnstarred} }

// markFlags is the one byte of an entry in markBucket.
type markFlags byte

const (
	unreadFlag markFlags = 1 << iota
	starredFlag
)

func (f markFlags) with(mark Mark) markFlags {
	switch mark {
	case MarkRead:
		return f &^ unreadFlag
	case MarkUnread:
		return f | unreadFlag
	case MarkStarred:
		return f | starredFlag
	case MarkUnstarred:
		return f &^ starredFlag
	}
	return f
}

func feedUnreadCounter(id FeedID) counter { return counter{name: "feed-unread", first: feedPart(id)} }

// marks returns an item's marks, and whether it has an entry.
func (tx *Tx) marks(seq uint64) (flags markFlags, stored bool) {
	value := tx.bucket(markBucket).Get(numberKey(seq))
	if len(value) == 0 {
		return 0, false
	}
	return markFlags(value[0]), true
}

func (tx *Tx) hasFlag(seq uint64, flag markFlags) bool {
	flags, _ := tx.marks(seq)
	return flags&flag != 0
}

func (tx *Tx) putMarks(seq uint64, flags markFlags) {
	tx.putRaw(markBucket, numberKey(seq), []byte{byte(flags)})
}

func (tx *Tx) listMarks(feed FeedID, known *identity) {
	flags, _ := tx.marks(known.seq)
	key, value := numberKey(known.Rank, known.seq), numberKey(uint64(feed), known.Link)
	if flags&unreadFlag != 0 {
		tx.putInOrder(unreadBucket, key, value)
		tx.count(feedUnreadCounter(feed), 1)
	}
	if flags&starredFlag != 0 {
		tx.putInOrder(starredBucket, key, value)
	}
}

func (tx *Tx) unlistMarks(feed FeedID, known *identity) {
	flags, _ := tx.marks(known.seq)
	if flags&unreadFlag != 0 {
		tx.delete(unreadBucket, numberKey(known.Rank, known.seq))
		tx.count(feedUnreadCounter(feed), -1)
	}
	if flags&starredFlag != 0 {
		tx.delete(starredBucket, numberKey(known.Rank, known.seq))
	}
}

// MarkItem marks an item. It reports whether there is an item with this seq.
func (tx *Tx) MarkItem(seq uint64, mark Mark) bool {
	flags, _ := tx.marks(seq)
	return tx.setMarks(seq, flags.with(mark))
}

func (tx *Tx) setMarks(seq uint64, flags markFlags) bool {
	type owner struct {
		Feed FeedID `cbor:"21,keyasint"`
	}
	item, ok := get[owner](tx, itemBucket, numberKey(seq))
	if old, stored := tx.marks(seq); !ok || stored && old == flags {
		return ok
	}
	known := tx.identity(item.Feed, seq)
	tx.unlistMarks(item.Feed, known)
	tx.putMarks(seq, flags)
	tx.listMarks(item.Feed, known)
	return true
}

// joinMarks gives an item the marks of a copy of it, which may be in another
// database. It is read if either was read, and starred if either was starred.
func (tx *Tx) joinMarks(seq uint64, from *Tx, copySeq uint64) {
	if theirs, stored := from.marks(copySeq); stored {
		ours, _ := tx.marks(seq)
		tx.setMarks(seq, ours&theirs&unreadFlag|(ours|theirs)&starredFlag)
	}
}

// keepStar makes a feed forget that it pruned an item, if a starred copy of the
// item is about to join it. It reports whether it did.
func (tx *Tx) keepStar(feed FeedID, known *identity, from *Tx, copySeq uint64) bool {
	if known == nil || !known.Pruned || !from.hasFlag(copySeq, starredFlag) {
		return false
	}
	tx.delete(identityBucket, numberKey(uint64(feed), known.seq))
	return true
}

func (v *verifier) marks() {
	want := map[bucket]int{unreadBucket: 0, starredBucket: 0}
	v.entries(markBucket, func(key, _ []byte) {
		seq := numberAt(key, 0)
		item, ok := v.tx.Item(seq)
		if !ok {
			v.problem("item %d has marks, but is not stored", seq)
			return
		}
		for flag, index := range map[markFlags]bucket{unreadFlag: unreadBucket, starredFlag: starredBucket} {
			if v.tx.hasFlag(seq, flag) {
				want[index]++
				v.require(index, numberKey(v.tx.identity(item.FeedID, seq).Rank, seq), fmt.Sprint("item ", seq))
			}
		}
		if v.tx.hasFlag(seq, unreadFlag) {
			v.totals[feedUnreadCounter(item.FeedID)]++
		}
	})
	for index, count := range want {
		if v.entries(index, func(_, _ []byte) { count-- }); count < 0 {
			v.problem("bucket %s has %d entries more than there are marks for", index.name(), -count)
		}
	}
}
