// Package frontier decides when each request is made. Every request waits in it until
// robots.txt, its host's pace and its host's health allow it.
//
// Hosts stand in a heap, by the time at which each may next be asked. A host
// is out of the heap while a worker holds it, so one request at a time holds
// by construction, and no worker ever sleeps.
package frontier

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// Config holds what all the runs on a Frontier share.
type Config struct {
	Concurrency int
	// UnsureUntil is the latest time at which an earlier process, or one of its
	// workers, may have a response that was not recorded. It may be in the future.
	UnsureUntil time.Time

	// Memory may be nil.
	Memory Memory
	// Lookup returns a host's addresses, or none.
	Lookup func(ctx context.Context, host string) []netip.Addr
}

// Memory keeps hosts and their robots.txt between runs. It is called with the
// frontier locked, so it must not wait.
type Memory interface {
	// Host and Robots must find a record as soon as it has been saved.
	Host(name string) (storage.Host, bool)
	Robots(origin string) (storage.Robots, bool)
	// SaveHost is called after each request, and says whether it failed. It is
	// also called when a domain is paused; see [DomainPrefix].
	SaveHost(host storage.Host, failed bool)
	SaveRobots(robots storage.Robots)
	// AwaitRoom waits while many bytes of robots.txt are yet to be written. It alone is called with no lock held.
	AwaitRoom()
}

// noMemory is the Memory of a crawler that has no database. It keeps only robots.txt files.
type noMemory map[string]storage.Robots

func (noMemory) Host(string) (storage.Host, bool)   { return storage.Host{}, false }
func (noMemory) SaveHost(storage.Host, bool)        {}
func (noMemory) AwaitRoom()                         {}
func (m noMemory) SaveRobots(robots storage.Robots) { m[robots.Origin] = robots }

func (m noMemory) Robots(origin string) (storage.Robots, bool) {
	robots, ok := m[origin]
	return robots, ok
}

// A Task asks for one URL. Its owner follows a redirect by adding another task.
type Task struct {
	fetch.Request
	Rules        *Rules
	IgnoreRobots bool
	// Via, if set, holds the redirects that led here, and gives the URL and the
	// cookies. The task then goes ahead of its host's others.
	Via *redirect.Chain
	// Background lets other tasks go first, so that a poll does not wait behind a crawl's long queue.
	Background bool
	// Last puts the task behind its host's other untried ones.
	Last bool
	// Untrusted says that the address does not come from the user. It then
	// counts as named only on an origin that they named, not on its whole host.
	Untrusted bool
	// Optional puts the task off rather than have it wait out a pause.
	Optional bool
	// FailedBefore says that the URL has had its first failure already.
	FailedBefore bool
	// PutOff, if set, is the result with which the task was put off. Its
	// attempts and its wait for a retry go on from there.
	PutOff *Result
	// Done is called once, with no lock held. If a request was made, its host
	// gets no other until Done has returned.
	Done func(*Result)
	// OnFirstFailure, if set, is called in the same way when the first attempt fails.
	OnFirstFailure func()

	// losses counts the leases of the task that a worker took and never finished.
	losses int
}

// A Result is what came of a task, after any retries. If the frontier itself
// refused the task, that is its Reason.
type Result struct {
	fetch.Outcome
	// Attempts counts the requests, and At is when the last one ended.
	Attempts int
	At       time.Time
	// Until is set if the task was put off because it would have had to wait
	// longer than MaxWait.
	Until time.Time
	// Robots holds the rules of the URL's origin, if they are known. Of a large
	// file, it holds only what [politeness.Robots.WithoutRules] keeps.
	Robots *politeness.Robots

	uncounted int
}

// A Frontier implements [fetch.Queue]. It is safe for concurrent use.
type Frontier struct {
	config Config
	// wake tells one waiting worker to look again.
	wake chan struct{}

	// background holds the lookups and the checks of large robots.txt files.
	background  sync.WaitGroup
	checkSlots  chan struct{}
	lookupSlots chan struct{}
	lifetime    context.Context
	end         context.CancelFunc

	mu      sync.Mutex
	hosts   map[string]*host
	ready   readyHosts
	leases  map[uint64]*lease
	servers map[string]*server
	// paused holds every host and domain that is paused, and some whose pause has ended.
	paused map[pausable]bool
	// parsed holds large robots.txt files, the one that was used last at its end.
	parsed []parsedFile
	// limits holds those that hosts are waiting for.
	limits    map[*Limit]bool
	lastFence uint64
	timer     *time.Timer
	sweptAt   time.Time
	// callbacks holds the callbacks to make once the lock is released.
	callbacks []func()
}

// New returns an empty Frontier.
func New(config Config) *Frontier {
	if config.Memory == nil {
		config.Memory = noMemory{}
	}
	f := &Frontier{
		config:      config,
		wake:        make(chan struct{}, 1),
		lookupSlots: make(chan struct{}, config.Concurrency),
		hosts:       map[string]*host{},
		paused:      map[pausable]bool{},
		leases:      map[uint64]*lease{},
		servers:     map[string]*server{},
		checkSlots:  make(chan struct{}, checkSlots),
		limits:      map[*Limit]bool{},
		sweptAt:     time.Now(),
	}
	f.lifetime, f.end = context.WithCancel(context.Background())
	f.timer = time.AfterFunc(time.Hour, f.signal)
	f.timer.Stop()
	return f
}

// Close stops the frontier. The tasks in it are never done.
func (f *Frontier) Close() {
	f.mu.Lock()
	f.end()
	f.timer.Stop()
	for _, l := range f.leases {
		if !l.reported {
			// The host may have had the request, and the next run must allow for that.
			l.host.lastResponse = time.Now()
			f.save(l.host, false)
		}
	}
	clear(f.leases)
	for _, s := range f.servers {
		if s.timer != nil {
			s.timer.Stop()
		}
	}
	f.mu.Unlock()
	f.background.Wait()
}

// Add queues tasks. Once ctx has ended they are dropped, and perhaps never done.
func (f *Frontier) Add(ctx context.Context, tasks ...Task) {
	f.mu.Lock()
	defer f.unlock()
	now := time.Now()
	f.sweep(now)
	var touched []*host
	for _, task := range tasks {
		j := newJob(ctx, task)
		h := f.host(filters.Host(j.URL))
		h.join(hostRun{ctx, task.Rules})
		if task.FailedBefore && h.backoff.Pause > 0 && h.queue.empty() {
			h.probeAt = now.Add(probeWait)
		}
		h.hasOptional = h.hasOptional || task.Optional
		if earlier := task.PutOff; earlier != nil {
			j.attempts, j.uncounted, j.triedAt, j.lastStatus = earlier.Attempts, earlier.uncounted, earlier.At, earlier.Status
			j.setRetry()
		}
		if f.admit(h, j, now) {
			h.queue.push(j)
		}
		if len(touched) == 0 || touched[len(touched)-1] != h {
			touched = append(touched, h)
		}
	}
	for _, h := range touched {
		f.schedule(h, now)
	}
}

// A pausable is a host or a domain.
type pausable interface{ record() storage.Host }

// notePause must follow each change to a pause, so that Paused need not look at every host.
func (f *Frontier) notePause(p pausable) {
	if !p.record().PausedUntil.IsZero() {
		f.paused[p] = true
	}
}

func (f *Frontier) dropEndedPauses(now time.Time) {
	maps.DeleteFunc(f.paused, func(p pausable, _ bool) bool { return !p.record().PausedUntil.After(now) })
}

// Paused returns the hosts and domains that are paused now, by name.
func (f *Frontier) Paused() (paused []storage.Host) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dropEndedPauses(time.Now())
	for p := range f.paused {
		paused = append(paused, p.record())
	}
	slices.SortFunc(paused, func(a, b storage.Host) int { return strings.Compare(a.Name, b.Name) })
	return paused
}

// unlock sees that a worker will wake for the next host, releases the lock,
// and makes the pending callbacks.
func (f *Frontier) unlock() {
	f.wakeLimited()
	if at, ok := f.ready.firstAt(); ok && len(f.leases) < f.config.Concurrency && f.lifetime.Err() == nil {
		if wait := time.Until(at); wait > 0 {
			f.timer.Reset(wait)
		} else {
			f.signal()
		}
	}
	callbacks := f.callbacks
	f.callbacks = nil
	f.mu.Unlock()
	for _, callback := range callbacks {
		callback()
	}
}

func (f *Frontier) signal() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// finish ends a job with its result.
func (f *Frontier) finish(j *job, result *Result, now time.Time) {
	result.Attempts, result.uncounted, result.At = j.attempts, j.uncounted, j.triedAt
	if j.robotsOf != nil {
		f.robotsDone(j, result, now)
	} else if j.ctx.Err() == nil {
		f.callbacks = append(f.callbacks, func() { j.Done(result) })
	}
}

func refusal(reason filters.Reason, detail string) *Result {
	return &Result{Outcome: fetch.Outcome{Reason: reason, Detail: detail}}
}
