package frontier

import (
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// A large robots.txt can take milliseconds to match one URL, and megabytes once
// it is parsed. So it is matched outside the frontier's lock, for a few jobs at
// a time as their turn comes. Only the latest such files stay parsed, and the
// others are read from Memory again.
const (
	largeRobots = 8 << 10
	// parsedRobots bounds the sizes of the large files that stay parsed.
	parsedRobots = 4 << 20
	// One check takes so many jobs, for about so long, and so many run at once.
	checkJobs, checkTime, checkSlots = 1024, 20 * time.Millisecond, 2
)

// A parsedFile is the whole of a large robots.txt.
type parsedFile struct {
	// summary is the [origin.rules] that it stands behind.
	summary, rules *politeness.Robots
	size           int
}

// A robotsCheck is the work of matching some of a host's jobs.
type robotsCheck struct {
	origin *origin
	// file has no rules until body is parsed.
	file     parsedFile
	body     []byte
	jobs     []*job
	verdicts []politeness.Verdict
}

// uncheckedOrigin returns a job's origin, if that has a large robots.txt which has yet to allow the job.
func (h *host) uncheckedOrigin(j *job) *origin {
	if j.IgnoreRobots {
		return nil
	}
	if o := h.origins[j.originKey()]; o != nil && o.large && j.allowedBy != o.rules {
		return o
	}
	return nil
}

// startCheck matches the first of an origin's queued jobs. Its host is busy meanwhile.
func (f *Frontier) startCheck(o *origin) {
	o.host.checking = true
	f.background.Go(func() {
		select {
		case f.checkSlots <- struct{}{}:
		case <-f.lifetime.Done():
			return
		}
		f.mu.Lock()
		c, ok := f.newCheck(o)
		f.mu.Unlock()
		if ok {
			c.run()
		}
		<-f.checkSlots

		f.mu.Lock()
		defer f.unlock()
		now := time.Now()
		if !ok {
			o.refusal = refusal(filters.RobotsUnreachable, "the stored copy of "+o.name+"/robots.txt could not be read")
		} else if o.rules == c.file.summary {
			f.applyCheck(c, now)
		}
		o.host.busy, o.host.checking = false, false
		f.schedule(o.host, now)
	})
}

func (f *Frontier) newCheck(o *origin) (c *robotsCheck, ok bool) {
	c = &robotsCheck{origin: o, file: parsedFile{summary: o.rules}}
	if at := slices.IndexFunc(f.parsed, func(file parsedFile) bool { return file.summary == o.rules }); at >= 0 {
		c.file = f.parsed[at]
		f.parsed = slices.Delete(f.parsed, at, at+1)
	} else if stored, ok := f.config.Memory.Robots(o.name); ok {
		c.body, c.file.size = stored.Body, len(stored.Body)
	} else {
		return nil, false
	}
	for _, list := range o.host.queue.lists() {
		for _, j := range *list {
			if len(c.jobs) < checkJobs && o.host.uncheckedOrigin(j) == o {
				c.jobs = append(c.jobs, j)
			}
		}
	}
	return c, true
}

func (c *robotsCheck) run() {
	if c.file.rules == nil {
		c.file.rules = politeness.ParseRobots(c.body, c.origin.token)
	}
	began := time.Now()
	for _, j := range c.jobs {
		if c.verdicts = append(c.verdicts, c.file.rules.Check(filters.RequestTarget(j.URL))); time.Since(began) > checkTime {
			return
		}
	}
}

func (f *Frontier) applyCheck(c *robotsCheck, now time.Time) {
	o := c.origin
	if o.unparsed {
		o.rules, o.unparsed = c.file.rules.WithoutRules(), false
		c.file.summary = o.rules
		o.host.applyCrawlDelays()
	}
	f.parsed = append(f.parsed, c.file)
	size := 0
	for at, file := range slices.Backward(f.parsed) {
		if size += file.size; size > parsedRobots {
			f.parsed = slices.Delete(f.parsed, 0, at+1)
			break
		}
	}

	forbidden := map[*job]politeness.Verdict{}
	for i, verdict := range c.verdicts {
		if verdict.Allowed {
			c.jobs[i].allowedBy = o.rules
		} else {
			forbidden[c.jobs[i]] = verdict
		}
	}
	for _, j := range takeJobs(o.host.queue.lists(), func(j *job) bool { return forbidden[j].Line != 0 }) {
		f.finish(j, o.disallowed(forbidden[j]), now)
	}
}
