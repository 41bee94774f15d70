package cluster

import (
	"context"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
)

// Lease implements [fetch.Queue]. A whole timeout fits before the visit's deadline.
func (w *Worker) Lease(ctx context.Context) (fetch.Visit, error) {
	for ctx.Err() == nil {
		if w.staying.Err() != nil {
			<-ctx.Done()
		} else if offer, ok := w.offers.next(ctx); ok {
			if visit, ok := w.claim(ctx, offer); ok {
				return visit, nil
			}
		}
	}
	return fetch.Visit{}, ctx.Err()
}

func (w *Worker) claim(ctx context.Context, offer offer) (fetch.Visit, bool) {
	ticket, ok := w.newTicket()
	if !ok {
		tell(w.link, offerSubject(w.config.Version), offer) // For a worker that stays.
		return fetch.Visit{}, false
	}
	granted, err := ask[grant](ctx, w.link, claimSubject(offer.Coordinator), claim{Fence: offer.Fence, Worker: w.id, Ticket: ticket, Clock: w.clock()})
	if err != nil || granted.Visit == nil {
		w.drop(ticket)
		if granted.Refused {
			rest(ctx, w.link.timing.beat)
		}
		return fetch.Visit{}, false
	}
	visit := *granted.Visit
	w.mu.Lock()
	w.held[ticket] = holding{offer.Coordinator, visit.Fence, maxOutcome(&visit), visit.AllowPrivate}
	w.mu.Unlock()
	if time.Until(visit.Deadline) < visit.Settings.Timeout {
		_ = w.Report(ctx, unsent(ticket)) // It fails only if ctx has ended, which the caller sees.
		return fetch.Visit{}, false
	}
	visit.Fence, visit.AllowPrivate = ticket, visit.AllowPrivate && w.config.AllowPrivate
	return visit, true
}
