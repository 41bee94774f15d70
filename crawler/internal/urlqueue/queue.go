// Package urlqueue keeps a crawl's queue: which URLs are known, which are
// waiting, and how many of each host's may be in the frontier.
//
// The queue is the database. Each host's URLs are in a log, in the order in
// which they were found, and only a window of each log is in the frontier.
package urlqueue

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A State says what a crawl has still to do with a URL.
type State uint8

// These are the states of a URL in one crawl.
const (
	// unread is a stored page of an earlier run, to which no link has led yet. Find never returns it.
	unread State = iota
	// Waiting is on disk, to be fetched in this run.
	Waiting
	// Active is in the frontier.
	Active
	// Elsewhere is in the frontier for another crawl, which this one waits for.
	Elsewhere
	// Done needs nothing more in this run.
	Done
	// OutOfScope is Done because it was out of scope when the run began.
	OutOfScope
	// WrongType is Done, unless it turns out to be a feed or a sitemap, whose content type does not count.
	WrongType
	// Refused was stopped by the link gate, and another link may do better.
	Refused
	// NoFollow is Refused, and every link to it so far says nofollow.
	NoFollow
)

// IsQueued reports whether the URL is yet to be fetched.
func (s State) IsQueued() bool { return s >= Waiting && s < Done }

// IsDone reports whether the URL needs no request, whatever links to it are found.
func (s State) IsDone() bool { return s >= Done && s < Refused }

// A mark is the four bytes that a crawl keeps in memory of every URL.
type mark struct {
	// Depth is the least depth at which the URL was found.
	Depth uint16
	// ScopeVersion is that of the scope which last checked it.
	ScopeVersion uint8
	// bits holds the State, and above it the number of the reason why this crawl refused the URL.
	bits uint8
}

const stateBits = 4

// State returns the URL's state.
func (m mark) State() State { return State(m.bits & (1<<stateBits - 1)) }

// Depth returns a depth as an [Entry] holds it.
func Depth(depth int) uint16 { return uint16(min(depth, math.MaxUint16)) }

// An Entry is a copy of what the queue knows of one URL. [Queue.Set] stores it.
type Entry struct {
	mark
	// Known is false if the URL is in no log. Its ID is then the next free one.
	Known bool
	Host  *Host
	place uint32
	// hash is set if the URL is not Known.
	hash storage.AddressHash
}

// ID returns the id of the URL's record.
func (e Entry) ID() storage.URLID { return e.Host.id(e.place) }

// A Host is one crawl's view of one host's log.
type Host struct {
	*log
	window
	// marks holds the log's URLs by place, from place 1 on. Those beyond its end are unread.
	marks []mark
	// cursor is the place of the first URL that is Waiting, or beyond the end of marks.
	cursor uint32
}

func (h *Host) hasBacklog() bool { return int(h.cursor) <= len(h.marks) }

func (h *Host) entry(place uint32) Entry {
	e := Entry{Known: true, Host: h, place: place}
	if int(place) <= len(h.marks) {
		e.mark = h.marks[place-1]
	}
	return e
}

// Options adapt a Queue to its crawl.
type Options struct {
	// Classify returns the state of a URL that another run recorded, and the scope's version.
	Classify func(storage.URL) (State, uint8)
	// Refresh says that Classify may want stored pages fetched again.
	Refresh bool
	// Wake is called when there may be windows to refill. It must not wait.
	Wake func()
	// MaxPerHost ends the work on a host once it has given so many pages. Zero is no limit.
	MaxPerHost int
}

// A Queue is the queue of one crawl. Its methods need the lock of its [Logs], unless they say otherwise.
type Queue struct {
	Options
	logs *Logs
	ctx  context.Context
	// hosts holds, by the number of its log, each host that the crawl has looked at.
	hosts []*Host
	// counts holds how many URLs are in each of the queued states.
	counts [Done]int
	// busyHosts counts the hosts that have Active URLs.
	busyHosts int
	// refills holds the hosts whose windows are half empty.
	refills []*Host
	// held holds the hosts that are paused for long, and until when.
	held      map[*Host]time.Time
	unlimited budget
	// reasons holds the reasons for which it has refused URLs. The first is number 1.
	reasons []filters.Reason
	stalled bool
	err     error
}

// Load classifies the URLs of earlier runs. Stored pages can wait until a link
// leads to them, unless this is a refresh.
func (q *Queue) Load() {
	var h *Host
	for u, err := range q.logs.db.LogIndex().All(q.ctx, q.Refresh) {
		if q.ctx.Err() != nil || q.fail(err) {
			return
		}
		if h == nil || h.number != u.ID.Log() {
			h = q.hostOf(u)
		}
		q.classify(h, u)
	}
}

// fail keeps the first error, and reports whether err is one.
func (q *Queue) fail(err error) bool {
	q.err = cmp.Or(q.err, err)
	return err != nil
}

// Err returns the first error in reading a log. The queue is of no use after it.
func (q *Queue) Err() error { return q.err }

// Len returns the number of URLs that are yet to be fetched.
func (q *Queue) Len() int { return q.counts[Waiting] + q.InFlight() }

// InFlight returns how many of them are in the frontier.
func (q *Queue) InFlight() int { return q.counts[Active] + q.counts[Elsewhere] }

// Find returns a URL's entry.
func (q *Queue) Find(url string) Entry {
	h, hash := q.host(filters.Host(url)), storage.HashAddress(url)
	place, err := q.logs.seen.find(h.log, hash)
	if q.fail(err) || place == 0 {
		return Entry{mark: mark{bits: uint8(Refused)}, Host: h, place: h.last + 1, hash: hash}
	}
	if h.entry(place).State() == unread {
		records, err := q.logs.db.LogIndex().Records(h.id(place))
		if q.fail(err) {
			return Entry{mark: mark{bits: uint8(Done)}, Known: true, Host: h, place: place}
		}
		q.classify(h, records[0])
	}
	return h.entry(place)
}

// Recall returns the entry of a URL whose id is known. Find then has no need of the disk for it.
func (q *Queue) Recall(u storage.URL) Entry {
	q.logs.seen.add(storage.HashAddress(u.URL), u.ID.Place())
	return q.Find(u.URL)
}

// Set stores an entry, fresh from Find, with a state. The caller writes a new URL's record before it releases the lock.
func (q *Queue) Set(e Entry, state State) {
	h := e.Host
	if !e.Known {
		h.last = e.place
		q.logs.seen.add(e.hash, e.place)
	}
	if missing := int(e.place) - len(h.marks); missing > 0 {
		h.marks = append(h.marks, make([]mark, missing)...)
	}
	q.count(h, e.State(), -1)
	q.count(h, state, 1)
	e.bits = e.bits>>stateBits<<stateBits | uint8(state)
	if state.IsQueued() {
		e.bits = uint8(state) // It is refused no longer.
	}
	h.marks[e.place-1] = e.mark
	if state == Waiting {
		h.cursor = min(h.cursor, e.place)
	}
	for h.hasBacklog() && h.marks[h.cursor-1].State() != Waiting {
		h.cursor++
	}
	q.requestRefill(h)
}

func (q *Queue) count(h *Host, state State, n int) {
	if state == Active && h.ctx.Err() != nil {
		state = Waiting // Its task was withdrawn.
	}
	if state.IsQueued() {
		q.counts[state] += n
	}
	if state == Active {
		q.addActive(h, n)
	}
}

// hostAt returns a log's host, or nil if the crawl has not looked at it.
func (q *Queue) hostAt(in *log) *Host {
	if in == nil || int(in.number) >= len(q.hosts) {
		return nil
	}
	return q.hosts[in.number]
}

func (q *Queue) hostOf(u storage.URL) *Host { return q.host(filters.Host(u.URL)) }

func (q *Queue) host(name string) *Host {
	in := q.logs.log(name)
	h := q.hostAt(in)
	if h == nil {
		h = &Host{log: in, window: window{budget: &q.unlimited}, cursor: 1}
		if q.MaxPerHost > 0 {
			h.budget = &budget{}
			h.ctx, h.withdraw = context.WithCancel(q.ctx)
		}
		q.hosts = append(q.hosts, make([]*Host, max(int(in.number)+1-len(q.hosts), 0))...)
		q.hosts[in.number] = h
	}
	return h
}

// classify marks a URL that another run recorded.
func (q *Queue) classify(h *Host, u storage.URL) {
	e := h.entry(u.ID.Place())
	state, version := q.Classify(u)
	e.Depth, e.ScopeVersion = Depth(u.Depth), version
	q.Set(e, state)
}
