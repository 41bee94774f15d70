package runs

import (
	"bytes"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// A Cursor reads several runs as one, in the order of their keys. What it
// returns stays valid.
type Cursor struct {
	// readers is sorted by next key, and then from the newest run to the oldest.
	readers []*reader
	// reuse says that an entry need only be valid until the next call of Next.
	reuse bool
	err   error
}

// A reader reads one run.
type reader struct {
	run    *run
	age    int
	blocks *bolt.Cursor
	next   Entry
	rest   []byte
	// current holds the block of next, and previous the one before.
	current, previous []byte
}

// Cursor returns a cursor at the first key that is not below start.
func (s *Set) Cursor(start []byte) *Cursor { return s.cursor(s.runs, start, false) }

func (s *Set) cursor(runs []*run, start []byte, reuse bool) *Cursor {
	c := &Cursor{reuse: reuse}
	for i, r := range runs {
		rd := &reader{run: r, age: len(runs) - i, blocks: s.bucket.Cursor()}
		key, value := rd.blocks.Seek(blockKey(r.number, start))
		more := c.load(rd, key, value) && c.advance(rd)
		for more && bytes.Compare(rd.next.Key, start) < 0 {
			more = c.advance(rd)
		}
		if more {
			c.readers = append([]*reader{rd}, c.readers...)
			c.placeFirst()
		}
	}
	return c
}

// Next returns the newest entry of the next key, or false at the end or on an error.
func (c *Cursor) Next() (Entry, bool) {
	if len(c.readers) == 0 || c.err != nil {
		return Entry{}, false
	}
	entry := c.readers[0].next
	for same := true; same; same = len(c.readers) > 0 && bytes.Equal(c.readers[0].next.Key, entry.Key) {
		if c.advance(c.readers[0]) {
			c.placeFirst()
		} else {
			c.readers = c.readers[1:]
		}
	}
	return entry, true
}

// Err returns the error that ended the cursor, if any.
func (c *Cursor) Err() error { return c.err }

// placeFirst moves the first reader to its place among the others.
func (c *Cursor) placeFirst() {
	moving, at := c.readers[0], 0
	for _, other := range c.readers[1:] {
		if order := bytes.Compare(moving.next.Key, other.next.Key); order < 0 || order == 0 && moving.age < other.age {
			break
		}
		c.readers[at] = other
		at++
	}
	c.readers[at] = moving
}

func (c *Cursor) load(rd *reader, key, value []byte) bool {
	if !rd.run.owns(key) || c.err != nil {
		return false
	}
	var buffer []byte
	if c.reuse {
		buffer = rd.previous
	}
	rd.rest, c.err = unpack(buffer, key, value)
	rd.previous, rd.current = rd.current, rd.rest
	return c.err == nil
}

func (c *Cursor) advance(rd *reader) bool {
	if len(rd.rest) == 0 {
		if key, value := rd.blocks.Next(); !c.load(rd, key, value) {
			return false
		}
	}
	if rd.next, rd.rest = cutEntry(rd.rest); len(rd.next.Key) == 0 {
		c.err = fmt.Errorf("%w: run %d has a malformed entry", ErrCorrupt, rd.run.number)
	}
	return c.err == nil
}
