package daemon

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

const (
	// Timers stand still while a laptop sleeps, so the clock is read this often.
	longestSleep = time.Minute
	// A feed that is due again as soon as it was polled rests this long, and one
	// that another poll was fetching, longer.
	shortestRest = time.Second
	busyRest     = 30 * time.Second
)

// A schedule knows which feeds are being polled, and when next to look for due ones.
type schedule struct {
	// grain gathers the feeds that fall due close together into one run.
	grain   time.Duration
	changed signal

	mu sync.Mutex
	// next is zero if no feed will fall due.
	next     time.Time
	inFlight map[storage.FeedID]bool
	resting  map[storage.FeedID]time.Time
	// reserved counts, by address, the commands that are about to fetch a feed themselves.
	reserved map[string]int
}

func newSchedule(minInterval time.Duration) *schedule {
	return &schedule{
		grain: min(minInterval/60, time.Minute), changed: newSignal(),
		inFlight: map[storage.FeedID]bool{}, resting: map[storage.FeedID]time.Time{}, reserved: map[string]int{},
	}
}

// wakeNow has the feeds read again, because they have changed.
func (s *schedule) wakeNow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wakeAt(time.Now())
}

// wakeAt brings the next reading of the feeds forward to a time. It never puts it off.
func (s *schedule) wakeAt(at time.Time) {
	if s.next.IsZero() || at.Before(s.next) {
		s.next = at.Round(0) // By the wall clock, as feeds fall due.
		s.changed.raise()
	}
}

// await returns when it is time to look at the feeds, or false once ctx has ended.
func (s *schedule) await(ctx context.Context) bool {
	for {
		s.mu.Lock()
		wait := longestSleep
		if !s.next.IsZero() {
			wait = min(wait, time.Until(s.next))
		}
		if wait <= 0 {
			s.next = time.Time{}
		}
		s.mu.Unlock()
		if wait <= 0 || !s.changed.await(ctx, wait) {
			return ctx.Err() == nil
		}
	}
}

// take returns the feeds that are due and not being polled, and plans for the rest.
func (s *schedule) take(feeds []storage.Feed, now time.Time) (due []storage.FeedID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.resting, func(_ storage.FeedID, until time.Time) bool { return !until.After(now) })
	for _, feed := range feeds {
		switch at := s.dueAt(feed, now); {
		case !isPolled(feed) || s.inFlight[feed.ID] || s.reserved[feed.URL] > 0:
		case at.After(now):
			s.planFor(at)
		default:
			s.inFlight[feed.ID], due = true, append(due, feed.ID)
		}
	}
	return due
}

func isPolled(feed storage.Feed) bool { return feed.Subscribed && feed.Status != storage.PollGone }

func (s *schedule) dueAt(feed storage.Feed, now time.Time) time.Time {
	due := feed.DueAt(now)
	if until := s.resting[feed.ID]; until.After(due) {
		return until
	}
	return due
}

func (s *schedule) planFor(due time.Time) { s.wakeAt(due.Truncate(s.grain).Add(s.grain)) }

// polled takes back a feed as its poll left it.
func (s *schedule) polled(feed storage.Feed, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.inFlight, feed.ID)
	s.resting[feed.ID] = now.Add(shortestRest)
	if feed.Status == storage.PollDeferred && !feed.NextPoll.After(now) {
		s.resting[feed.ID] = now.Add(busyRest)
	}
	if isPolled(feed) {
		s.planFor(s.dueAt(feed, now))
	}
}

// reserve keeps the schedule off these addresses until release is called.
func (s *schedule) reserve(addresses []string) (release func()) {
	count := func(change int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, address := range addresses {
			if s.reserved[address] += change; s.reserved[address] == 0 {
				delete(s.reserved, address)
			}
		}
	}
	count(1)
	return func() {
		count(-1)
		s.wakeNow()
	}
}
