package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
)

// maxOvertime is how long after its deadline a live worker may keep a visit, to parse and report it.
const maxOvertime = 10 * time.Minute

// watch looks over the workers and the leases until ctx ends or the link fails.
func (c *Coordinator) watch(ctx context.Context) error {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.closing = true
		for _, l := range c.offered {
			c.withdraw(l)
		}
	}()
	ticker := time.NewTicker(c.link.timing.tick)
	defer ticker.Stop()
	for waiting := false; ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		case <-c.link.lifetime.Done():
			return context.Cause(c.link.lifetime)
		}
		news, staffed := c.review(time.Now(), c.link.conn.IsConnected())
		for _, sentence := range news {
			c.link.notify("%s", sentence)
		}
		if !staffed && !waiting {
			c.link.notify("No workers: waiting for one. Start it with `tiptoe worker --nats %s`.", c.link.name)
		}
		waiting = !staffed
	}
}

// review ends the offers that have expired and the leases that have lapsed.
func (c *Coordinator) review(now time.Time, connected bool) (news []string, staffed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news = c.roster.review(now, connected)
	for _, l := range c.offered {
		if now.Sub(l.offeredAt) > c.link.timing.offerLife {
			c.withdraw(l)
		}
	}
	news = append(news, c.reviewStall(now, connected)...)
	for _, l := range c.granted {
		overtime := now.Sub(c.overAt(l))
		if overtime > maxOvertime || overtime > 0 && !c.roster.mayHold(l.worker, l.ticket, now) {
			c.settle(l, fetch.Outcome{Lost: true})
		}
	}
	return news, c.roster.staffed()
}

// reviewStall returns news if the broker has stopped passing offers to idle workers, or started again.
func (c *Coordinator) reviewStall(now time.Time, connected bool) (news []string) {
	switch {
	case !connected || !c.roster.hasIdleWorker():
		c.unclaimedSince = time.Time{}
		return nil // Other news says why.
	case c.unclaimedSince.IsZero() && c.stallReported && len(c.granted) > 0:
		c.stallReported = false
		return []string{"The workers are taking visits again."}
	case c.unclaimedSince.IsZero() && len(c.offered) > 0:
		c.unclaimedSince = now
	case !c.unclaimedSince.IsZero() && len(c.offered) > 0 && !c.stallReported && now.Sub(c.unclaimedSince) > c.link.timing.silence:
		c.stallReported = true
		return []string{fmt.Sprintf("Workers are idle, but the broker at %s has passed them no offer for %s. Check its stream %s, and the workers' logs.",
			c.link.name, c.link.timing.silence, streamName)}
	}
	return nil
}

// hear takes in a worker's beat.
func (c *Coordinator) hear(b beat, _ string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	staffed := c.roster.staffed()
	if problem := c.roster.hear(b, time.Now()); problem != "" {
		tell(c.link, adviceSubject(b.ID), problem)
	}
	if !staffed && c.roster.staffed() {
		for fence := range c.offered {
			c.offer(fence)
		}
	}
}

// Workers returns the workers that have joined, by name. It is never nil.
func (c *Coordinator) Workers() []Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.roster.statuses()
}
