package storage

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tiptoe/tiptoe/storage/internal/runs"
)

const runsSuffix = "-runs"

// hasRuns reports whether a bucket has a second part, NAME-runs, for keys that
// arrive in random order. Reads see both parts as one. A key in the bucket
// itself hides the same key in the runs, from which nothing is ever deleted.
func (b bucket) hasRuns() bool {
	return b == urlBucket || b == logBucket || b == urlIndexBucket || b == inlinkBucket
}

// A runLayer is a bucket's runs, within one transaction.
type runLayer struct {
	tx   *Tx
	name bucket
	set  *runs.Set
	// pending becomes a run. It is nil until the first write.
	pending *runs.Batch
	written int
}

// putInRun copies a key into a bucket that hasRuns, at no cost for its position.
func (tx *Tx) putInRun(b bucket, key, value []byte) {
	layer := tx.open(b).runs
	if layer.pending == nil {
		layer.pending = tx.db.scratch.batch(b)
	}
	layer.pending.Add(key, value)
}

func (l *runLayer) fail(err error) {
	if errors.Is(err, runs.ErrCorrupt) {
		err = fmt.Errorf("%w: bucket %s: %w", ErrDamaged, l.name, err)
	}
	l.tx.fail(err)
}

// open reports whether there are runs to use.
func (l *runLayer) open() bool {
	if l.set == nil {
		if stored := l.tx.bucket(l.name).bolt; stored != nil {
			set, err := runs.Open(stored)
			if l.fail(err); err == nil {
				l.set = set
			}
		}
	}
	return l.set != nil
}

// get finds a key that is only ever added once.
func (l *runLayer) get(key []byte) (value []byte) {
	if l.open() {
		var err error
		value, err = l.set.Get(key)
		l.fail(err)
	}
	if value == nil && l.pending != nil {
		return l.pending.Get(key)
	}
	return value
}

func (l *runLayer) flush() {
	if l.pending != nil && l.pending.Len() > 0 && l.tx.writable(l.name) != nil && l.open() {
		size, err := l.set.Add(l.pending)
		l.fail(err)
		l.written += size
	}
}

func (l *runLayer) finish() {
	if l.flush(); l.written > 0 && l.tx.err == nil {
		l.fail(l.set.Merge(l.written))
	}
}

// A nextFunc returns the next key and value of a cursor, or nil at its end.
type nextFunc func() (key, value []byte)

// cursor reads a bucket from the first key that is not below start.
func (b *openBucket) cursor(start []byte) nextFunc {
	next := func() (_, _ []byte) { return nil, nil }
	if b.bolt != nil {
		cursor, started := b.bolt.Cursor(), false
		next = func() (_, _ []byte) {
			if started {
				return cursor.Next()
			}
			started = true
			return cursor.Seek(start)
		}
	}
	if b.runs == nil {
		return next
	}
	if b.runs.flush(); !b.runs.open() {
		return next
	}
	cursor := b.runs.set.Cursor(start)
	return overlay(next, func() (_, _ []byte) {
		entry, more := cursor.Next()
		if !more {
			b.runs.fail(cursor.Err())
		}
		return entry.Key, entry.Value
	})
}

// overlay merges two cursors. Where both have a key, the upper one's value counts.
func overlay(upper, lower nextFunc) nextFunc {
	upperKey, upperValue := upper()
	lowerKey, lowerValue := lower()
	return func() (key, value []byte) {
		order := -1
		if lowerKey != nil {
			order = 1
			if upperKey != nil {
				order = bytes.Compare(upperKey, lowerKey)
			}
		}
		if order >= 0 {
			key, value = lowerKey, lowerValue
			lowerKey, lowerValue = lower()
		}
		if order <= 0 && upperKey != nil {
			key, value = upperKey, upperValue
			upperKey, upperValue = upper()
		}
		return key, value
	}
}
