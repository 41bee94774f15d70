package urlqueue

import (
	"iter"
	"slices"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// Refuse is Set for a URL that the link gate stopped. A mark has room for 15
// reasons, and the gate has fewer.
func (q *Queue) Refuse(e Entry, state State, reason filters.Reason) {
	if !slices.Contains(q.reasons, reason) {
		q.reasons = append(q.reasons, reason)
	}
	e.bits = uint8(slices.Index(q.reasons, reason)+1)<<stateBits | uint8(e.State())
	q.Set(e, state)
}

// Refusals yields the URLs that this crawl has refused and not admitted since,
// in order. Once the queue is closed, it needs no lock.
func (q *Queue) Refusals() iter.Seq2[storage.URLID, filters.Reason] {
	return func(yield func(storage.URLID, filters.Reason) bool) {
		for _, h := range q.hosts {
			for at := 0; h != nil && at < len(h.marks); at++ {
				number := h.marks[at].bits >> stateBits
				if number != 0 && !yield(h.id(uint32(at)+1), q.reasons[number-1]) {
					return
				}
			}
		}
	}
}
