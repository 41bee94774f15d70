package cluster

import (
	"fmt"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
)

const (
	// reserveAhead is how far the horizon is moved at once, so that few grants wait for a commit.
	reserveAhead = 2 * time.Second
	// maxArriving bounds the outcomes that are half here, unless there is only one.
	maxArriving = 256 << 20
)

// answerClaim gives a worker the visit whose offer it took.
func (c *Coordinator) answerClaim(claim claim, replyTo string) {
	l, refused := c.assign(claim, time.Now())
	if l == nil {
		tell(c.link, replyTo, grant{Refused: refused})
		return
	}
	if over := c.overAt(l); over.After(c.reserved) {
		if err := c.config.Reserve(over.Add(reserveAhead)); err != nil {
			c.link.end(err)
			return
		}
		c.reserved = over.Add(reserveAhead)
	}
	data, err := c.link.Marshal(grant{Visit: &l.visit})
	if limit := c.link.conn.MaxPayload(); err != nil || int64(len(data)) > limit {
		tell(c.link, replyTo, grant{})
		c.mu.Lock()
		defer c.mu.Unlock()
		c.settle(l, fetch.Outcome{Reason: filters.TooLarge, Detail: fmt.Sprintf("the request does not fit the broker's max_payload of %d bytes", limit)})
		return
	}
	_ = c.link.conn.Publish(replyTo, data) // If it is lost, the lease lapses.
}

// assign starts the lease's clock, so a wait for a free worker costs it nothing.
func (c *Coordinator) assign(claim claim, now time.Time) (l *lease, refused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unclaimedSince = time.Time{}
	if l = c.offered[claim.Fence]; l == nil {
		return nil, false
	}
	// The claim's own clock counts too, since it may have been set since the last beat.
	worker := c.roster.members[claim.Worker]
	if worker == nil || !worker.usable() || claim.Clock.Sub(now).Abs() > c.link.timing.skew {
		c.offer(claim.Fence) // For another worker.
		return nil, true
	}
	delete(c.offered, claim.Fence)
	l.worker, l.ticket = worker, claim.Ticket
	l.visit.Deadline = now.Add(l.visit.Settings.Timeout + c.link.timing.slack)
	c.granted[l.visit.Fence] = l
	worker.busy++
	return l, false
}

// answerPart takes in a part of an outcome, which may be a repeat.
func (c *Coordinator) answerPart(p part, replyTo string) {
	l, whole, receipt := c.collect(p)
	// Until it has the receipt, the worker's beats keep the lease from lapsing.
	defer tell(c.link, replyTo, receipt)
	if l == nil {
		return
	}
	var outcome fetch.Outcome
	if err := c.link.Unmarshal(whole, &outcome); err != nil {
		outcome = fetch.Outcome{Reason: filters.Network, Detail: "the worker's report could not be read: " + err.Error()}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle(l, outcome)
}

// collect returns a lease and its encoded outcome once the last part has come.
func (c *Coordinator) collect(p part) (*lease, []byte, receipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.granted[p.Fence]
	switch {
	case l == nil, p.Size < len(p.Data), p.Size > maxOutcome(&l.visit):
		return nil, nil, receipt{Ended: true}
	case p.Size == len(p.Data):
		return l, p.Data, receipt{Ended: true}
	case l.received == nil && (c.arriving == 0 || p.Size <= maxArriving-c.arriving):
		l.received = make([]byte, 0, p.Size)
		c.arriving += p.Size
	}
	if p.Offset == len(l.received) && len(p.Data) <= cap(l.received)-p.Offset {
		l.received = append(l.received, p.Data...)
	}
	if len(l.received) < p.Size {
		return nil, nil, receipt{Next: len(l.received)}
	}
	return l, l.received, receipt{Ended: true}
}

// settle ends a granted lease, unless it has ended already.
func (c *Coordinator) settle(l *lease, outcome fetch.Outcome) {
	if c.granted[l.visit.Fence] != l {
		return
	}
	delete(c.granted, l.visit.Fence)
	c.arriving -= cap(l.received)
	if l.worker.busy--; !outcome.Lost {
		l.worker.visits++
	}
	outcome.Fence = l.visit.Fence
	l.ended <- outcome
}
