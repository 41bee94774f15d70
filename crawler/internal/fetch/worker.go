package fetch

import (
	"context"
	"net/http/httptrace"
	"time"

	"golang.org/x/sync/errgroup"
)

// Work makes the queue's visits, so many at a time, until ctx ends or the queue fails.
func (f *Fetcher) Work(ctx context.Context, queue Queue, concurrency int) error {
	group, ctx := errgroup.WithContext(ctx)
	for range concurrency {
		group.Go(func() error {
			for {
				visit, err := queue.Lease(ctx)
				if err != nil {
					return err
				}
				if err := f.visit(ctx, queue, visit); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

func (f *Fetcher) visit(ctx context.Context, queue Queue, visit Visit) error {
	body := f.memory.newBuffer()
	// A large outcome counts against memory until the queue has taken it.
	defer body.release()

	outcome := Outcome{Fence: visit.Fence}
	started := time.Now()
	complete := f.request(withDeadlineCheck(ctx, &visit), &visit, &outcome, body)
	ended := time.Now()
	if visit.lapsed(ended) {
		// This process was held up, so what it saw says nothing about the host.
		outcome = Outcome{Fence: visit.Fence, Lost: true}
	} else if complete {
		f.Route(ctx, &visit, &outcome, body.data)
	}
	outcome.Lost = outcome.Lost || ctx.Err() != nil
	outcome.Took, outcome.Since = ended.Sub(started)-body.waited, time.Since(ended)
	return queue.Report(ctx, outcome)
}

func (v *Visit) lapsed(now time.Time) bool { return !v.Deadline.IsZero() && !now.Before(v.Deadline) }

// withDeadlineCheck reads the clock again just before the request is written. A
// process that was frozen while it connected may wake ahead of its timers.
func withDeadlineCheck(ctx context.Context, v *Visit) context.Context {
	if v.Deadline.IsZero() {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if v.lapsed(time.Now()) {
			_ = got.Conn.Close()
		}
	}})
}
