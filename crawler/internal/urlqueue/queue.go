// Package urlqueue keeps a crawl's queue: which URLs are known, which are
// waiting, and how many of each host's may be in the frontier.
//
// The queue is the database. Each host's URLs are in a log, in the order in
// which they were found, and only a window of each log is in the frontier.
package urlqueue

import (
	"context"
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A State says what a crawl has still to do with a URL.
type State uint8

// These are the states of a URL in one crawl.
const (
	// Waiting is on disk, to be fetched in this run.
	Waiting State = iota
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
func (s State) IsQueued() bool { return s < Done }

// IsDone reports whether the URL needs no request, whatever links to it are found.
func (s State) IsDone() bool { return s >= Done && s < Refused }

// A mark is all that a crawl keeps in memory of a URL.
type mark struct {
	place uint32
	// Depth is the least depth at which the URL was found.
	Depth uint16
	// ScopeVersion is that of the scope which last checked it.
	ScopeVersion uint8
	state        State
}

// Depth returns a depth as an [Entry] holds it.
func Depth(depth int) uint16 { return uint16(min(depth, math.MaxUint16)) }

// An Entry is a copy of what the queue knows of one URL. [Queue.Set] stores it.
type Entry struct {
	mark
	// Known is false if the URL is in no log. Its ID is then the next free one.
	Known bool
	Host  *Host
	key   urlKey
}

// ID returns the id of the URL's record.
func (e Entry) ID() storage.URLID { return e.Host.id(e.place) }

// State returns the URL's state.
func (e Entry) State() State { return e.state }

// A urlKey is 96 bits of a URL's hash. Among a billion URLs of one host, the
// odds that two share one are under one in a hundred billion.
type urlKey [3]uint32

// A Host is one crawl's view of one host's log.
type Host struct {
	*log
	window
	// marks holds every URL in the log. It is nil until the log is loaded.
	marks map[urlKey]mark
	// No URL before cursor is Waiting.
	cursor uint32
}

func (h *Host) hasBacklog() bool { return h.cursor <= h.last }

// Options adapt a Queue to its crawl.
type Options struct {
	// Classify returns the state of a URL that another run recorded, and the scope's version.
	Classify func(storage.URL) (State, uint8)
	// Wake is called when there may be windows to refill. It must not wait.
	Wake func()
	// MaxPerHost ends the work on a host once it has given so many pages. Zero is no limit.
	MaxPerHost int
}

// A Queue is the queue of one crawl. Its methods need the lock of its [Logs], unless they say otherwise.
type Queue struct {
	Options
	logs  *Logs
	ctx   context.Context
	hosts map[string]*Host
	// counts holds how many URLs are in each of the queued states.
	counts [Done]int
	// busyHosts counts the hosts that have Active URLs.
	busyHosts int
	// refills holds the hosts whose windows are half empty, and held those that are paused for long.
	refills, held []*Host
	err           error
}

// Load reads the logs of earlier runs. Those with nothing to do are dropped from memory again.
func (q *Queue) Load() {
	for _, l := range slices.SortedFunc(maps.Values(q.logs.byHost), byNumber) {
		if q.ctx.Err() != nil {
			return
		}
		if h := q.host(l.host); !h.hasBacklog() {
			h.marks = nil
		}
	}
}

// Err returns the first error in reading a log. The queue is of no use after it.
func (q *Queue) Err() error { return q.err }

// Len returns the number of URLs that are yet to be fetched.
func (q *Queue) Len() int { return q.counts[Waiting] + q.InFlight() }

// InFlight returns how many of them are in the frontier.
func (q *Queue) InFlight() int { return q.counts[Active] + q.counts[Elsewhere] }

// Find returns a URL's entry.
func (q *Queue) Find(url string) Entry {
	e := Entry{Host: q.host(filters.Host(url)), key: q.logs.key(url)}
	if e.mark, e.Known = e.Host.marks[e.key]; !e.Known {
		e.place, e.state = e.Host.last+1, Refused
	}
	return e
}

// Set stores an entry, fresh from Find, with a state. The caller writes a new URL's record before it releases the lock.
func (q *Queue) Set(e Entry, state State) {
	h := e.Host
	if e.place > h.last {
		h.last = e.place
	}
	if h.cursor == e.place && state != Waiting {
		h.cursor++
	}
	q.count(h, e.state, -1)
	q.count(h, state, 1)
	e.state = state
	h.marks[e.key] = e.mark
	if state == Waiting {
		h.cursor = min(h.cursor, e.place)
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

// host returns a host with its log loaded.
func (q *Queue) host(name string) *Host {
	h := q.hosts[name]
	if h == nil {
		h = &Host{log: q.logs.log(name), window: window{ctx: q.ctx}}
		if q.MaxPerHost > 0 {
			h.ctx, h.withdraw = context.WithCancel(q.ctx)
		}
		q.hosts[name] = h
	}
	if h.marks == nil {
		q.load(h)
	}
	return h
}

// load reads a log, and decides which of its URLs this run is to fetch.
func (q *Queue) load(h *Host) {
	h.marks, h.cursor = map[urlKey]mark{}, 1
	for u, err := range q.logs.read(context.WithoutCancel(q.ctx), h.log) {
		if err != nil {
			q.err = err
			return
		}
		q.add(h, u)
	}
}

// add marks a URL that another run recorded.
func (q *Queue) add(h *Host, u storage.URL) {
	e := Entry{mark: mark{place: u.ID.Place(), Depth: Depth(u.Depth), state: Refused}, Host: h, key: q.logs.key(u.URL)}
	state, version := q.Classify(u)
	e.ScopeVersion = version
	q.Set(e, state)
}

func (l *Logs) key(url string) urlKey {
	wide := maphash.String(l.hashSeeds[0], url)
	return urlKey{uint32(wide), uint32(wide >> 32), uint32(maphash.String(l.hashSeeds[1], url))}
}
