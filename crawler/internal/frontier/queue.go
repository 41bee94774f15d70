package frontier

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// A job is a task in the frontier.
type job struct {
	Task
	ctx context.Context
	// attempts counts the requests, and uncounted those that do not use up the task's tries.
	attempts, uncounted int
	lastStatus          int
	triedAt             time.Time
	dueAt               time.Time
	// allowedBy holds the rules that let the job into the queue.
	allowedBy *politeness.Robots
	// robotsOf is set if the job fetches an origin's robots.txt.
	robotsOf *origin
	// guarded says that its last visit could not reach a private address.
	guarded bool
}

func newJob(ctx context.Context, task Task) *job {
	if task.Via != nil {
		task.URL, task.Cookie = task.Via.Next()
	}
	return &job{Task: task, ctx: ctx}
}

func (j *job) setRetry() {
	j.dueAt = j.triedAt.Add(politeness.RetryWait(j.Rules.RetryWait, max(j.attempts-j.uncounted, 1), rand.Float64()))
}

// maxWait returns how long the job may wait for its host.
func (j *job) maxWait() (wait time.Duration) {
	if j.robotsOf != nil {
		for _, waiting := range j.robotsOf.waiting {
			wait = max(wait, waiting.maxWait())
		}
	} else if !j.abandoned() {
		wait = j.Rules.MaxWait
	}
	return wait
}

// limit returns the limit that the job counts against. A robots.txt may serve several runs, and has none.
func (j *job) limit() *Limit {
	if j.robotsOf != nil {
		return nil
	}
	return j.Rules.Limit
}

func (j *job) hasFailed() bool { return j.FailedBefore || j.attempts > 0 }

func (j *job) abandoned() bool {
	if j.robotsOf != nil {
		return !slices.ContainsFunc(j.robotsOf.waiting, func(waiting *job) bool { return !waiting.abandoned() })
	}
	return j.ctx.Err() != nil
}

// A queue orders one host's jobs, so that what fails does not hold up what does not.
type queue struct {
	// These are served in this order. retries is sorted by dueAt.
	urgent, fresh, postponed, retries []*job

	// failing is the prefix that the failures since the last good answer share.
	failing string
	// suspect is a section that failed while a probe elsewhere did not. One
	// more failure there makes it the broken section, whose jobs go last.
	suspect, broken string
}

func (q *queue) empty() bool {
	return len(q.urgent)+len(q.fresh)+len(q.postponed)+len(q.retries) == 0
}

func (q *queue) push(j *job) {
	switch {
	case j.attempts > 0:
		at, _ := slices.BinarySearchFunc(q.retries, j.dueAt.Add(1), func(other *job, due time.Time) int { return other.dueAt.Compare(due) })
		q.retries = slices.Insert(q.retries, at, j)
	case j.Via != nil || j.robotsOf != nil:
		q.urgent = append(q.urgent, j)
	case j.Last:
		q.postponed = append(q.postponed, j)
	case j.Background:
		q.fresh = append(q.fresh, j)
	default:
		at := slices.IndexFunc(q.fresh, func(other *job) bool { return other.Background })
		if at < 0 {
			at = len(q.fresh)
		}
		q.fresh = slices.Insert(q.fresh, at, j)
	}
}

// dueAt returns when the first job may start, which is zero unless only retries are left.
func (q *queue) dueAt() time.Time {
	if len(q.urgent)+len(q.fresh)+len(q.postponed) > 0 || len(q.retries) == 0 {
		return time.Time{}
	}
	return q.retries[0].dueAt
}

// pop returns the next job that is due and whose run has room, or nil.
func (q *queue) pop(now time.Time, probe bool) *job {
	mayStart := func(j *job) bool { return !j.dueAt.After(now) && (!j.limit().full() || j.abandoned()) }
	if j := takeFirst(&q.urgent, mayStart); j != nil {
		return j
	}
	if probe && len(q.fresh) > 0 {
		q.rotateForProbe()
	}
	for j := takeFirst(&q.fresh, mayStart); j != nil; j = takeFirst(&q.fresh, mayStart) {
		if !q.inBrokenSection(j.URL) {
			return j
		}
		q.postponed = append(q.postponed, j)
	}
	if j := takeFirst(&q.postponed, mayStart); j != nil {
		return j
	}
	return takeFirst(&q.retries, mayStart)
}

func takeFirst(jobs *[]*job, match func(*job) bool) *job {
	at := slices.IndexFunc(*jobs, match)
	if at < 0 {
		return nil
	}
	j := (*jobs)[at]
	copy((*jobs)[1:], (*jobs)[:at])
	(*jobs)[0] = nil
	*jobs = (*jobs)[1:]
	return j
}

func (q *queue) lists() []*[]*job { return []*[]*job{&q.urgent, &q.fresh, &q.postponed, &q.retries} }

// takeJobs removes the jobs that match from some lists, and returns them.
func takeJobs(lists []*[]*job, match func(*job) bool) (taken []*job) {
	for _, list := range lists {
		*list = slices.DeleteFunc(*list, func(j *job) bool {
			matches := match(j)
			if matches {
				taken = append(taken, j)
			}
			return matches
		})
	}
	return taken
}

// nextRetry returns when the first retry that is not yet due will be, or zero.
func (q *queue) nextRetry(now time.Time) time.Time {
	if at := slices.IndexFunc(q.retries, func(j *job) bool { return j.dueAt.After(now) }); at >= 0 {
		return q.retries[at].dueAt
	}
	return time.Time{}
}

// rotateForProbe rotates the untried jobs, so that the first is from elsewhere:
// one of those that are least like what has been failing. Turning by the golden
// section spreads a series of probes evenly, where halves would go back and forth.
func (q *queue) rotateForProbe() {
	var best []int
	least := -1
	for i, j := range q.fresh {
		likeness := len(sharedPrefix(q.failing, filters.RequestTarget(j.URL)))
		if j.hasFailed() || q.inBrokenSection(j.URL) {
			likeness += 1 << 20
		}
		if least < 0 || likeness < least {
			least, best = likeness, best[:0]
		}
		if likeness == least {
			best = append(best, i)
		}
	}
	probe := best[len(best)*618/1000]
	q.fresh = slices.Concat(q.fresh[probe:], q.fresh[:probe])
}

func (q *queue) inBrokenSection(url string) bool { return inSection(url, q.broken) }

func inSection(url, section string) bool {
	return section != "" && strings.HasPrefix(filters.RequestTarget(url), section)
}

// noteFailure records a URL's first failure.
func (q *queue) noteFailure(url string) {
	if inSection(url, q.suspect) {
		q.broken, q.suspect = q.suspect, ""
	}
	if q.failing == "" {
		q.failing = filters.RequestTarget(url)
	}
	q.failing = sharedPrefix(q.failing, filters.RequestTarget(url))
}

// noteSuccess records a good answer, which may be a probe's.
func (q *queue) noteSuccess(url string, probe bool) {
	switch {
	case inSection(url, q.suspect):
		q.suspect = ""
	case inSection(url, q.broken):
		q.broken, q.fresh, q.postponed = "", append(q.fresh, q.postponed...), nil
	case probe && !inSection(url, q.failing) && q.failing != "":
		// The section is the first folder in which the failures differ from the probe.
		shared := len(sharedPrefix(q.failing, filters.RequestTarget(url)))
		q.suspect = q.failing
		if end := strings.IndexByte(q.failing[shared:], '/'); end >= 0 {
			q.suspect = q.failing[:shared+end+1]
		}
	}
	q.failing = ""
}

func sharedPrefix(a, b string) string {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
