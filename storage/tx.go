package storage

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/tiptoe/tiptoe/storage/internal/runs"
)

// A Tx is a transaction, valid only inside the function given to [DB.Update].
// Its methods return no errors: it remembers the first, and Update returns it
// and writes nothing.
type Tx struct {
	db      *DB
	bolt    *bolt.Tx
	buckets map[bucket]*openBucket
	deltas  map[counter]int64
	err     error
}

// scratch is memory that each write transaction uses again. bbolt runs one at a time.
type scratch struct {
	encoded bytes.Buffer
	batches map[bucket]*runs.Batch
}

// batch returns an empty batch for a bucket's next run.
func (s *scratch) batch(b bucket) *runs.Batch {
	if s.batches == nil {
		s.batches = map[bucket]*runs.Batch{}
	}
	if s.batches[b] == nil {
		s.batches[b] = &runs.Batch{}
	}
	s.batches[b].Reset() // The last transaction may have failed.
	return s.batches[b]
}

func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

func (tx *Tx) open(b bucket) *openBucket {
	opened := tx.buckets[b]
	if opened == nil {
		opened = &openBucket{bolt: tx.bolt.Bucket([]byte(b))}
		if opened.bolt != nil {
			opened.bolt.FillPercent = b.fill()
		}
		if b.hasRuns() {
			opened.runs = &runLayer{tx: tx, name: b + runsSuffix}
		}
		tx.buckets[b] = opened
	}
	return opened
}

// bucket returns a bucket to read, with all of this transaction's writes in it.
func (tx *Tx) bucket(b bucket) *openBucket {
	opened := tx.open(b)
	if pairs := opened.unsorted; len(pairs) > 0 {
		opened.unsorted = nil
		slices.SortStableFunc(pairs, func(a, b pair) int { return bytes.Compare(a.key, b.key) })
		for _, p := range pairs {
			tx.putRaw(b, p.key, p.value)
		}
	}
	return opened
}

// writable returns a bucket to write, and creates it if need be. It returns
// nil if that fails.
func (tx *Tx) writable(b bucket) *bolt.Bucket {
	opened := tx.bucket(b)
	if opened.bolt == nil {
		created, err := tx.bolt.CreateBucket([]byte(b))
		if err != nil {
			tx.fail(err)
			return nil
		}
		created.FillPercent = b.fill()
		opened.bolt = created
	}
	return opened.bolt
}

type pair struct{ key, value []byte }

// putInOrder holds a key back until its bucket is next used. bbolt splits a
// node only at commit, so many keys in random order take quadratic time.
func (tx *Tx) putInOrder(b bucket, key, value []byte) {
	opened := tx.open(b)
	opened.unsorted = append(opened.unsorted, pair{key, value})
}

// finish writes what has been held back.
func (tx *Tx) finish() {
	tx.saveCounters()
	for b := range tx.buckets {
		if layer := tx.bucket(b).runs; layer != nil {
			layer.finish()
		}
	}
}

func (tx *Tx) putRaw(b bucket, key, value []byte) {
	if target := tx.writable(b); target != nil {
		tx.fail(target.Put(key, value))
	}
}

func (tx *Tx) delete(b bucket, key []byte) {
	if target := tx.bucket(b).bolt; target != nil {
		tx.fail(target.Delete(key))
	}
}

func (tx *Tx) nextNumber(b bucket) uint64 {
	target := tx.writable(b)
	if target == nil {
		return 0
	}
	n, err := target.NextSequence()
	tx.fail(err)
	return n
}

// within yields the keys that start with prefix, and their values. The bucket
// must not change meanwhile.
func (tx *Tx) within(b bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return tx.from(b, prefix, prefix)
}

// from is like within, but starts at the first key not below start.
func (tx *Tx) from(b bucket, prefix, start []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		next := tx.bucket(b).cursor(start)
		key, value := next()
		for key != nil && tx.err == nil && bytes.HasPrefix(key, prefix) && yield(key, value) {
			key, value = next()
		}
	}
}

// deleteWithin deletes the keys that start with prefix.
func (tx *Tx) deleteWithin(b bucket, prefix []byte) {
	var keys [][]byte
	for key := range tx.within(b, prefix) {
		keys = append(keys, bytes.Clone(key))
	}
	for _, key := range keys {
		tx.delete(b, key)
	}
}

func put[T any](tx *Tx, b bucket, key []byte, record *T) {
	value, err := encode(tx.db.codec, &tx.db.scratch.encoded, record)
	tx.fail(err)
	tx.putRaw(b, key, bytes.Clone(value))
}

func get[T any](tx *Tx, b bucket, key []byte) (record T, ok bool) {
	value := tx.bucket(b).Get(key)
	if value == nil {
		return record, false
	}
	return unpack[T](tx, b, key, value), tx.err == nil
}

func unpack[T any](tx *Tx, b bucket, key, value []byte) T {
	record, err := decode[T](tx.db.codec, value)
	if err != nil {
		tx.fail(fmt.Errorf("%w: record %x of bucket %s: %w", ErrDamaged, key, b.name(), err))
	}
	return record
}
