package frontier

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// ErrClosed is the error of Lease once the frontier is closed.
var ErrClosed = errors.New("the frontier is closed")

// maxLosses is how often a request may be lost by a worker before it is
// taken for the cause, and fails.
const maxLosses = 4

// maxUncountedProbes is how many failed probes in a row cost their URLs nothing.
// With no bound, URLs that are simply broken would never be found so.
const maxUncountedProbes = 8

// A lease is a host that a worker holds.
type lease struct {
	host     *host
	job      *job
	reported bool
}

// Lease implements [fetch.Queue].
func (f *Frontier) Lease(ctx context.Context) (fetch.Visit, error) {
	for ctx.Err() == nil {
		f.mu.Lock()
		visit, ok := f.next(time.Now())
		f.unlock()
		if ok {
			return visit, nil
		}
		select {
		case <-f.wake:
		case <-f.lifetime.Done():
			return fetch.Visit{}, ErrClosed
		case <-ctx.Done():
		}
	}
	f.signal() // We may have taken the call that was meant for another worker.
	return fetch.Visit{}, ctx.Err()
}

func (f *Frontier) next(now time.Time) (fetch.Visit, bool) {
	for len(f.leases) < f.config.Concurrency && f.lifetime.Err() == nil {
		h := f.ready.pop(now)
		if h == nil {
			break
		}
		if h.allowedAt().After(now) { // It has learnt of a longer Crawl-delay.
			f.schedule(h, now)
			continue
		}
		if !f.mayStart(h, now) {
			continue
		}
		h.busy = true
		if j := f.pick(h, now); j != nil {
			f.start(h, now)
			f.lastFence++
			f.leases[f.lastFence] = &lease{host: h, job: j}
			j.limit().add(1)
			return j.visit(f.lastFence), true
		}
		if h.checking {
			continue
		}
		h.busy = false
		if h.queue.empty() || h.queue.dueAt().After(now) {
			f.schedule(h, now)
			continue
		}
		// Every job that is due belongs to a run that is at its limit.
		f.waitForLimits(h, now)
		if h.readyAt = h.queue.nextRetry(now); !h.readyAt.IsZero() {
			f.ready.push(h, now)
		}
	}
	return fetch.Visit{}, false
}

// pick returns the host's next job that is still wanted and still allowed.
func (f *Frontier) pick(h *host, now time.Time) *job {
	for probe := h.backoff.Pause > 0; ; probe = false {
		switch j := h.queue.pop(now, probe); {
		case j == nil:
			return nil
		case !j.abandoned():
			if !f.admit(h, j, now) {
				continue
			}
			o := h.uncheckedOrigin(j)
			if o == nil {
				return j
			}
			h.queue.urgent = slices.Insert(h.queue.urgent, 0, j)
			f.startCheck(o)
			return nil
		case j.robotsOf != nil:
			j.robotsOf.release()
		}
	}
}

func (j *job) visit(fence uint64) fetch.Visit {
	allowPrivate, sendHeader := j.trust()
	j.guarded = !allowPrivate
	visit := fetch.Visit{Request: j.Request, Settings: j.Rules.Settings, Fence: fence, Losses: j.losses, AllowPrivate: allowPrivate}
	if sendHeader {
		visit.Header = j.Rules.Header
	}
	return visit
}

// Report implements [fetch.Queue].
func (f *Frontier) Report(_ context.Context, outcome fetch.Outcome) error {
	f.mu.Lock()
	l := f.leases[outcome.Fence]
	if l == nil || l.reported {
		f.mu.Unlock()
		return nil
	}
	l.reported = true
	f.recordOutcome(l.host, l.job, &Result{Outcome: outcome}, time.Now())
	// The host stays leased while the task's owner handles the result. So its
	// links are queued, and its limits applied, before the next job is chosen.
	f.unlock()

	f.mu.Lock()
	defer f.unlock()
	delete(f.leases, outcome.Fence)
	l.job.limit().add(-1)
	f.release(l.host, time.Now())
	return nil
}

// recordOutcome updates a host after one request, and retries or ends the job.
func (f *Frontier) recordOutcome(h *host, j *job, result *Result, now time.Time) {
	if result.Reason == filters.PrivateAddress && !result.Lost {
		f.finish(j, result, now) // Nothing was sent.
		return
	}
	if result.Unsent {
		h.queue.urgent = slices.Insert(h.queue.urgent, 0, j)
		return
	}
	h.lastResponse = now.Add(-max(result.Since, 0))
	if result.Lost {
		f.noteLoss(h, j, now)
		return
	}
	h.requests++
	h.pace.Observe(result.Took)
	failed := result.Failed()
	// Sites often leave their feeds open and check all else, robots.txt included.
	challenged := result.Reason == filters.Challenge && (j.robotsOf == nil || politeness.IsFailure(result.Status))
	blamed := (failed || challenged) && !result.ByProxy && !result.Unprocessed
	switch {
	case blamed:
		f.noteFailure(h, j, result)
	case h.challenged && result.Location != "" && result.Header.Get("Retry-After") == "":
		// It may only lead to the next bot check, so it does not end a run of them.
	case !failed:
		noteAnswer(h, j, result)
	case result.Unprocessed && j.uncounted < maxLosses:
		j.uncounted++
	}
	f.noteForDomain(h, j, result, now)
	j.attempts++
	f.log(h, j, result)
	j.triedAt, j.lastStatus = h.lastResponse, result.Status
	if failed && j.attempts-j.uncounted < j.Rules.Attempts {
		j.setRetry()
		h.queue.push(j)
	} else {
		result.Robots = j.allowedBy
		f.finish(j, result, now)
	}
	f.save(h, blamed)
}

// log tells the job's logger of a request, once the lock is released.
func (f *Frontier) log(h *host, j *job, result *Result) {
	logger := j.Rules.Logger
	if logger == nil {
		return
	}
	request := []slog.Attr{
		slog.String("url", j.URL), slog.Int("status", result.Status), slog.String("reason", string(result.Reason)),
		slog.Int("attempt", j.attempts), slog.Duration("took", result.Took),
	}
	until, cause, paused := h.backoff.Until, h.pauseCause, h.backoff.Until.After(h.lastResponse)
	f.callbacks = append(f.callbacks, func() {
		logger.LogAttrs(j.ctx, slog.LevelDebug, "request", request...)
		if paused {
			logger.WarnContext(j.ctx, "host paused", "host", h.name, "until", until, "cause", cause)
		}
	})
}

// noteLoss queues a job again, with no attempt counted and no blame on its host.
func (f *Frontier) noteLoss(h *host, j *job, now time.Time) {
	if j.losses++; j.losses < maxLosses {
		h.queue.urgent = append(h.queue.urgent, j)
	} else {
		j.attempts, j.triedAt = j.attempts+1, h.lastResponse
		f.finish(j, refusal(filters.Network, fmt.Sprintf("workers died or stalled %d times while they held it", j.losses)), now)
	}
	f.save(h, false)
}

func noteAnswer(h *host, j *job, result *Result) {
	h.queue.noteSuccess(j.URL, h.backoff.Pause > 0)
	h.backoff.Succeed()
	h.pauseCause, h.refused, h.challenged, h.uncountedProbes = "", false, false, 0
	// Some servers limit their rate with 403 and Retry-After, and a redirect may carry one too.
	if result.Status >= http.StatusBadRequest || result.Location != "" {
		if wait, _ := politeness.RetryAfter(result.Header, h.lastResponse); wait > 0 {
			h.backoff.Until, h.pauseCause, h.refused = h.lastResponse.Add(wait), retryAfterCause(result), true
		}
	}
}

func (f *Frontier) noteFailure(h *host, j *job, result *Result) {
	h.failures++
	h.challenged = result.Reason == filters.Challenge
	// A probe that fails says that the host is still down, and nothing about its URL.
	if h.backoff.Pause > 0 && j.robotsOf == nil && h.uncountedProbes < maxUncountedProbes {
		h.uncountedProbes++
		j.uncounted++
	}
	if !j.hasFailed() {
		h.queue.noteFailure(j.URL)
	}
	if j.attempts == 0 && j.OnFirstFailure != nil {
		f.callbacks = append(f.callbacks, j.OnFirstFailure)
	}
	wait, asked := politeness.RetryAfter(result.Header, h.lastResponse)
	failure := politeness.Failure{
		RetryAfter:      wait,
		Throttled:       result.Status == http.StatusTooManyRequests && !asked,
		Repeat:          j.hasFailed(),
		InBrokenSection: h.queue.inBrokenSection(j.URL),
	}
	h.refused = failure.RetryAfter > 0 || failure.Throttled
	switch paused := h.backoff.Fail(failure, h.lastResponse, j.Rules.Pause); {
	case paused && failure.RetryAfter > 0:
		h.pauseCause = retryAfterCause(result)
	case paused && result.Reason == filters.Challenge:
		h.pauseCause = "a run of challenges; " + result.Detail
	case paused:
		h.pauseCause = "a burst of failures, the last being " + result.Detail
	}
}

func retryAfterCause(result *Result) string {
	return fmt.Sprintf("HTTP %d with Retry-After: %.40s", result.Status, result.Header.Get("Retry-After"))
}
