// Package revisit decides which pages a run of a scheduled crawl asks for again. It does no I/O.
package revisit

import "time"

// MaxRuns is the most runs of a scheduled crawl between two visits to a page.
const MaxRuns = 8

// A Plan is the choice of one run.
type Plan struct {
	// Every is the time between runs, and Now the start of this one.
	Every time.Duration
	Now   time.Time
}

// Due reports whether to ask for a page that was last fetched at one time, and
// had then been the same since another. The page waits for half as long as it
// had stayed the same, so one that changes often is asked for in every run.
func (p Plan) Due(fetched, sameSince time.Time) bool {
	return p.isLastRunBefore(fetched, fetched.Sub(sameSince)/2)
}

// Overdue is Due for a page that is believed to be the same: it waits as long as any may.
func (p Plan) Overdue(fetched time.Time) bool {
	return p.isLastRunBefore(fetched, MaxRuns*p.Every)
}

func (p Plan) isLastRunBefore(fetched time.Time, wait time.Duration) bool {
	if wait = min(wait, MaxRuns*p.Every); wait < p.Every*3/2 || fetched.After(p.Now.Add(p.Every)) {
		return true
	}
	// A wait is near a whole or a half number of runs. The line is drawn between those,
	// so that a run that starts a little early or late makes the same choice.
	return p.Now.Add(p.Every * 3 / 4).After(fetched.Add(wait))
}

// A LastModRecord counts how the dates in a site's sitemaps have proved lately.
type LastModRecord struct{ Right, Wrong int }

// Add counts one visit to a page. claimed says that its date had changed since
// the visit before, and changed that the page had. A page that stays the same
// under the same date proves nothing, since a sitemap that is never updated says that too.
func (r *LastModRecord) Add(claimed, changed bool) {
	if claimed && changed {
		r.Right++
	} else if claimed != changed {
		r.Wrong++
	}
}

// Fade scales the counts down, so that later runs can outweigh them.
func (r *LastModRecord) Fade() {
	const remembered = 20
	if total := r.Right + r.Wrong; total > remembered {
		r.Right = r.Right * remembered / total
		r.Wrong = remembered - r.Right
	}
}

// Trusted reports whether the dates have foretold three changes, and been right four times in five.
func (r LastModRecord) Trusted() bool { return r.Right >= 3 && r.Right >= 4*r.Wrong }
