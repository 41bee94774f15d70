package urlqueue

import (
	"context"
	"slices"
	"sync"
	"time"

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
	// byHost and seen are nil while no queue is open. A host's key is the hash of
	// its name, which is smaller and faster to find among millions.
	byHost     map[storage.AddressHash]*log
	seen       *seenSet
	lastNumber uint32
	// latest is the log that was asked for last, which is most often the next one too.
	latest     *log
	latestHost string
}

// A log is what all crawls must agree on about one host's log.
type log struct {
	number uint32
	// last is the log's last place, which may not be on disk yet. It is right once the log is indexed.
	last uint32
	// indexed says that the seen set covers the log.
	indexed bool
	// lookups counts the addresses that were looked up on disk before that.
	lookups uint8
}

func (l *log) id(place uint32) storage.URLID { return storage.NewURLID(l.number, place) }

// NewLogs returns the Logs of a database.
func NewLogs(db *storage.DB, w *writer.Writer) *Logs {
	return &Logs{db: db, writer: w}
}

// Open returns an empty queue, whose tasks end with ctx. It needs the lock.
func (l *Logs) Open(ctx context.Context, options Options) (*Queue, error) {
	if len(l.queues) == 0 {
		l.byHost, l.seen, l.lastNumber = map[storage.AddressHash]*log{}, newSeenSet(l.db.LogIndex(), recentURLs), 0
		for stored, err := range l.db.Logs(ctx) {
			if err != nil {
				return nil, err
			}
			l.byHost[storage.HashAddress(stored.Host)] = &log{number: stored.Number}
			l.lastNumber = max(l.lastNumber, stored.Number)
		}
	} else if err := l.writer.Flush(ctx); err != nil {
		return nil, err // Load reads what the other crawls have recorded so far.
	}
	q := &Queue{Options: options, logs: l, ctx: ctx, held: map[*Host]time.Time{}, unlimited: budget{ctx: ctx}}
	l.queues = append(l.queues, q)
	return q, nil
}

// Close leaves the queue's Active URLs to the other crawls. Its records must be on disk.
func (q *Queue) Close() {
	l := q.logs
	l.queues = slices.DeleteFunc(l.queues, func(other *Queue) bool { return other == q })
	if len(l.queues) == 0 {
		l.byHost, l.seen, l.latest = nil, nil, nil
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
			if e := h.entry(uint32(at) + 1); e.State() == Elsewhere {
				q.Set(e, Waiting)
			}
		}
	}
	q.Wake()
}

func (l *Logs) log(host string) *log {
	if l.latest != nil && host == l.latestHost {
		return l.latest
	}
	hash := storage.HashAddress(host)
	l.latest, l.latestHost = l.byHost[hash], host
	if l.latest == nil {
		l.lastNumber++
		l.latest = &log{number: l.lastNumber, indexed: true}
		l.byHost[hash] = l.latest
	}
	return l.latest
}

// ActiveElsewhere reports whether another crawl has a URL in the frontier.
func (q *Queue) ActiveElsewhere(e Entry) bool {
	return slices.ContainsFunc(q.logs.queues, func(other *Queue) bool {
		h := other.hostAt(e.Host.log)
		return other != q && !other.stalled && h != nil && h.ctx.Err() == nil && h.entry(e.place).State() == Active
	})
}

// Share tells the other crawls of records that this one has just given to the
// writer. It ends a step: every new URL's record must have been given.
func (q *Queue) Share(records []storage.URL) {
	for _, other := range q.logs.queues {
		if other != q && len(records) > 0 {
			for _, u := range records {
				other.observe(u, q.hostOf(u).entry(u.ID.Place()).State())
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
	case e.State() == unread:
		q.classify(h, u)
	case e.State() == Active || e.State().IsDone():
	case theirs.IsDone() && u.State != storage.StateSkipped && u.State != storage.StateQueued:
		// Otherwise it made no request, under rules that may not be this crawl's.
		q.Set(e, theirs)
	case e.State() == Elsewhere && theirs != Active:
		q.Set(e, Waiting)
	}
}
