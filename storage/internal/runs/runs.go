// Package runs keeps keys that arrive in random order in a bbolt bucket, and
// writes them only in sequence.
//
// In a B-tree, each such key costs a page of 4 KiB. Here, a transaction's keys
// become one sorted, compressed run. Eight runs of one level are merged into
// one of the next, a little in each transaction, so a key is written a few
// times in all and no commit is long. A reader merges the runs as it goes.
package runs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"
)

const (
	// fanIn is how many runs are merged into one.
	fanIn = 8
	// maxLevel is never reached: it takes 8¹⁶ transactions.
	maxLevel = 16
	// A merge goes on by twice the bytes that a transaction adds, and by at least minStep.
	minStep = 64 << 10
)

// ErrCorrupt is wrapped by the errors that describe damaged data.
var ErrCorrupt = errors.New("corrupt run")

// An Entry is a key and its value. A key is never empty.
type Entry struct{ Key, Value []byte }

// A Set is the runs of one bucket, within one transaction.
type Set struct {
	bucket *bolt.Bucket
	runs   []*run // oldest first
}

type run struct {
	number uint64
	level  uint8
	// inputs counts the runs just before this one that are being merged into it.
	inputs uint8
	// checkpoint is the key from which that merge goes on.
	checkpoint []byte
	// recent is the block that Get read last.
	recent block
}

// The list of runs has the key of run zero. It is a block with an entry for each
// run: its number, level and inputs, and then its checkpoint.
const (
	listKey     = "\x00\x00\x00\x00\x00\x00\x00\x00"
	listKeySize = numberSize + 2
)

// Open reads a bucket's list of runs.
func Open(bucket *bolt.Bucket) (*Set, error) {
	bucket.FillPercent = 1
	s := &Set{bucket: bucket}
	stored := bucket.Get([]byte(listKey))
	if stored == nil {
		if key, _ := bucket.Cursor().First(); key != nil {
			return nil, fmt.Errorf("%w: the list of runs is missing", ErrCorrupt)
		}
		return s, nil
	}
	list, err := unpack(nil, []byte(listKey), stored)
	for err == nil && len(list) > 0 {
		var entry Entry
		if entry, list = cutEntry(list); len(entry.Key) != listKeySize {
			return nil, fmt.Errorf("%w: the list of runs is malformed", ErrCorrupt)
		}
		s.runs = append(s.runs, &run{number: binary.BigEndian.Uint64(entry.Key), level: entry.Key[numberSize], inputs: entry.Key[numberSize+1], checkpoint: entry.Value})
	}
	return s, err
}

func (s *Set) saveList() error {
	var list []byte
	for _, r := range s.runs {
		list = appendEntry(list, Entry{blockKey(r.number, []byte{r.level, r.inputs}), r.checkpoint})
	}
	return s.bucket.Put([]byte(listKey), pack(nil, []byte(listKey), list))
}

// Get returns the value of a key that is only ever added once, or nil. It asks
// the oldest run first, since that is the largest.
func (s *Set) Get(key []byte) ([]byte, error) {
	for _, r := range s.runs {
		if !r.recent.covers(key) {
			stored, value := s.bucket.Cursor().Seek(blockKey(r.number, key))
			if !r.owns(stored) {
				continue
			}
			if err := r.recent.read(stored, value); err != nil {
				return nil, err
			}
		}
		if value := r.recent.get(key); value != nil {
			return bytes.Clone(value), nil
		}
	}
	return nil, nil
}

// Add writes a batch as a new run, and empties it.
func (s *Set) Add(batch *Batch) (size int, err error) {
	if batch.Len() == 0 {
		return 0, nil
	}
	added := &run{}
	if added.number, err = s.bucket.NextSequence(); err != nil {
		return 0, err
	}
	w := blockWriter{bucket: s.bucket, run: added.number}
	batch.writeTo(&w)
	s.runs = append(s.runs, added)
	return w.size, errors.Join(w.flush(), s.saveList())
}

// Merge takes the merge of each level one step further, in a transaction that
// added so many bytes. No Cursor may be in use.
func (s *Set) Merge(added int) error {
	for level := uint8(1); level <= maxLevel; level++ {
		at := slices.IndexFunc(s.runs, func(r *run) bool { return r.level == level && r.inputs > 0 })
		if at < 0 {
			first := slices.IndexFunc(s.runs, func(r *run) bool { return r.level == level-1 && r.inputs == 0 })
			if at = first + fanIn; first < 0 || at > len(s.runs) || !allWhole(s.runs[first:at], level-1) {
				continue
			}
			number, err := s.bucket.NextSequence()
			if err != nil {
				return err
			}
			s.runs = slices.Insert(s.runs, at, &run{number: number, level: level, inputs: fanIn})
		}
		if err := s.mergeStep(at, max(2*added, minStep)); err != nil {
			return err
		}
	}
	return s.saveList()
}

func allWhole(runs []*run, level uint8) bool {
	return !slices.ContainsFunc(runs, func(r *run) bool { return r.level != level || r.inputs > 0 })
}

// mergeStep moves about budget bytes into the run at an index, from its inputs.
func (s *Set) mergeStep(at, budget int) error {
	output := s.runs[at]
	first := at - int(output.inputs)
	inputs := s.runs[first:at]
	w := blockWriter{bucket: s.bucket, run: output.number}
	source := s.cursor(inputs, output.checkpoint, true)
	entry, more := source.Next()
	for ; more && w.size < budget; entry, more = source.Next() {
		w.add(entry)
	}
	if source.Err() != nil {
		return source.Err()
	}
	err := w.flush()
	for _, input := range inputs {
		err = errors.Join(err, s.deleteBlocks(input, entry.Key))
	}
	output.checkpoint = entry.Key
	if !more {
		output.inputs = 0
		s.runs = slices.Delete(s.runs, first, at)
	}
	return err
}

// deleteBlocks deletes a run's blocks that end before a key, or all if it is nil.
func (s *Set) deleteBlocks(r *run, before []byte) (err error) {
	var done [][]byte
	cursor := s.bucket.Cursor()
	for key, _ := cursor.Seek(blockKey(r.number, nil)); r.owns(key); key, _ = cursor.Next() {
		if before != nil && bytes.Compare(key[numberSize:], before) >= 0 {
			break
		}
		done = append(done, key)
	}
	for _, key := range done {
		err = errors.Join(err, s.bucket.Delete(key))
	}
	return err
}
