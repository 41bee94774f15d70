package crawl

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/storage"
)

// maxUnreported is how many records may wait for the hooks before the crawl makes no more requests.
const maxUnreported = 1024

// Hooks are called one at a time, on a goroutine of their own, with no lock or
// host held. Each is given a record that is on disk. Any of them may be nil.
type Hooks struct {
	// OnURL is given each final record.
	OnURL func(storage.URL)
	// OnPage is given the record of each page that was stored. An error ends the crawl.
	OnPage func(storage.URL) error
	// Allow is asked before each URL but a seed is requested.
	Allow func(storage.URL) bool
}

// A batch is all that follows from one step. It is written in one transaction,
// so a page is never marked done without its links.
type batch struct {
	records []storage.URL
	// added holds the indexes of the records whose URLs are new.
	added  []int
	writes []func(*storage.Tx)
	size   int
	// final holds the records to count and report.
	final []storage.URL
	// started holds the URLs to hand to the frontier.
	started []*request
	// guesses holds tasks for URLs that have no record.
	guesses []frontier.Task
	// calls holds what to do on the hooks' goroutine once the batch is on disk.
	calls []func() error
}

// record adds the record of a URL, whose entry says whether it is new to its log.
func (b *batch) record(e urlqueue.Entry, u storage.URL) {
	if !e.Known {
		b.added = append(b.added, len(b.records))
	}
	b.records = append(b.records, u)
}

// selectRecords yields the records of the new URLs, or else the others.
func (b *batch) selectRecords(added bool) iter.Seq[storage.URL] {
	return func(yield func(storage.URL) bool) {
		for i, u := range b.records {
			if _, isNew := slices.BinarySearch(b.added, i); isNew == added && !yield(u) {
				return
			}
		}
	}
}

func (b *batch) write(change func(*storage.Tx)) { b.writes = append(b.writes, change) }

// An output takes a crawl's batches to the disk and then to its hooks. It also
// sets how many requests the crawl may make at once, so that neither the page
// limit nor a slow hook holds up any other run.
type output struct {
	env   *run.Env
	log   *run.Log
	hooks Hooks
	limit *frontier.Limit
	// wake is called when the hooks have nothing left to do.
	wake func()

	mu      sync.Mutex
	changed sync.Cond
	// calls holds the hook calls that are due. backlog counts those, and uncommitted the ones still to come.
	calls                []func() error
	backlog, uncommitted int
	concurrency          int
	rendering            int
	pagesLeft            int
	closed               bool
	failure              error
	hookRunner           sync.WaitGroup
}

func newOutput(env *run.Env, log *run.Log, options Options, wake func()) *output {
	o := &output{env: env, log: log, hooks: options.Hooks, wake: wake, concurrency: options.Concurrency, pagesLeft: math.MaxInt}
	if options.MaxPages > 0 {
		o.pagesLeft = options.MaxPages
	}
	o.limit, o.changed.L = env.Frontier.NewLimit(o.allowedVisits()), &o.mu
	o.hookRunner.Go(o.runHooks)
	return o
}

func (o *output) allowedVisits() int {
	if o.backlog >= maxUnreported || o.rendering >= maxToRender {
		return 0
	}
	return min(o.concurrency, max(o.pagesLeft-o.rendering, 0))
}

// update changes the counts, and the crawl's limit with them.
func (o *output) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.allowedVisits()
	change()
	if visits := o.allowedVisits(); visits != before {
		o.limit.Set(visits)
	}
	o.changed.Broadcast()
}

// countPage takes a page from the crawl's budget. Its host is still leased, so no request can slip past.
func (o *output) countPage() { o.update(func() { o.pagesLeft-- }) }

// submit gives a batch to the writer. It does not keep b.records or b.added.
func (o *output) submit(b batch) {
	const recordSize = 288 // In memory, with its address.
	if len(b.records)+len(b.writes)+len(b.final)+len(b.calls) == 0 {
		return
	}
	addNew, size := o.env.DB.LogIndex().Add(len(b.added), b.selectRecords(true))
	known, writes, final, calls := slices.Collect(b.selectRecords(false)), b.writes, b.final, b.calls
	change := writer.Change{Size: b.size + size + recordSize*len(known), Apply: func(tx *storage.Tx) {
		addNew(tx)
		for _, u := range known {
			tx.PutURL(u)
		}
		for _, write := range writes {
			write(tx)
		}
		for _, u := range final {
			o.log.Count(tx, storage.Tally{Outcome: string(u.State), Reason: u.Reason, Example: u.URL, Detail: u.Detail})
			if o.hooks.OnURL != nil && u.State != storage.StateQueued {
				u = tx.WithReferrer(u)
				calls = append(calls, func() error { o.hooks.OnURL(u); return nil })
			}
		}
	}}
	if len(calls) > 0 || o.hooks.OnURL != nil && len(final) > 0 {
		o.update(func() { o.uncommitted++ })
		change.Committed = func() {
			o.update(func() {
				o.calls, o.backlog, o.uncommitted = append(o.calls, calls...), o.backlog+len(calls), o.uncommitted-1
			})
			o.wake()
		}
	}
	o.env.Writer.Submit(change)
}

func (o *output) runHooks() {
	for {
		o.mu.Lock()
		for len(o.calls) == 0 && !o.closed {
			o.changed.Wait()
		}
		calls := o.calls
		o.calls = nil
		o.mu.Unlock()
		if len(calls) == 0 {
			return
		}
		for _, call := range calls {
			err := call()
			o.update(func() { o.backlog, o.failure = o.backlog-1, cmp.Or(o.failure, err) })
		}
		o.wake()
	}
}

// mayQueueMore reports whether a hook that can add to the queue has yet to run.
func (o *output) mayQueueMore() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.hooks.OnPage != nil && o.backlog+o.uncommitted > 0
}

func (o *output) isStalled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog >= maxUnreported
}

func (o *output) err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure
}

// awaitBacklog waits until at most so many calls are due.
func (o *output) awaitBacklog(most int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog > most {
		o.changed.Wait()
	}
}

// drain commits what has been submitted, and waits for its hooks.
func (o *output) drain(ctx context.Context) error {
	err := o.env.Writer.Flush(ctx)
	o.awaitBacklog(0)
	return err
}

// close waits for the hooks' goroutine, and lets the frontier drop the crawl's last tasks.
func (o *output) close() {
	o.update(func() { o.closed = true })
	o.hookRunner.Wait()
	o.limit.Lift()
}
