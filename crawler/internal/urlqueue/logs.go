package urlqueue

import (
	"cmp"
	"context"
	"hash/maphash"
	"iter"
	"slices"
	"sync"

	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// Logs are the logs of one database, shared by the crawls that run at once. They
// see that a URL gets one id, and one request, however many crawls find it.
type Logs struct {
	// Mutex guards the Logs, their queues, and the state of those queues' crawls.
	sync.Mutex
	db        *storage.DB
	writer    *writer.Writer
	hashSeeds [2]maphash.Seed

	queues []*Queue
	// byHost is nil while no queue is open.
	byHost     map[string]*log
	lastNumber uint32
	// unflushed says that some records may not be on disk.
	unflushed bool
}

// A log is what all crawls must agree on about one host's log.
type log struct {
	host   string
	number uint32
	// last is the log's last place, which may not be on disk yet.
	last uint32
	// shared says that more than one queue has had the log, and opened that any has.
	opened, shared bool
}

func (l *log) id(place uint32) storage.URLID { return storage.NewURLID(l.number, place) }

func byNumber(a, b *log) int { return cmp.Compare(a.number, b.number) }

// NewLogs returns the Logs of a database.
func NewLogs(db *storage.DB, w *writer.Writer) *Logs {
	return &Logs{db: db, writer: w, hashSeeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

// Open returns an empty queue, whose tasks end with ctx. It needs the lock.
func (l *Logs) Open(ctx context.Context, options Options) (*Queue, error) {
	if len(l.queues) == 0 {
		l.byHost, l.lastNumber = map[string]*log{}, 0
		for stored, err := range l.db.Logs(ctx) {
			if err != nil {
				return nil, err
			}
			l.byHost[stored.Host] = &log{host: stored.Host, number: stored.Number}
			l.lastNumber = max(l.lastNumber, stored.Number)
		}
	}
	q := &Queue{Options: options, logs: l, ctx: ctx, hosts: map[string]*Host{}}
	l.queues = append(l.queues, q)
	return q, nil
}

// Close leaves the queue's Active URLs to the other crawls. Its records must be on disk.
func (q *Queue) Close() {
	l := q.logs
	l.queues = slices.DeleteFunc(l.queues, func(other *Queue) bool { return other == q })
	if len(l.queues) == 0 {
		l.byHost = nil
	}
	for _, other := range l.queues {
		other.takeBack()
	}
}

// takeBack makes the URLs that were Elsewhere wait again. Those that still are will be found so again.
func (q *Queue) takeBack() {
	for _, h := range q.hosts {
		for key, m := range h.marks {
			if q.counts[Elsewhere] == 0 {
				break
			}
			if m.state == Elsewhere {
				q.Set(Entry{mark: m, Host: h, key: key}, Waiting)
			}
		}
	}
	q.Wake()
}

func (l *Logs) log(host string) *log {
	found := l.byHost[host]
	if found == nil {
		l.lastNumber++
		found = &log{host: host, number: l.lastNumber}
		l.byHost[host] = found
	}
	found.shared, found.opened = found.opened, true
	return found
}

// read yields a whole log, with what other crawls have yet to commit.
func (l *Logs) read(ctx context.Context, from *log) iter.Seq2[storage.URL, error] {
	if from.shared && l.unflushed {
		l.unflushed = false
		if err := l.writer.Flush(ctx); err != nil {
			return func(yield func(storage.URL, error) bool) { yield(storage.URL{}, err) }
		}
	}
	return l.db.ReadLog(ctx, from.id(1))
}

// ActiveElsewhere reports whether another crawl has a URL in the frontier.
func (q *Queue) ActiveElsewhere(e Entry) bool {
	return e.Host.shared && slices.ContainsFunc(q.logs.queues, func(other *Queue) bool {
		h := other.hosts[e.Host.host]
		return other != q && h != nil && h.ctx.Err() == nil && h.marks[e.key].state == Active
	})
}

// Share tells the other crawls of records that this one has just given to the writer.
func (q *Queue) Share(records []storage.URL) {
	q.logs.unflushed = true
	for _, other := range q.logs.queues {
		if other != q && len(records) > 0 {
			for _, u := range records {
				other.observe(u, q.Find(u.URL).state)
			}
			other.Wake()
		}
	}
}

// observe updates a URL that another crawl has recorded, and holds in the given state.
func (q *Queue) observe(u storage.URL, theirs State) {
	if h := q.hosts[filters.Host(u.URL)]; h == nil || h.marks == nil {
		if state, _ := q.Classify(u); state == Waiting {
			q.host(filters.Host(u.URL))
		}
		return
	}
	switch e := q.Find(u.URL); {
	case !e.Known:
		q.add(e.Host, u)
	case e.state == Active || e.state.IsDone():
	case theirs.IsDone():
		q.Set(e, theirs)
	case e.state == Elsewhere && theirs != Active:
		q.Set(e, Waiting)
	}
}
