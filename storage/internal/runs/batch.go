package runs

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// A Batch collects the entries of a run. It holds them with no pointer for each,
// so that a large one costs the garbage collector nothing. Its zero value is empty.
type Batch struct {
	entries []byte
	order   []position
	// byKey holds the offsets of the first indexed entries.
	byKey   map[string]int
	indexed int
}

// A position stands for an entry while sorting. Most keys differ within the 16 bytes that it holds.
type position struct {
	high, low uint64
	offset    int
}

// Add copies an entry into the batch. It hides any earlier one with its key.
func (b *Batch) Add(key, value []byte) {
	var head [16]byte
	copy(head[:], key)
	b.order = append(b.order, position{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint64(head[8:]), len(b.entries)})
	b.entries = appendEntry(b.entries, Entry{key, value})
}

// Len returns the number of entries.
func (b *Batch) Len() int { return len(b.order) }

// Get returns a copy of a key's value, or nil.
func (b *Batch) Get(key []byte) []byte {
	if b.byKey == nil {
		b.byKey = make(map[string]int, len(b.order))
	}
	for ; b.indexed < len(b.order); b.indexed++ {
		offset := b.order[b.indexed].offset
		b.byKey[string(b.at(offset).Key)] = offset
	}
	if offset, ok := b.byKey[string(key)]; ok {
		return bytes.Clone(b.at(offset).Value)
	}
	return nil
}

// Reset empties the batch. It keeps its memory for the next, unless that is large.
func (b *Batch) Reset() {
	const maxKept = 16 << 20
	if cap(b.entries) > maxKept {
		b.entries, b.order = nil, nil
	}
	*b = Batch{entries: b.entries[:0], order: b.order[:0]}
}

func (b *Batch) at(offset int) Entry {
	e, _ := cutEntry(b.entries[offset:])
	return e
}

// writeTo gives w the last entry of each key, in order, and empties the batch.
func (b *Batch) writeTo(w *blockWriter) {
	byKey := func(x, y position) int {
		if x.high != y.high {
			return cmp.Compare(x.high, y.high)
		}
		if x.low != y.low {
			return cmp.Compare(x.low, y.low)
		}
		return bytes.Compare(b.at(x.offset).Key, b.at(y.offset).Key)
	}
	slices.SortFunc(b.order, func(x, y position) int { return cmp.Or(byKey(x, y), x.offset-y.offset) })
	for i, p := range b.order {
		if i+1 == len(b.order) || byKey(p, b.order[i+1]) != 0 {
			w.add(b.at(p.offset))
		}
	}
	b.Reset()
}
