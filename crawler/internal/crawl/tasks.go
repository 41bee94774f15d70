package crawl

import (
	"errors"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/trap"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A request is a URL that the crawl has in the frontier.
type request struct {
	// record is the URL's record from before the request.
	record storage.URL
	host   *urlqueue.Host
	// via is set if the URL is the target of a redirect.
	via *redirectChain
	// conditional says that the stored page's validators go with it.
	conditional bool
}

// hops returns the records of the redirects that led to the URL.
func (r *request) hops() []storage.URL {
	if r.via == nil {
		return nil
	}
	return r.via.hops
}

// hostTasks are tasks for one host, which share a context.
type hostTasks struct {
	host  *urlqueue.Host
	tasks []frontier.Task
}

// refill moves waiting URLs from the hosts' logs into the frontier.
func (c *Crawl) refill(hosts []*urlqueue.Host) error {
	for _, h := range hosts {
		records, err := c.queue.ReadBacklog(h)
		if err != nil {
			return err
		}
		c.step(func(b *batch) {
			c.queue.Refill(h, records, func(e urlqueue.Entry, u storage.URL) {
				if c.links.cut(b, e, u) {
					return
				}
				r := &request{record: u, conditional: !u.FetchedAt.IsZero()}
				if u.Redirected && u.FetchedAt.IsZero() {
					r.via = storedChain(c.env.DB, u)
				}
				c.links.start(b, e, r)
			})
		})
	}
	return nil
}

// tasksFor returns the tasks for the URLs that a step has started. Those that a hook must allow are added later.
func (c *Crawl) tasksFor(b *batch) (groups []hostTasks) {
	for _, r := range b.started {
		task := c.task(b, r)
		if c.options.Hooks.Allow != nil && !c.scope.IsSeed(task.URL) {
			b.calls = append(b.calls, func() error { return c.addIfAllowed(r, task) })
			continue
		}
		if c.renderer.reuseShell(task) {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1].host != r.host {
			groups = append(groups, hostTasks{host: r.host})
		}
		last := &groups[len(groups)-1]
		last.tasks = append(last.tasks, task)
	}
	return groups
}

func (c *Crawl) addIfAllowed(r *request, task frontier.Task) error {
	u, err := c.env.DB.URL(r.record.ID)
	switch {
	case err != nil || r.host.Context().Err() != nil:
	case c.options.Hooks.Allow(u):
		c.env.Frontier.Add(r.host.Context(), task)
	default:
		task.Done(&frontier.Result{Outcome: fetch.Outcome{Reason: filters.Excluded, Detail: "the program that ran the crawl refused it"}})
	}
	return err
}

func (c *Crawl) task(b *batch, r *request) frontier.Task {
	u := r.record
	failed := u.State == storage.StateFailed || u.Reason == filters.HostPaused
	seed := c.settingsFor(b, u)
	rules := c.rules.of(seed.Network)
	task := frontier.Task{
		Request:        fetch.Request{URL: u.URL, Expect: u.Expect, Login: c.scope.Login(u.URL), Documents: seed.Documents},
		Rules:          rules,
		Untrusted:      seed.Untrusted,
		Background:     true,
		FailedBefore:   u.Attempts > 0 && failed && u.Reason != filters.RedirectLoop,
		PutOff:         c.putOff[u.ID],
		Done:           func(result *frontier.Result) { c.done(r, rules, result) },
		OnFirstFailure: func() { c.step(func(*batch) { c.queue.NoteFailure(r.host) }) },
	}
	delete(c.putOff, u.ID)
	task.Seed, task.Lines = c.scope.IsSeed(u.URL), u.Expect == "" && trap.Watches(u.URL) && c.links.traps.appliesTo(u.URL)
	if u.LowYieldShape != 0 {
		verdict, _ := c.links.traps.verdict(u)
		task.Last, c.links.traps.active[u.URL] = verdict == trap.Last, r
	}
	if r.via != nil {
		task.Via = r.via.Chain
	}
	if r.conditional {
		page, err := c.env.DB.Page(u.ID)
		if !errors.Is(err, storage.ErrNotFound) {
			c.links.fail(err)
		}
		task.ETag, task.LastModified = page.Header.Get("ETag"), page.Header.Get("Last-Modified")
		// A stored document stays one, even if this crawl does not ask for new ones.
		if group := formats.GroupOf(page.URL, page.Header.Get("Content-Type")); group != "" {
			task.Documents = append(slices.Clone(task.Documents), group)
		}
	}
	if u.State == storage.StateFeed {
		feed, _ := c.env.DB.Feed(u.URL) // Without it, the request is merely unconditional.
		poll.AskIfChanged(&task.Request, feed.Polling, task.Rules.Settings.Strict)
		task.Expect = filters.Feed
	}
	c.renderer.intercept(r, &task)
	return task
}

// settingsFor returns the seed whose settings hold for a URL. A feed or a sitemap
// outside every seed's area gets those of the page that led to it.
func (c *Crawl) settingsFor(b *batch, u storage.URL) storage.Seed {
	for range redirect.MaxHops {
		if seed, ok := c.scope.SettingsFor(u.URL); ok {
			return seed
		}
		var err error
		if at := slices.IndexFunc(b.records, func(other storage.URL) bool { return other.ID == u.ReferrerID }); at >= 0 {
			u = b.records[at]
		} else if u, err = c.env.DB.URL(u.ReferrerID); err != nil {
			break
		}
	}
	return c.scope.Seeds()[0].Stored
}

// seedRules makes the frontier's rules for each seed's settings, once.
type seedRules struct {
	common frontier.Rules
	custom func(storage.NetworkSettings) frontier.Rules
	made   map[storage.NetworkSettings]*frontier.Rules
}

func newSeedRules(env *run.Env, custom func(storage.NetworkSettings) frontier.Rules, limit *frontier.Limit) *seedRules {
	s := &seedRules{common: *env.Rules, custom: custom, made: map[storage.NetworkSettings]*frontier.Rules{}}
	s.common.Limit = limit
	return s
}

func (s *seedRules) of(settings storage.NetworkSettings) *frontier.Rules {
	if s.custom == nil { // Only the way of rendering is then a seed's own.
		settings = storage.NetworkSettings{Render: settings.Render}
	}
	if s.made[settings] == nil {
		rules := s.common
		rules.Settings.Render = settings.Render
		if s.custom != nil {
			rules = s.custom(settings)
		}
		rules.Limit, s.made[settings] = s.common.Limit, &rules
	}
	return s.made[settings]
}
