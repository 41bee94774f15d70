package daemon

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func TestScheduleSleepsUntilAFeedIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := newSchedule(time.Hour), time.Now()
		feeds := []storage.Feed{
			{ID: 1, Subscribed: true},
			{ID: 2, Subscribed: true, NextPoll: began.Add(5*time.Hour + 10*time.Second)},
			{ID: 3, Subscribed: true, NextPoll: began.Add(5*time.Hour + 40*time.Second)},
			{ID: 4},
			{ID: 5, Subscribed: true, Status: storage.PollGone},
			{ID: 6, Subscribed: true, URL: "https://added.example/"},
		}
		next := func(after time.Duration, want ...storage.FeedID) {
			t.Helper()
			s.await(t.Context())
			if got := s.take(feeds, time.Now()); !slices.Equal(got, want) || time.Since(began) != after {
				t.Fatalf("took %v after %s, want %v after %s", got, time.Since(began), want, after)
			}
		}
		release := s.reserve([]string{"https://added.example/"})
		s.wakeNow()
		next(0, 1)
		release()
		next(0, 6)
		next(5*time.Hour+time.Minute, 2, 3)

		feeds[0].NextPoll = time.Now().Add(time.Hour + time.Second)
		s.polled(feeds[0], time.Now())
		next(6*time.Hour+2*time.Minute, 1)

		ctx, cancel := context.WithTimeout(t.Context(), 30*24*time.Hour)
		defer cancel()
		if s.await(ctx) {
			t.Error("woke with every feed in hand")
		}
	})
}

func TestAFeedThatStaysDueRests(t *testing.T) {
	for status, rest := range map[storage.PollStatus]time.Duration{storage.PollOK: shortestRest, storage.PollDeferred: busyRest} {
		s, now, feeds := newSchedule(0), time.Now(), []storage.Feed{{ID: 1, Subscribed: true, Status: status}}
		s.polled(feeds[0], now)
		if len(s.take(feeds, now.Add(rest-1))) != 0 || len(s.take(feeds, now.Add(rest))) != 1 {
			t.Errorf("a feed that is %s does not rest for %s", status, rest)
		}
	}
}

func TestThumbnailHostsTakeTurns(t *testing.T) {
	q := newThumbnailQueue()
	for seq := range uint64(itemsPerTurn + 1) {
		q.add([]thumbnailRequest{{"many", seq}, {"many", seq}})
	}
	q.add([]thumbnailRequest{{"few", 100}})
	var turns []int
	for len(q.turns) > 0 {
		host := <-q.turns
		turns = append(turns, len(q.take(host)))
		q.endTurn(host)
	}
	if !slices.Equal(turns, []int{itemsPerTurn, 1, 1}) || len(q.byHost)+len(q.queued) != 0 {
		t.Errorf("turns of %v left %v", turns, q.byHost)
	}
}
