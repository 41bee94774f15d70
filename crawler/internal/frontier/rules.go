package frontier

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
)

// Rules are the settings of one run's requests. They must not change once a task has them.
type Rules struct {
	Settings fetch.Settings
	// Header is sent only to the Named hosts, and only those may be private, unless AllowPrivate is set.
	Header       http.Header
	Named        *NamedHosts
	AllowPrivate bool

	Delay, RetryWait, Pause, MaxWait time.Duration
	Attempts                         int
	// Limit, if set, bounds the visits that are under way at once.
	Limit *Limit
	// Logger, if set, is told of each request and each pause.
	Logger *slog.Logger
}

// NamedHosts holds the hosts that the user named. Its zero value is empty, and
// it is safe for concurrent use.
type NamedHosts struct {
	mu sync.RWMutex
	// hosts says of each host whether it was named only as https.
	hosts   map[string]bool
	origins map[string]bool
}

// Add notes that the user named a URL.
func (n *NamedHosts) Add(url string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts == nil {
		n.hosts, n.origins = map[string]bool{}, map[string]bool{}
	}
	onlySecure, known := n.hosts[filters.Host(url)]
	n.hosts[filters.Host(url)] = isSecure(url) && (onlySecure || !known)
	n.origins[filters.Origin(url)] = true
}

// trust reports whether a task may reach a private address, and whether it gets the user's headers.
func (t *Task) trust() (allowPrivate, sendHeader bool) {
	n := t.Rules.Named
	n.mu.RLock()
	defer n.mu.RUnlock()
	onlySecure, named := n.hosts[filters.Host(t.URL)]
	named = named && (!t.Untrusted || n.origins[filters.Origin(t.URL)])
	leftHost := t.Via != nil && t.Via.LeftHost()
	return named || t.Rules.AllowPrivate, named && !leftHost && (isSecure(t.URL) || !onlySecure)
}

func isSecure(url string) bool { return strings.HasPrefix(url, "https:") }

// A Limit bounds the visits of one run that are under way at once. It holds up no other run.
type Limit struct {
	frontier *Frontier
	most     atomic.Int64
	// The frontier's lock guards the rest. waiting holds the hosts whose only due jobs are this run's.
	visits  int
	waiting []*host
}

// NewLimit returns a Limit of so many visits.
func (f *Frontier) NewLimit(visits int) *Limit {
	l := &Limit{frontier: f}
	l.Set(visits)
	return l
}

// Set changes the limit. Visits that are under way go on. It takes no lock, so it may be called anywhere.
func (l *Limit) Set(visits int) {
	l.most.Store(int64(visits))
	l.frontier.signal()
}

// Lift ends the limit, so that the frontier can drop what is left of its run's tasks.
func (l *Limit) Lift() { l.Set(noLimit) }

func (l *Limit) full() bool { return l != nil && int64(l.visits) >= l.most.Load() }

func (l *Limit) add(visits int) {
	if l != nil {
		l.visits += visits
	}
}

// waitForLimits leaves a host out of the heap until one of its runs has room, or a job is added.
func (f *Frontier) waitForLimits(h *host, now time.Time) {
	for _, jobs := range h.queue.lists() {
		for _, j := range *jobs {
			if l := j.limit(); l != nil && !j.dueAt.After(now) && !slices.Contains(h.waitsFor, l) {
				h.waitsFor, l.waiting = append(h.waitsFor, l), append(l.waiting, h)
				f.limits[l] = true
			}
		}
	}
}

// wakeLimited schedules the hosts that wait for a limit that has room, until one is ready.
func (f *Frontier) wakeLimited() {
	for l := range f.limits {
		for now := time.Now(); !l.full() && len(l.waiting) > 0; {
			h := l.waiting[0]
			l.waiting = l.waiting[1:]
			h.waitsFor = slices.DeleteFunc(h.waitsFor, func(other *Limit) bool { return other == l })
			if f.schedule(h, now); h.heap != nil && !h.readyAt.After(now) && l.most.Load() < noLimit {
				break
			}
		}
		if len(l.waiting) == 0 {
			delete(f.limits, l)
		}
	}
}

// noLimit is more visits than any run makes at once.
const noLimit = 1 << 30
