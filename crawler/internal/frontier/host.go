package frontier

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// An idle host is forgotten after idleLife, or after shortIdleLife while there
	// are manyHosts. It is read from Memory if it is needed again.
	idleLife      = 10 * time.Minute
	shortIdleLife = 2 * time.Second
	manyHosts     = 5000
	// Feeds are queued one by one. A probe waits this long for the rest, so that it has a choice.
	probeWait = 200 * time.Millisecond
	// optionalWait is the longest pause that an optional task waits out.
	optionalWait = 5 * time.Second
)

// A host is a host name's queue, pace and health.
type host struct {
	name    string
	queue   queue
	origins map[originKey]*origin
	// runs holds the runs that have asked for the host. The longest of their delays holds.
	runs     []hostRun
	waitsFor []*Limit

	pace       politeness.Pace
	backoff    politeness.Backoff
	pauseCause string
	// refused says that the pause is one that the host asked for, which binds its twin too.
	refused bool
	// challenged says that its last answer, redirects apart, was a bot check.
	challenged bool
	// uncountedProbes counts the failed probes of this outage that were not counted as attempts.
	uncountedProbes    int
	lastResponse       time.Time
	requests, failures int64

	hasOptional bool

	// servers holds its domain, unless its name is an address, and then its addresses.
	servers    []*server
	domain     *server
	lookedUpAt time.Time
	// twin is the same name with or without "www.". The two share one pace.
	twin *host

	// busy keeps the host out of the heap: it is leased, being looked up, checking
	// a large robots.txt, or waiting for its twin or a server.
	busy, leased, checking, awaitsTwin bool
	// hasTurn says that it has waited in a server's line.
	hasTurn          bool
	readyAt, probeAt time.Time
	// arrival orders the hosts that are ready at one time, so that seeds go before the hosts that they lead to.
	arrival uint64
	// streak counts its visits since it last waited its turn. See readyHosts.
	streak int
	// heap is the one that holds it, if any, and index its place there.
	heap  *hostHeap
	index int
}

// A hostRun is a run's use of a host, which lasts until the context of its tasks ends.
type hostRun struct {
	ctx   context.Context
	rules *Rules
}

func (h *host) join(r hostRun) {
	if !slices.Contains(h.runs, r) {
		h.runs = append(h.runs, r)
	}
}

// applyRules takes the strictest pace of the host's runs, and returns the shortest of their MaxWaits.
func (h *host) applyRules() (maxWait time.Duration) {
	h.runs = slices.DeleteFunc(h.runs, func(r hostRun) bool { return r.ctx.Err() != nil })
	h.pace.Delay = 0
	for i, r := range h.runs {
		h.pace.Delay = max(h.pace.Delay, r.rules.Delay)
		if i == 0 || r.rules.MaxWait < maxWait {
			maxWait = r.rules.MaxWait
		}
	}
	return maxWait
}

func (f *Frontier) host(name string) *host {
	if h := f.hosts[name]; h != nil {
		return h
	}
	stored, _ := f.config.Memory.Host(name)
	h := &host{
		name:         name,
		origins:      map[originKey]*origin{},
		pace:         politeness.Pace{CrawlDelay: stored.CrawlDelay, Latency: stored.Latency},
		backoff:      politeness.Backoff{Until: stored.PausedUntil, Pause: stored.Pause},
		pauseCause:   stored.PauseCause,
		refused:      stored.Pause == 0,
		lastResponse: latest(stored.LastResponse, f.config.UnsureUntil),
		requests:     stored.Requests,
		failures:     stored.Failures,
	}
	f.hosts[name] = h
	f.notePause(h)
	f.link(h)
	return h
}

func (h *host) record() storage.Host {
	return storage.Host{
		Name: h.name, Requests: h.requests, Failures: h.failures,
		CrawlDelay: h.pace.CrawlDelay, Latency: h.pace.Latency, LastResponse: h.lastResponse,
		PausedUntil: h.backoff.Until, Pause: h.backoff.Pause, PauseCause: h.pauseCause,
	}
}

func (f *Frontier) save(h *host, failed bool) {
	f.notePause(h)
	f.config.Memory.SaveHost(h.record(), failed)
}

// allowedAt returns when the host may next be sent a request.
func (h *host) allowedAt() time.Time {
	last := h.lastResponse
	if h.twin != nil {
		last = latest(last, h.twin.lastResponse)
	}
	until, _ := h.pausedUntil()
	return latest(last.Add(h.gap()), until)
}

func (h *host) gap() time.Duration {
	if h.twin != nil {
		return max(h.pace.Gap(), h.twin.pace.CrawlDelay, h.twin.pace.Delay)
	}
	return h.pace.Gap()
}

// pausedUntil returns the longest of the pauses that bind the host: its own, its twin's and its domain's.
func (h *host) pausedUntil() (until time.Time, cause string) {
	until, cause = h.backoff.Until, h.pauseCause
	if twin := h.twin; twin != nil && twin.refused && twin.backoff.Until.After(until) {
		until, cause = twin.backoff.Until, twin.pauseCause
	}
	if h.domain != nil && h.domain.pause.until.After(until) {
		until, cause = h.domain.pause.until, h.domain.pause.cause
	}
	return until, cause
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// schedule gives a host its place in the heap, and puts off the jobs that would wait too long.
func (f *Frontier) schedule(h *host, now time.Time) {
	if h.busy {
		return
	}
	f.ready.remove(h)
	maxWait := h.applyRules()
	if h.twin != nil {
		h.twin.applyRules()
	}
	if until, _ := h.pausedUntil(); h.hasOptional && until.Sub(now) > optionalWait {
		f.putOff(h, h.takeOptional(), until, now)
	}
	at := latest(h.allowedAt(), h.queue.dueAt())
	// The wait for a killed run's last requests is short, and no reason to give up.
	if wait := at.Sub(latest(now, f.config.UnsureUntil)); wait > max(maxWait, h.pace.Delay) {
		f.putOff(h, takeJobs(h.queue.lists(), func(j *job) bool { return wait > j.maxWait() }), at, now)
	}
	if !h.queue.empty() && h.heap == nil {
		h.readyAt = latest(at, h.probeAt)
		f.ready.push(h, now)
	}
}

// takeOptional takes out the optional jobs, also those that wait for robots.txt.
func (h *host) takeOptional() []*job {
	h.hasOptional = false
	lists := h.queue.lists()
	for _, o := range h.origins {
		lists = append(lists, &o.waiting)
	}
	return takeJobs(lists, func(j *job) bool { return j.Optional })
}

// putOff ends jobs of a host, which could not start before until.
func (f *Frontier) putOff(h *host, jobs []*job, until, now time.Time) {
	cause := "the next retry"
	switch pausedUntil, pauseCause := h.pausedUntil(); {
	case pausedUntil.Equal(until):
		cause = pauseCause
	case !h.allowedAt().Before(until):
		cause = fmt.Sprintf("a gap of %s between requests", h.gap())
	}
	detail := fmt.Sprintf("until %s, for %s", until.UTC().Format(time.RFC3339), cause)
	for _, j := range jobs {
		result := refusal(filters.HostPaused, detail)
		result.Status, result.Until = j.lastStatus, until
		f.finish(j, result, now)
	}
}

// sweep forgets idle hosts.
func (f *Frontier) sweep(now time.Time) {
	crowded := len(f.hosts) > manyHosts
	if since := now.Sub(f.sweptAt); since < shortIdleLife || since < idleLife && !crowded {
		return
	}
	f.sweptAt = now
	f.dropEndedPauses(now)
	for name, h := range f.hosts {
		if h.busy || !h.queue.empty() || h.awaitsRobots() {
			continue
		}
		if idle := now.Sub(h.allowedAt()); idle > idleLife || idle > shortIdleLife && crowded && h.isAllStored() {
			delete(f.hosts, name)
			f.leaveServers(h, 0)
			if h.twin != nil {
				h.twin.twin = nil
			}
		}
	}
}

// isAllStored reports whether Memory holds all that matters of an idle host. It
// does not hold a run of failures, or that a robots.txt could not be read.
func (h *host) isAllStored() bool {
	for _, o := range h.origins {
		if !o.validUntil.Equal(o.fetchedAt.Add(robotsLife)) {
			return false
		}
	}
	return h.failures == 0
}
