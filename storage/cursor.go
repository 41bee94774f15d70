package storage

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/tiptoe/tiptoe/filters"
)

// A Cursor remembers what one reader has had, of the items or of the changes
// to pages. Reading one feed or host moves it for that part alone, so a
// filtered read neither skips nor repeats the rest. The zero Cursor has had
// nothing.
type Cursor struct {
	// All is the Seq up to which the reader has had everything.
	All uint64 `cbor:"1,keyasint,omitempty"`
	// Parts holds the feeds or hosts in which the reader is further.
	Parts map[string]uint64 `cbor:"2,keyasint,omitempty"`
	// Started tells a cursor that was placed at zero from one that was never saved.
	Started bool `cbor:"3,keyasint,omitempty"`
	// Revisions is how far the reader is in the items' revisions, by RevisionSeq.
	Revisions *Cursor `cbor:"4,keyasint,omitempty"`
}

func (c Cursor) of(part string) uint64 { return max(c.All, c.Parts[part]) }

func (c Cursor) ofFeed(id FeedID) uint64 {
	if len(c.Parts) == 0 {
		return c.All
	}
	return c.of(feedPart(id))
}

// revisionOf returns the last revision that the reader has had in a feed, or with zero in all.
func (c Cursor) revisionOf(id FeedID) uint64 {
	if c.Revisions == nil {
		return 0
	}
	return c.Revisions.ofFeed(id)
}

func feedPart(id FeedID) string { return strconv.FormatUint(uint64(id), 10) }

func (c *Cursor) advance(part string, seq uint64) {
	if part == "" {
		c.All = max(c.All, seq)
		return
	}
	if c.Parts == nil {
		c.Parts = map[string]uint64{}
	}
	c.Parts[part] = max(c.Parts[part], seq)
}

// PassItem notes that the reader has had an item that q selected.
func (c *Cursor) PassItem(q ItemQuery, item Item) {
	part := ""
	if q.selectsFeeds() {
		part = feedPart(item.FeedID)
	}
	// A revised item comes out of order, and says nothing of other feeds' earlier items.
	if q.After == nil || item.Seq > q.After.ofFeed(item.FeedID) {
		c.advance(part, item.Seq)
	}
	if item.RevisionSeq != 0 {
		c.Revisions = cmp.Or(c.Revisions, &Cursor{})
		c.Revisions.advance(part, item.RevisionSeq)
	}
}

// PassPage notes that the reader has had a change that q selected.
func (c *Cursor) PassPage(q PageQuery, change PageChange) {
	if q.Host != "" {
		c.advance(filters.Host(change.Page.URL), change.Seq)
	} else {
		c.advance("", change.Seq)
	}
}

// Cursor returns the cursor with this name. One that was never saved is zero.
func (db *DB) Cursor(name string) (Cursor, error) {
	return read(db, func(tx *Tx) (Cursor, error) {
		cursor, _ := get[Cursor](tx, cursorBucket, []byte(name))
		return cursor, nil
	})
}

// AdvanceCursor moves the cursor with this name forward, in each part in which
// to is further. It never moves it back.
func (db *DB) AdvanceCursor(name string, to Cursor) error {
	return db.Update(func(tx *Tx) error {
		cursor, _ := get[Cursor](tx, cursorBucket, []byte(name))
		cursor.join(to)
		cursor = cursor.compact()
		put(tx, cursorBucket, []byte(name), &cursor)
		return nil
	})
}

// SaveCursor stores a cursor under a name, even if that moves it back.
func (db *DB) SaveCursor(name string, cursor Cursor) error {
	cursor = cursor.compact()
	return db.Update(func(tx *Tx) error {
		put(tx, cursorBucket, []byte(name), &cursor)
		return nil
	})
}

func (c *Cursor) join(other Cursor) {
	c.Started = c.Started || other.Started
	c.advance("", other.All)
	for part, seq := range other.Parts {
		c.advance(part, seq)
	}
	if other.Revisions != nil {
		c.Revisions = cmp.Or(c.Revisions, &Cursor{})
		c.Revisions.join(*other.Revisions)
	}
}

// compact returns a copy without the parts that All has caught up with.
func (c Cursor) compact() Cursor {
	c.Parts = maps.Clone(c.Parts)
	maps.DeleteFunc(c.Parts, func(_ string, seq uint64) bool { return seq <= c.All })
	if c.Revisions != nil {
		c.Revisions = new(c.Revisions.compact())
	}
	return c
}
