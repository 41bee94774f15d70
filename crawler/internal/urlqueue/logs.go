package urlqueue

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/storage"
)

// Logs are the logs of one database, shared by the crawls that run at once. They
// see that a URL gets one id, and one request, however many crawls find it.
type Logs struct {
	// Mutex guards the Logs, their queues, and the state of those queues' crawls.
	sync.Mutex
	db     *storage.DB
	writer *writer.Writer

	queues []*Queue
	// byHost and seen are nil while no queue is open.
	byHost     map[string]*log
	seen       *seenSet
	lastNumber uint32
}

// A log is what all crawls must agree on about one host's log.
type log struct {
	number uint32
	// last is the log's last place, which may not be on disk yet. It is right once the log is indexed.
	last uint32
	// indexed says that the seen set covers the log.
	indexed bool
}

func (l *log) id(place uint32) storage.URLID { return storage.NewURLID(l.number, place) }

// NewLogs returns the Logs of a database.
func NewLogs(db *storage.DB, w *writer.Writer) *Logs {
	return &Logs{db: db, writer: w}
}

// Open returns an empty queue, whose tasks end with ctx. It needs the lock.
func (l *Logs) Open(ctx context.Context, options Options) (*Queue, error) {
	if len(l.queues) == 0 {
		l.byHost, l.seen, l.lastNumber = map[string]*log{}, newSeenSet(l.db.LogIndex(), recentURLs), 0
		for stored, err := range l.db.Logs(ctx) {
			if err != nil {
				return nil, err
			}
			l.byHost[stored.Host] = &log{number: stored.Number}
			l.lastNumber = max(l.lastNumber, stored.Number)
		}
	} else if err := l.writer.Flush(ctx); err != nil {
		return nil, err // Load reads what the other crawls have recorded so far.
	}
	q := &Queue{Options: options, logs: l, ctx: ctx}
	l.queues = append(l.queues, q)
	return q, nil
}

// Close leaves the queue's Active URLs to the other crawls. Its records must be on disk.
func (q *Queue) Close() {
	l := q.logs
	l.queues = slices.DeleteFunc(l.queues, func(other *Queue) bool { return other == q })
	if len(l.queues) == 0 {
		l.byHost, l.seen = nil, nil
	}
	for _, other := range l.queues {
		other.requeueElsewhere()
	}
}

// SetStalled says whether the crawl is making no requests, since its output is not
// being read. The other crawls then do not wait for the URLs that it has in the frontier.
func (q *Queue) SetStalled(stalled bool) {
	if stalled && !q.stalled {
		for _, other := range q.logs.queues {
			other.requeueElsewhere()
		}
	}
	q.stalled = stalled
}

// requeueElsewhere makes the URLs that were Elsewhere wait again. Those that still are will be found so again.
func (q *Queue) requeueElsewhere() {
	for _, h := range q.hosts {
		for at := 0; h != nil && at < len(h.marks) && q.counts[Elsewhere] > 0; at++ {
			if e := h.entry(uint32(at) + 1); e.state == Elsewhere {
				q.Set(e, Waiting)
			}
		}
	}
	q.Wake()
}

func (l *Logs) log(host string) *log {
	found := l.byHost[host]
	if found == nil {
		l.lastNumber++
		host = strings.Clone(host) // Or it would keep a whole URL in memory.
		found = &log{number: l.lastNumber, indexed: true}
		l.byHost[host] = found
	}
	return found
}

// ActiveElsewhere reports whether another crawl has a URL in the frontier.
func (q *Queue) ActiveElsewhere(e Entry) bool {
	return slices.ContainsFunc(q.logs.queues, func(other *Queue) bool {
		h := other.hostAt(e.Host.log)
		return other != q && !other.stalled && h != nil && h.ctx.Err() == nil && h.entry(e.place).state == Active
	})
}

// Share tells the other crawls of records that this one has just given to the
// writer. It ends a step: every new URL's record must have been given.
func (q *Queue) Share(records []storage.URL) {
	for _, other := range q.logs.queues {
		if other != q && len(records) > 0 {
			for _, u := range records {
				other.observe(u, q.hostOf(u).entry(u.ID.Place()).state)
			}
			other.Wake()
		}
	}
	if q.logs.seen.isFull() && !q.fail(q.logs.writer.Flush(context.WithoutCancel(q.ctx))) {
		q.logs.seen.forgetOlder()
	}
}

// observe updates a URL that another crawl has recorded, and holds in the given state.
func (q *Queue) observe(u storage.URL, theirs State) {
	h := q.hostOf(u)
	switch e := h.entry(u.ID.Place()); {
	case e.state == unread:
		q.classify(h, u)
	case e.state == Active || e.state.IsDone():
	case theirs.IsDone() && u.State != storage.StateSkipped && u.State != storage.StateQueued:
		// Otherwise it made no request, under rules that may not be this crawl's.
		q.Set(e, theirs)
	case e.state == Elsewhere && theirs != Active:
		q.Set(e, Waiting)
	}
}
