package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
)

// leavingWait is how long a worker that is asked to stop may take to finish its visits.
const leavingWait = 30 * time.Second

// WorkerConfig holds the settings of a Worker.
type WorkerConfig struct {
	Broker        Broker
	Version, Name string
	Concurrency   int
	// AllowPrivate lets a visit that may reach a private address do so.
	AllowPrivate bool
}

// A Worker is a [fetch.Queue] that draws on every coordinator on a broker.
type Worker struct {
	config WorkerConfig
	link   *link
	id     string
	// clock is what the worker tells coordinators of the time.
	clock  func() time.Time
	offers *offerSource
	uplink *uplink
	// staying ends when the worker starts to leave.
	staying context.Context
	leave   context.CancelFunc

	mu sync.Mutex
	// held holds the visits that are claimed and not yet reported, by ticket. A
	// ticket stands in for the fence, since two coordinators' fences may be equal.
	held       map[uint64]holding
	lastTicket uint64
}

// A holding is what a worker must remember of a visit to report it.
type holding struct {
	coordinator string
	fence       uint64
	maxOutcome  int
	// allowsPrivate is the coordinator's word, whatever the worker's own.
	allowsPrivate bool
}

// NewWorker connects to the broker. The caller must call Run.
func NewWorker(config WorkerConfig) (*Worker, error) { return newWorker(config, usualTiming()) }

func newWorker(config WorkerConfig, timing timing) (*Worker, error) {
	l, err := connect(config.Broker, "tiptoe worker "+config.Name, timing)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		config: config, link: l, id: rand.Text(), clock: time.Now, held: map[uint64]holding{},
		offers: newOfferSource(l, config.Version), uplink: newUplink(),
	}
	w.staying, w.leave = context.WithCancel(l.lifetime)
	if err = w.offers.ensureConsumer(l.lifetime); err != nil && !l.canDoWithoutStream(err) {
		l.close()
		return nil, err
	}
	return w, nil
}

// Run announces the worker and calls work, which leases from it and reports to
// it. When ctx ends, the visits under way are finished before work's context
// ends. Run then closes the link.
func (w *Worker) Run(ctx context.Context, work func(context.Context, fetch.Queue) error) error {
	defer w.link.close()
	err := errors.Join(
		listen(w.link, rollCallSubject, func(string, string) { w.beat() }),
		listen(w.link, adviceSubject(w.id), func(problem, _ string) {
			w.link.notify("A coordinator gives this worker no visits: %s.", problem)
		}),
	)
	if err != nil {
		return err
	}
	w.beat()
	w.link.notify("Worker %s is taking visits from the broker at %s.", w.config.Name, w.link.name)

	group, working := errgroup.WithContext(w.link.lifetime)
	group.Go(func() error { return work(working, w) })
	group.Go(func() error {
		watching, stop := context.WithCancel(working)
		defer context.AfterFunc(w.staying, stop)()
		w.offers.watch(watching)
		return nil
	})
	group.Go(func() error {
		for ; working.Err() == nil; w.beat() {
			rest(working, w.link.timing.beat)
		}
		return nil
	})
	group.Go(func() error {
		select {
		case <-ctx.Done():
			w.finish(working)
		case <-working.Done():
		}
		return context.Cause(ctx)
	})
	err = group.Wait()
	if cause := context.Cause(w.link.lifetime); cause != nil {
		return cause
	}
	return err
}

// finish takes no more visits, and waits until those under way are reported.
func (w *Worker) finish(ctx context.Context) {
	w.leave()
	w.beat()
	if held := len(w.tickets()); held > 0 {
		w.link.notify("Finishing the visits under way (%d); interrupt again to drop them.", held)
	}
	ctx, cancel := context.WithTimeout(ctx, leavingWait)
	defer cancel()
	for len(w.tickets()) > 0 && w.link.conn.IsConnected() && ctx.Err() == nil {
		rest(ctx, retryWait/10)
	}
}

func (w *Worker) beat() {
	tell(w.link, beatSubject, beat{
		ID: w.id, Name: w.config.Name, Version: w.config.Version, Clock: w.clock(),
		Concurrency: w.config.Concurrency, Tickets: w.tickets(), Leaving: w.staying.Err() != nil,
	})
}

func (w *Worker) tickets() []uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.held))
}

// newTicket returns a ticket that is held already, or false if the worker is leaving.
func (w *Worker) newTicket() (uint64, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.staying.Err() != nil {
		return 0, false
	}
	w.lastTicket++
	w.held[w.lastTicket] = holding{}
	return w.lastTicket, true
}

func (w *Worker) drop(ticket uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.held, ticket)
}
