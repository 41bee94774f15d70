package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
)

const (
	// A visit that has been lost this often may be what kills its workers.
	suspectLosses = 2
	// closingWait is how long a coordinator that is stopping waits for the outcomes under way.
	closingWait = time.Second
)

// CoordinatorConfig holds the settings of a Coordinator.
type CoordinatorConfig struct {
	Broker Broker
	// Version is the one that a worker must have.
	Version string
	// Reserve must make it durable that requests may be under way until horizon,
	// so that a successor waits for them. No visit is granted that outlasts it.
	Reserve func(horizon time.Time) error
}

// A Coordinator has a queue's visits made by the workers on a broker. It stands
// where a [fetch.Fetcher] stands in a single process.
type Coordinator struct {
	config CoordinatorConfig
	link   *link
	// id is new in each process, so an outcome never reaches another crawl, or a later run of this one.
	id string
	// suspects lets out one suspect visit at a time, so that only the guilty one is lost again.
	suspects chan struct{}
	// reserved is the horizon that is durable. Only the handler of claims uses it.
	reserved time.Time

	mu     sync.Mutex
	roster roster
	// offered holds the leases that await a claim, and granted the rest, by fence.
	offered, granted map[uint64]*lease
	// arriving counts the bytes set aside for outcomes that come in several parts.
	arriving int
	closing  bool
	// unclaimedSince is when offers began to go unclaimed beside idle workers, or zero.
	unclaimedSince time.Time
	stallReported  bool
}

// A lease is a visit on its way to a worker and back.
type lease struct {
	visit     fetch.Visit
	offeredAt time.Time
	// ended takes the one outcome.
	ended chan fetch.Outcome

	worker *member
	ticket uint64
	// received holds the parts of the outcome so far. Its capacity is the whole.
	received []byte
}

// NewCoordinator connects to the broker. The caller must call Work.
func NewCoordinator(config CoordinatorConfig) (*Coordinator, error) {
	return newCoordinator(config, usualTiming())
}

func newCoordinator(config CoordinatorConfig, timing timing) (*Coordinator, error) {
	l, err := connect(config.Broker, "tiptoe coordinator", timing)
	if err != nil {
		return nil, err
	}
	c := &Coordinator{
		config: config, link: l, id: rand.Text(), suspects: make(chan struct{}, 1),
		roster: newRoster(config.Version, timing, time.Now()), offered: map[uint64]*lease{}, granted: map[uint64]*lease{},
	}
	err = errors.Join(
		listen(l, beatSubject, c.hear),
		listen(l, claimSubject(c.id), c.answerClaim),
		listen(l, partSubject(c.id), c.answerPart),
	)
	if err != nil {
		l.close()
		return nil, err
	}
	tell(l, rollCallSubject, c.id)
	return c, nil
}

// Work hands out the queue's visits, so many at a time, until ctx ends or the
// queue or the link fails. It then closes the link.
func (c *Coordinator) Work(ctx context.Context, queue fetch.Queue, concurrency int) error {
	defer c.link.close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.watch(ctx) })
	for range concurrency {
		group.Go(func() error {
			for {
				visit, err := queue.Lease(ctx)
				if err != nil {
					return err
				}
				outcome, err := c.delegate(ctx, visit)
				if err != nil {
					return err
				}
				if err := queue.Report(ctx, outcome); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// delegate offers a visit and waits for its outcome. If it returns an error,
// a worker may still be making the request.
func (c *Coordinator) delegate(ctx context.Context, visit fetch.Visit) (fetch.Outcome, error) {
	if visit.Losses >= suspectLosses {
		select {
		case c.suspects <- struct{}{}:
			defer func() { <-c.suspects }()
		case <-time.After(c.link.timing.offerLife):
			return unsent(visit.Fence), nil
		case <-ctx.Done():
			return unsent(visit.Fence), nil
		}
	}
	l := &lease{visit: visit, offeredAt: time.Now(), ended: make(chan fetch.Outcome, 1)}
	c.mu.Lock()
	if c.closing {
		c.mu.Unlock()
		return unsent(visit.Fence), nil
	}
	c.offered[visit.Fence] = l
	staffed := c.roster.staffed()
	c.mu.Unlock()
	if staffed {
		c.offer(visit.Fence)
	}

	select {
	case outcome := <-l.ended:
		return outcome, nil
	case <-ctx.Done():
	}
	// Each outcome that still comes spares the next run a wait for its deadline.
	select {
	case outcome := <-l.ended:
		return outcome, nil
	case <-time.After(closingWait):
		return fetch.Outcome{}, ctx.Err()
	}
}

func unsent(fence uint64) fetch.Outcome { return fetch.Outcome{Fence: fence, Lost: true, Unsent: true} }

func (c *Coordinator) offer(fence uint64) {
	tell(c.link, offerSubject(c.config.Version), offer{c.id, fence})
}

// withdraw ends a lease that awaits a claim. The queue leases its visit again if
// that is still wanted, and still allowed.
func (c *Coordinator) withdraw(l *lease) {
	delete(c.offered, l.visit.Fence)
	l.ended <- unsent(l.visit.Fence)
}

// Horizon returns the time until which a worker may be making a request whose
// outcome has not come, or zero if there is none. It is final once Work has returned.
func (c *Coordinator) Horizon() (horizon time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.granted {
		if over := c.overAt(l); over.After(horizon) {
			horizon = over
		}
	}
	return horizon
}

// overAt returns when a lease's deadline has passed on every acceptable clock.
func (c *Coordinator) overAt(l *lease) time.Time { return l.visit.Deadline.Add(c.link.timing.skew) }
