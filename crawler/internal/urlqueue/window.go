package urlqueue

import (
	"context"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// maxActive bounds a crawl's tasks in the frontier, over all hosts.
	maxActive = 200_000
	// A healthy host's window is its share of sharedWindows, within these bounds.
	sharedWindows = 50_000
	minWindow     = 4
	maxWindow     = 1024
	// A failing host's window widens, so that a probe can come from far away in
	// its queue, and a broken section cannot fill it.
	widestWindow = 32_768
)

// A window is the part of a host's log that is in the frontier. It is kept small,
// since a broad crawl has one for each host that it has met.
type window struct {
	active int
	// failures counts the URLs that have failed, less those answered since.
	failures int
	*budget
	needsRefill bool
	// held says that the host must wait longer than the crawl will.
	held bool
}

// A budget counts a host's pages in this run. Its ctx ends when they reach the
// limit. With no limit, the hosts share one.
type budget struct {
	pages    int
	ctx      context.Context
	withdraw context.CancelFunc
}

// Context returns the context of the host's tasks.
func (h *Host) Context() context.Context { return h.ctx }

// IsOpen reports whether the host may be given tasks.
func (h *Host) IsOpen() bool { return !h.held && h.ctx.Err() == nil }

// IsNext reports whether a new URL may go straight to the frontier: none is ahead of it, and the window has room.
func (q *Queue) IsNext(e Entry) bool {
	room, _ := q.room(e.Host)
	return room > 0 && !e.Host.hasBacklog()
}

// room returns how many more of a host's URLs may go to the frontier, and the window's size.
func (q *Queue) room(h *Host) (room, size int) {
	if !h.IsOpen() {
		return 0, 0
	}
	size = min(max(sharedWindows/(q.busyHosts+1), minWindow), maxWindow)
	// Failing hosts widen only into half of maxActive, or they would leave no room for the healthy.
	spare := max(maxActive/2-(q.counts[Active]-h.active), 0) / 2
	size = max(size, min(size<<min(2*h.failures, 5), widestWindow, spare))
	return min(size-h.active, maxActive-q.counts[Active]), size
}

func (q *Queue) addActive(h *Host, n int) {
	if h.active == 0 {
		q.busyHosts++
	}
	h.active += n
	if h.active == 0 {
		q.busyHosts--
	}
}

// NoteFailure widens a host's window, and NoteAnswer narrows it again.
func (q *Queue) NoteFailure(h *Host) {
	h.failures++
	q.requestRefill(h)
}

// NoteAnswer undoes one NoteFailure.
func (q *Queue) NoteAnswer(h *Host) { h.failures = max(h.failures-1, 0) }

// NotePage counts a stored page. At MaxPerHost, it withdraws the host's tasks.
func (q *Queue) NotePage(h *Host) {
	h.pages++
	if h.pages != q.MaxPerHost {
		return
	}
	q.counts[Active] -= h.active
	q.counts[Waiting] += h.active
	q.addActive(h, -h.active)
	h.withdraw()
	for _, other := range q.logs.queues {
		other.requeueElsewhere()
	}
}

// requestRefill notes a host that has a backlog, if its window is half empty.
func (q *Queue) requestRefill(h *Host) {
	if h.needsRefill || !h.hasBacklog() {
		return
	}
	if _, size := q.room(h); size > 0 && h.active <= size/2 {
		h.needsRefill, q.refills = true, append(q.refills, h)
		q.Wake()
	}
}

// TakeRefills returns as many of the hosts that need a refill as there is room for.
func (q *Queue) TakeRefills() []*Host {
	n := max(min(len(q.refills), (maxActive-q.counts[Active])/maxWindow), 0)
	taken := q.refills[:n:n]
	q.refills = q.refills[n:]
	return taken
}

// ReadBacklog reads the next records of a host's log, for [Queue.Refill]. It takes the lock itself.
func (q *Queue) ReadBacklog(h *Host) (records []storage.URL, err error) {
	q.logs.Lock()
	room, _ := q.room(h)
	from, idle := h.cursor, h.active == 0 && h.hasBacklog()
	q.logs.Unlock()

	for u, err := range q.logs.db.LogIndex().RecordsFrom(q.ctx, h.id(from)) {
		if err != nil {
			return nil, err
		}
		if len(records) >= room {
			break
		}
		records = append(records, u)
	}
	if len(records) == 0 && room > 0 && idle {
		err = q.logs.writer.Flush(q.ctx) // The rest of the log is on its way to the disk.
	}
	return records, err
}

// Refill calls start with each of the records that is Waiting, which must give it another state.
func (q *Queue) Refill(h *Host, records []storage.URL, start func(Entry, storage.URL)) {
	for _, u := range records {
		if u.ID.Place() < h.cursor {
			continue
		}
		if u.ID.Place() > h.cursor || !h.hasBacklog() || !h.IsOpen() {
			break // A URL was put back meanwhile.
		}
		start(h.entry(h.cursor), u)
	}
	h.needsRefill = false
	if len(records) > 0 || h.active == 0 {
		q.requestRefill(h)
	}
}

// Hold gives a host no more tasks until a time is near.
func (q *Queue) Hold(h *Host, until time.Time) {
	if !h.held {
		q.Wake()
	}
	h.held, q.held[h] = true, until
}

// IsHeld reports whether a URL's host is held.
func (q *Queue) IsHeld(url string) bool {
	h := q.hostAt(q.logs.byHost[storage.HashAddress(filters.Host(url))])
	return h != nil && h.held
}

// HoldsAny reports whether any host is held.
func (q *Queue) HoldsAny() bool { return len(q.held) > 0 }

// Release opens the hosts that are held until no later than a time, and returns
// how much later the next one is.
func (q *Queue) Release(by time.Time) time.Duration {
	next := time.Hour
	for h, until := range q.held {
		if wait := until.Sub(by); wait > 0 {
			next = min(next, wait)
			continue
		}
		delete(q.held, h)
		h.held = false
		q.requestRefill(h)
	}
	return next
}
