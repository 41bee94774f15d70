package frontier

import (
	"container/heap"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
)

// maxStreak is how many visits a host may have before it waits its turn again.
const maxStreak = 8

// readyHosts holds the hosts that have work, by the time at which each may be asked.
//
// When more are due than there are workers, those that were just visited go first.
// Their connections are still open. In strict turns, a broad crawl would come back
// to each host too late for that, and cost it a new connection for every request.
type readyHosts struct {
	connected, others hostHeap
	arrivals          uint64
}

func (r *readyHosts) push(h *host, now time.Time) {
	h.heap = &r.connected
	closed := latest(h.readyAt, now).Sub(h.lastResponse) >= fetch.IdleTimeout
	twinWaits := h.twin != nil && !h.twin.queue.empty() // The two share one pace, so they take turns.
	if h.streak == 0 || h.streak >= maxStreak || closed || twinWaits {
		h.heap, h.streak = &r.others, 0
	}
	if h.arrival == 0 {
		r.arrivals++
		h.arrival = r.arrivals
	}
	heap.Push(h.heap, h)
}

func (r *readyHosts) remove(h *host) {
	if h.heap != nil {
		heap.Remove(h.heap, h.index)
		h.heap = nil
	}
}

// pop removes and returns the next host that is due, or nil.
func (r *readyHosts) pop(now time.Time) *host {
	for _, hosts := range []hostHeap{r.connected, r.others} {
		if len(hosts) > 0 && !hosts[0].readyAt.After(now) {
			h := hosts[0]
			r.remove(h)
			return h
		}
	}
	return nil
}

// firstAt returns when the first host is due, if there is any.
func (r *readyHosts) firstAt() (at time.Time, ok bool) {
	for _, hosts := range []hostHeap{r.connected, r.others} {
		if len(hosts) > 0 && (!ok || hosts[0].readyAt.Before(at)) {
			at, ok = hosts[0].readyAt, true
		}
	}
	return at, ok
}

// hostHeap implements heap.Interface, with the host that is ready first on top.
type hostHeap []*host

func (s hostHeap) Len() int { return len(s) }

func (s hostHeap) Less(i, j int) bool {
	if order := s[i].readyAt.Compare(s[j].readyAt); order != 0 {
		return order < 0
	}
	return s[i].arrival < s[j].arrival
}

func (s hostHeap) Swap(i, j int) {
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (s *hostHeap) Push(element any) {
	h := element.(*host)
	h.index = len(*s)
	*s = append(*s, h)
}

func (s *hostHeap) Pop() any {
	last := len(*s) - 1
	h := (*s)[last]
	(*s)[last] = nil
	*s = (*s)[:last]
	return h
}
