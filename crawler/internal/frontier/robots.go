package frontier

import (
	"fmt"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	robotsLife      = 24 * time.Hour      // RFC 9309, section 2.4
	robotsMaxAge    = 30 * 24 * time.Hour // section 2.3.1.4
	robotsRedirects = 5                   // section 2.3.1.2
	// An unreachable robots.txt is not asked for again until this has passed.
	robotsRetry = 10 * time.Minute
)

// An originKey is a scheme, host and port, and the product token for which its robots.txt is read.
type originKey struct{ name, token string }

// An origin holds what one robots.txt says to one crawler.
type origin struct {
	originKey
	host *host

	rules *politeness.Robots
	// large says that rules is only a summary, and unparsed that it is still empty. See robots_large.go.
	large, unparsed bool
	fetchedAt       time.Time
	// validUntil is how long rules or refusal stand.
	validUntil time.Time
	// refusal, if set, is the answer to every job, since robots.txt could not be read.
	refusal *Result
	// guarded says that the address guard caused the refusal, so a job that may pass the guard asks again.
	guarded bool

	fetching bool
	waiting  []*job
}

func (j *job) originKey() originKey {
	return originKey{filters.Origin(j.URL), politeness.ProductToken(j.Rules.Settings.UserAgent)}
}

func (f *Frontier) origin(h *host, j *job, now time.Time) *origin {
	key := j.originKey()
	if o := h.origins[key]; o != nil {
		return o
	}
	o := &origin{originKey: key, host: h}
	h.origins[key] = o
	if stored, ok := f.config.Memory.Robots(o.name); ok && !stored.FetchedAt.After(now) {
		o.setRules(stored)
	}
	return o
}

func (o *origin) setRules(robots storage.Robots) {
	o.large, o.refusal = len(robots.Body) > largeRobots, nil
	o.fetchedAt, o.validUntil = robots.FetchedAt, robots.FetchedAt.Add(robotsLife)
	if o.unparsed = o.large; o.unparsed {
		o.rules = &politeness.Robots{}
		return
	}
	o.rules = politeness.ParseRobots(robots.Body, o.token)
	o.host.applyCrawlDelays()
}

// applyCrawlDelays takes the longest Crawl-delay of a host's origins.
func (h *host) applyCrawlDelays() {
	var longest time.Duration
	for _, o := range h.origins {
		if o.rules != nil {
			longest = max(longest, o.crawlDelay())
		}
	}
	h.pace.CrawlDelay = longest
}

func (o *origin) crawlDelay() time.Duration {
	if o.unparsed {
		return o.host.pace.CrawlDelay // The stored one.
	}
	return o.rules.CrawlDelay()
}

// admit is the robots gate. A job that does not pass has been finished, or
// waits for robots.txt; the caller then schedules the host.
func (f *Frontier) admit(h *host, j *job, now time.Time) bool {
	if j.IgnoreRobots {
		return true
	}
	o := f.origin(h, j, now)
	if o.guarded {
		if allowPrivate, _ := j.trust(); allowPrivate {
			o.guarded, o.validUntil = false, time.Time{}
		}
	}
	switch {
	case !now.Before(o.validUntil) && !o.standsForOneRequest(j, now):
		o.waiting = append(o.waiting, j)
		if !o.fetching {
			o.fetching = true
			h.queue.push(o.robotsJob(j, nil))
		}
		return false
	case o.refusal != nil:
		f.finish(j, new(*o.refusal), now)
		return false
	case j.allowedBy == o.rules, o.large:
		return true
	}
	verdict := o.rules.Check(filters.RequestTarget(j.URL))
	if !verdict.Allowed {
		f.finish(j, o.disallowed(verdict), now)
		return false
	}
	j.allowedBy = o.rules
	return true
}

func (o *origin) disallowed(verdict politeness.Verdict) *Result {
	result := refusal(filters.RobotsDisallow, fmt.Sprintf("%s (line %d of %s/robots.txt)", verdict.Rule, verdict.Line, o.name))
	result.Robots = o.rules
	return result
}

// standsForOneRequest reports whether an expired robots.txt stands for one request,
// because its Crawl-delay has allowed none since it was read. Otherwise a daily
// run would never get past reading it again.
func (o *origin) standsForOneRequest(j *job, now time.Time) bool {
	return o.rules != nil && o.crawlDelay() > min(j.Rules.MaxWait, robotsLife/2) &&
		!o.host.lastResponse.After(o.fetchedAt) && now.Sub(o.fetchedAt) < robotsMaxAge
}

// robotsJob returns the job that fetches robots.txt under the rules of another job.
func (o *origin) robotsJob(under *job, via *redirect.Chain) *job {
	// One byte more lets the parser tell that the last line was cut.
	request := fetch.Request{URL: o.name + "/robots.txt", Purpose: fetch.AsPrefix, MaxBody: politeness.MaxRobotsSize + 1}
	j := newJob(under.ctx, Task{Request: request, Rules: under.Rules, Via: via, IgnoreRobots: true, Untrusted: under.Untrusted})
	j.robotsOf = o
	return j
}

// followRobots queues the next hop of a robots.txt that redirected, and reports whether there is one.
func (f *Frontier) followRobots(j *job, result *Result, now time.Time) bool {
	chain := j.Via
	if chain == nil {
		chain = redirect.NewChain(j.URL, robotsRedirects)
	}
	if _, err := chain.Follow(&result.Outcome); err != nil {
		return false
	}
	next := f.host(filters.Host(result.Location))
	for _, r := range j.robotsOf.host.runs {
		next.join(r)
	}
	next.queue.push(j.robotsOf.robotsJob(j, chain))
	f.schedule(next, now)
	return true
}

// robotsDone applies RFC 9309, section 2.3.1, and lets the waiting jobs go on.
func (f *Frontier) robotsDone(j *job, result *Result, now time.Time) {
	o := j.robotsOf
	switch {
	case result.Location != "" && f.followRobots(j, result, now):
		return
	case !result.Until.IsZero():
		for _, waiting := range o.release() {
			f.finish(waiting, new(*result), now)
		}
		return
	case result.Reason == filters.PrivateAddress && j.Via == nil:
		o.guarded = j.guarded
		o.refusal, o.validUntil = refusal(result.Reason, result.Detail), now.Add(robotsRetry)
	case result.Reason == filters.PrivateAddress || result.Failed() || politeness.IsFailure(result.Status):
		o.refusal, o.validUntil = nil, now.Add(robotsRetry)
		if o.rules == nil || now.Sub(o.fetchedAt) > robotsMaxAge {
			o.refusal = refusal(filters.RobotsUnreachable, j.URL+": "+result.Detail)
		}
	case result.Reason == filters.Challenge:
		// The file is behind the check, so the last rules stand, and it is soon asked for again.
		o.refusal, o.validUntil = nil, now.Add(robotsRetry)
		if o.rules == nil {
			o.rules = &politeness.Robots{}
		}
	default:
		// Any other status, or too many redirects, means that there are no rules.
		robots := storage.Robots{Origin: o.name, Body: result.Bytes, FetchedAt: now}
		o.setRules(robots)
		f.config.Memory.SaveRobots(robots)
		if o.large {
			f.callbacks = append(f.callbacks, f.config.Memory.AwaitRoom)
		}
	}
	for _, waiting := range o.release() {
		if f.admit(o.host, waiting, now) {
			o.host.queue.push(waiting)
		}
	}
	f.schedule(o.host, now)
}

func (o *origin) release() []*job {
	waiting := o.waiting
	o.waiting, o.fetching = nil, false
	return waiting
}

func (h *host) awaitsRobots() bool {
	for _, o := range h.origins {
		if o.fetching {
			return true
		}
	}
	return false
}
