// Package sample finds feeds by going from site to site. It samples each site in
// a few requests: its home page, its blogroll and its main feed.
//
// It keeps no queue. A run starts from the seeds and reads from the database
// what an earlier run fetched, which is how it resumes.
package sample

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/crawler/internal/crawl"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	defaultDepth = 1
	// maxCandidates bounds the sites that one step may lead to.
	maxCandidates = 1_000_000
	// A site spends most of its time waiting for its next turn, so several share each slot.
	sitesPerSlot = 16
)

// A Run is one search for feeds.
type Run struct {
	env     *run.Env
	options crawl.Options
	store   *store
	seeds   []*site

	mu sync.Mutex
	// met holds the names of the sites that have been queued, and next those of the coming step.
	met  map[string]bool
	next map[string]*site
	// waiting counts the sites that are queued, and pages the pages that are stored or being fetched.
	waiting, pages int
	limited, held  bool
}

// A site is one site to sample.
type site struct {
	name, home string
	// linked is the page of it that was first linked to, or a seed's home page, and feed what a blogroll gives as its feed.
	linked, feed string
	referrer     storage.URL
	// linkedFrom counts the sites of the step before that link to it.
	linkedFrom int
	// stepsLeft is how many more sites away from it the run may go.
	stepsLeft int
	seed      *seed
	result    storage.URL
}

// A seed holds the settings that the sites behind it share.
type seed struct {
	stored  storage.Seed
	address run.Address
	scope   *filters.Scope
	env     *run.Env
}

// New returns a run that has not started. Of the hooks, it calls OnURL and Allow.
func New(env *run.Env, logs *urlqueue.Logs, options crawl.Options) (*Run, error) {
	r := &Run{env: env, options: options, store: &store{env: env, logs: logs, hooks: options.Hooks}, met: map[string]bool{}}
	for _, stored := range options.Seeds {
		address, err := run.ParseAddress(stored.URL)
		if err != nil {
			return nil, err
		}
		stored.URL = address.URL
		from := &seed{stored: stored, address: address, env: new(*env)}
		if from.scope, err = filters.NewScope(filters.Anywhere, stored.Include, stored.Exclude); err != nil {
			return nil, err
		}
		if options.RulesFor != nil {
			from.env.Rules = new(options.RulesFor(stored.Network))
		}
		name, root := filters.Site(stored.URL)
		r.met[name] = true
		r.seeds = append(r.seeds, &site{name: name, home: stored.URL, linked: root, stepsLeft: *cmp.Or(stored.Depth, new(defaultDepth)), seed: from})
	}
	return r, nil
}

// Run samples the seeds and, step by step, the sites that they link to.
func (r *Run) Run(ctx context.Context) (summary crawl.Summary, err error) {
	if r.store.log, err = r.env.Start(ctx, "crawl"); err != nil {
		return summary, err
	}
	if err = r.store.open(ctx); err == nil {
		for _, s := range r.seeds {
			r.env.Trust(s.seed.address)
			r.store.putSeed(s.seed.stored)
		}
		for sites := r.seeds; len(sites) > 0 && err == nil; sites = r.takeNext() {
			err = r.sampleAll(ctx, sites)
		}
		err = cmp.Or(err, r.store.close(context.WithoutCancel(ctx)))
	}
	ending := storage.EndDone
	if r.limited {
		ending = storage.EndLimit
	} else if r.held {
		ending = storage.EndWaiting
	}
	for _, s := range r.seeds {
		summary.Seeds = append(summary.Seeds, cmp.Or(s.result, storage.URL{URL: s.home, State: storage.StateQueued}))
	}
	summary.Queued = r.Progress().Queued
	summary.Run, err = r.store.log.End(ctx, ending, err)
	return summary, err
}

// Progress returns how far the run has got. Queued counts sites.
func (r *Run) Progress() crawl.Progress {
	progress := r.store.progress()
	r.mu.Lock()
	defer r.mu.Unlock()
	progress.Queued = r.waiting + len(r.next)
	return progress
}

// sampleAll samples sites in order, as far as the limit on pages allows.
func (r *Run) sampleAll(ctx context.Context, sites []*site) error {
	r.mu.Lock()
	r.waiting, r.next = r.waiting+len(sites), map[string]*site{}
	r.mu.Unlock()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var group errgroup.Group
	slots := max(r.options.Concurrency, 1)
	group.SetLimit(slots * min(slots, sitesPerSlot))
	for _, s := range sites {
		if running.Err() != nil {
			break
		}
		// A site's first page is set aside here, so that the most linked sites get the last pages.
		if !r.takePage() {
			_ = group.Wait() // Those under way may give pages back. Errors go to stop.
			if !r.takePage() {
				r.limited = true
				break
			}
		}
		group.Go(func() error {
			if err := (&visit{run: r, site: s, hasPage: true}).sample(running); err != nil {
				stop(err)
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), context.Cause(running))
}

// takePage sets aside one page of the run's limit, if there is one left.
func (r *Run) takePage() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.options.MaxPages > 0 && r.pages == r.options.MaxPages {
		return false
	}
	r.pages++
	return true
}

func (r *Run) returnPage() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pages--
}

// finish queues the sites that a sampled one links to.
func (r *Run) finish(v *visit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held, r.limited = r.held || v.held, r.limited || v.limited
	if !v.held && !v.limited {
		r.waiting--
	}
	// A site that redirects is also known by its new name.
	r.met[v.name] = true
	delete(r.next, v.name)
	for name, found := range v.found {
		known := r.next[name]
		if r.met[name] || known == nil && len(r.next) == maxCandidates {
			continue
		}
		if known == nil {
			known, r.next[name] = found, found
		}
		known.linkedFrom++
		known.feed, known.stepsLeft = cmp.Or(known.feed, found.feed), max(known.stepsLeft, found.stepsLeft)
	}
}

// takeNext returns the sites of the next step, the most linked first.
func (r *Run) takeNext() []*site {
	r.mu.Lock()
	defer r.mu.Unlock()
	sites := slices.SortedFunc(maps.Values(r.next), func(a, b *site) int {
		return cmp.Or(b.linkedFrom-a.linkedFrom, cmp.Compare(a.name, b.name))
	})
	for _, s := range sites {
		r.met[s.name] = true
	}
	r.next = nil
	return sites
}
