package frontier

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

func TestAHostKeepsItsConnectionForAFewVisitsAndThenWaitsItsTurn(t *testing.T) {
	simulate(t, func(w *world) {
		w.config.Concurrency, w.rules.Delay, w.took = 1, 0, time.Millisecond
		w.run(slices.Concat(numbered("http://a.test/", 19), numbered("http://b.test/", 19), numbered("http://c.test/", 19))...)
		var streaks []int
		for i, v := range w.visits {
			if i == 0 || filters.Host(v.URL) != filters.Host(w.visits[i-1].URL) {
				streaks = append(streaks, 0)
			}
			streaks[len(streaks)-1]++
		}
		if want := []int{8, 8, 8, 8, 8, 8, 4, 4, 4}; !slices.Equal(streaks, want) {
			t.Errorf("the hosts were visited %v times in a row; want %v", streaks, want)
		}
	})
}

func TestAmongManyHostsOnlyThoseThatAreAllStoredAreForgottenSoon(t *testing.T) {
	simulate(t, func(w *world) {
		w.config.UnsureUntil = time.Now() // Each host was last asked then.
		f := New(w.config)
		defer f.Close()
		for n := range manyHosts {
			f.host(fmt.Sprintf("h%d.test", n))
		}
		f.host("failed.test").failures = 1
		f.host("paused.test").backoff.Until = time.Now().Add(time.Minute)
		f.host("unreachable.test").origins[originKey{}] = &origin{validUntil: time.Now().Add(robotsRetry)}
		time.Sleep(2 * shortIdleLife)
		f.Add(t.Context())
		if len(f.hosts) != 3 || f.hosts["failed.test"] == nil || f.hosts["paused.test"] == nil || f.hosts["unreachable.test"] == nil {
			t.Errorf("%d hosts are left; want the three that have more to remember", len(f.hosts))
		}
	})
}
