package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// clockSamples is how many beats are needed to be sure of a clock. A beat that
// was held up on its way makes its clock look slow, so the fastest counts.
const clockSamples = 3

// A Status describes a worker. Its fields are those of crawler.Worker.
type Status struct {
	Name              string
	Busy, Concurrency int
	Visits            int64
	LastSeen          time.Time
	Problem           string
}

// A roster is what a coordinator knows of the workers. It does no I/O, and takes the time as an argument.
type roster struct {
	version string
	timing  timing
	members map[string]*member
	// deafAt is the last time at which the coordinator could not have heard a
	// beat. Silence before then is not the workers' doing.
	deafAt, reviewedAt time.Time
}

// A member is one worker process.
type member struct {
	beat
	seenAt time.Time
	// leads holds how far ahead its clock seemed at its last few beats.
	leads   []time.Duration
	problem string
	busy    int
	visits  int64
	// announced says that there has been news of it, and faulted that this was of a problem.
	announced, faulted bool
}

func newRoster(version string, timing timing, now time.Time) roster {
	return roster{version: version, timing: timing, members: map[string]*member{}, reviewedAt: now}
}

func (m *member) usable() bool { return m.problem == "" && !m.Leaving }

// hear takes in a beat, and returns the worker's problem if that is new.
func (r *roster) hear(b beat, now time.Time) (newProblem string) {
	m := r.members[b.ID]
	if m == nil {
		m = &member{}
		r.members[b.ID] = m
	}
	m.beat, m.seenAt = b, now
	m.leads = append(m.leads[max(len(m.leads)+1-clockSamples, 0):], b.Clock.Sub(now))
	known := m.problem != ""
	if m.problem = r.diagnose(m); known {
		return ""
	}
	return m.problem
}

func (r *roster) diagnose(m *member) string {
	lead, direction := slices.Max(m.leads), "ahead of"
	if lead < 0 {
		direction = "behind"
	}
	switch {
	case m.Version != r.version:
		return fmt.Sprintf("it is version %.40s and the coordinator is version %s; run the same on both", m.Version, r.version)
	case lead.Abs() > r.timing.skew:
		return fmt.Sprintf("its clock is %s %s the coordinator's, and may differ by %s; set both by NTP",
			lead.Abs().Round(100*time.Millisecond), direction, r.timing.skew)
	}
	return ""
}

// staffed reports whether any worker may be given visits.
func (r *roster) staffed() bool {
	for _, m := range r.members {
		if m.usable() {
			return true
		}
	}
	return false
}

// hasIdleWorker reports whether any worker that may be given visits has a free slot.
func (r *roster) hasIdleWorker() bool {
	for _, m := range r.members {
		if m.usable() && len(m.Tickets) < m.Concurrency {
			return true
		}
	}
	return false
}

func (r *roster) silent(m *member, now time.Time) bool {
	return now.Sub(m.seenAt) > r.timing.silence && now.Sub(r.deafAt) > r.timing.silence
}

// mayHold reports whether a worker may still be at work on a ticket.
func (r *roster) mayHold(m *member, ticket uint64, now time.Time) bool {
	return !r.silent(m, now) && (m.seenAt.Before(r.deafAt) || slices.Contains(m.Tickets, ticket))
}

// review drops the workers that have gone, and returns what has changed.
func (r *roster) review(now time.Time, connected bool) (news []string) {
	// A review that comes late means that this process was stopped or starved.
	if !connected || now.Sub(r.reviewedAt) > r.timing.silence/2 {
		r.deafAt = now
	}
	r.reviewedAt = now
	for id, m := range r.members {
		faulty := m.problem != ""
		switch {
		case m.Leaving && len(m.Tickets) == 0:
			delete(r.members, id)
			news = append(news, fmt.Sprintf("Worker %s has left.", m.Name))
		case r.silent(m, now):
			delete(r.members, id)
			news = append(news, fmt.Sprintf("Worker %s has gone silent; its visits will go to others.", m.Name))
		case m.announced && m.faulted == faulty:
		case faulty:
			news = append(news, fmt.Sprintf("Worker %s is given no visits: %s.", m.Name, m.problem))
		default:
			news = append(news, fmt.Sprintf("Worker %s has joined.", m.Name))
		}
		m.announced, m.faulted = true, faulty
	}
	slices.Sort(news)
	return news
}

func (r *roster) statuses() []Status {
	statuses := make([]Status, 0, len(r.members))
	for _, m := range r.members {
		status := Status{Name: m.Name, Busy: m.busy, Concurrency: m.Concurrency, Visits: m.visits, LastSeen: m.seenAt, Problem: m.problem}
		if m.Leaving {
			status.Problem = cmp.Or(m.problem, "it is leaving")
		}
		statuses = append(statuses, status)
	}
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Compare(a.Name, b.Name) })
	return statuses
}
