package poll

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// The machine is taken to be offline when this many hosts that were working cannot
	// be reached, or this many of any kind, and few or none answer.
	minWorkingHosts = 3
	minHosts        = 10
	offlineRetry    = 10 * time.Minute
	// After this long, a feed's failure is no longer evidence. Its host may be gone.
	maxOffline = 3 * 24 * time.Hour
)

// wasNotSent reports whether a request failed in a way that a missing network would cause, before it reached any server.
func wasNotSent(a run.Answer) bool {
	causes := []string{"DNS: ", "network is unreachable", "network is down", "no route to host", "unreachable network", "unreachable host", "proxyconnect"}
	return mayBeNetwork(a) && slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(a.Detail, cause) })
}

func mayBeNetwork(a run.Answer) bool { return a.Result != nil && a.Status == 0 && a.Transient() }

// mayBeOffline reports whether a feed's failure may be the machine's fault.
func mayBeOffline(feed storage.Feed, a run.Answer) bool {
	return wasNotSent(a) || mayBeNetwork(a) && !feed.LastSuccess.IsZero() && strings.Contains(a.Detail, "no complete answer within")
}

// A heldFailure waits for the end of its poll, which tells whose fault it was.
type heldFailure struct {
	feed   storage.Feed
	update update
}

// A networkWatch tells a machine that is offline from hosts that are down. It
// outlasts a poll, since a server polls its feeds one or two at a time.
type networkWatch struct {
	mu sync.Mutex
	// unreached holds the hosts that failed since any answered, and whether each was working before.
	unreached map[string]bool
}

// judge takes in a poll's failures and how many hosts answered it, and reports whether the machine is offline.
func (w *networkWatch) judge(failures []heldFailure, answered int, now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if answered > 0 || w.unreached == nil {
		w.unreached = map[string]bool{}
	}
	for _, failure := range failures {
		f, host := failure.feed, filters.Host(failure.feed.URL)
		if since := f.Polling.OfflineSince; f.Polling.Failures == 0 && (since.IsZero() || now.Sub(since) < maxOffline) {
			w.unreached[host] = w.unreached[host] || !f.LastSuccess.IsZero()
		}
	}
	working := 0
	for _, wasWorking := range w.unreached {
		if wasWorking {
			working++
		}
	}
	// Feeds on this machine or its own network still answer.
	offline := (working >= minWorkingHosts || len(w.unreached) >= minHosts) && len(w.unreached) >= 4*answered
	if answered > 0 {
		clear(w.unreached)
	}
	return offline
}

// storeHeld stores the failures that were held back. If the machine is offline,
// they count against no feed, and the feeds are due again soon.
func (r *pollRun) storeHeld(ctx context.Context) error {
	now := r.env.Now()
	offline := r.shared.network.judge(r.held, len(r.answered), now)
	if len(r.held) == 0 {
		return nil
	}
	results := make([]Result, len(r.held))
	err := r.env.Writer.DoNow(context.WithoutCancel(ctx), func(tx *storage.Tx) {
		for i, held := range r.held {
			if offline {
				held.update = update{apply: func(tx *storage.Tx, f storage.Feed) Result { return r.putOff(tx, f, now) }}
			}
			results[i] = r.store(tx, held.feed, held.update)
		}
	})
	// First, since a report may wait for a slow reader.
	for _, held := range r.held {
		r.shared.inFlight.Delete(held.feed.ID)
	}
	for _, result := range results {
		if err == nil && result.Feed.URL != "" {
			r.report(result)
		}
	}
	return err
}

func (r *pollRun) putOff(tx *storage.Tx, f storage.Feed, now time.Time) Result {
	r.summary.Offline++
	if f.Polling.OfflineSince.IsZero() || f.Polling.OfflineSince.After(now) {
		f.Polling.OfflineSince = now
	}
	f.NextPoll = now.Add(min(offlineRetry, r.env.Schedule.Min))
	if f.Polling.NotBefore.After(f.NextPoll) {
		f.NextPoll = f.Polling.NotBefore
	}
	f.Status, f.Reason, f.Detail, f.HTTPStatus = storage.PollDeferred, filters.Network, "this machine seems to be offline", 0
	tx.PutFeed(f)
	return Result{Feed: f, Offline: true}
}
