package revisit

import (
	"slices"
	"testing"
	"time"
)

// visits returns the daily runs, of forty, in which a page is asked for.
func visits(changes func(day int) bool) (days []int) {
	const day = 24 * time.Hour
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	fetched, since, changed := start, start, false
	for n := 1; n <= 40; n++ {
		now := start.Add(time.Duration(n) * (day + time.Second))
		if changed = changed || changes(n); (Plan{day, now}).Due(fetched, since) {
			if fetched, days = now.Add(time.Minute), append(days, n); changed {
				since, changed = fetched, false
			}
		}
	}
	return days
}

func TestRevisit(t *testing.T) {
	if got := visits(func(int) bool { return true }); len(got) != 40 {
		t.Errorf("a page that always changes was asked for on days %v", got)
	}
	if got, want := visits(func(int) bool { return false }), []int{1, 2, 3, 4, 6, 9, 13, 19, 27, 35}; !slices.Equal(got, want) {
		t.Errorf("a page that never changes was asked for on days %v, want %v", got, want)
	}
	if got := visits(func(day int) bool { return day == 20 }); !slices.Contains(got, 28) {
		t.Errorf("a page that was found changed on day 27 was asked for on days %v", got)
	}
	now := time.Now()
	if r := (Plan{time.Hour, now}); r.Overdue(now.Add(-6*time.Hour)) || !r.Overdue(now.Add(-8*time.Hour)) || !r.Overdue(now.AddDate(1, 0, 0)) {
		t.Error("a page is overdue after eight runs, or if it was fetched under a wrong clock")
	}
}

func TestALateRunMakesTheSameChoice(t *testing.T) {
	const day = 24 * time.Hour
	fetched := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for same := range time.Duration(20) {
		for runs := time.Duration(1); runs <= MaxRuns; runs++ {
			now, since := fetched.Add(runs*day), fetched.Add(-same*day)
			onTime := Plan{day, now}.Due(fetched, since)
			for _, late := range []time.Duration{-time.Hour, -time.Second, time.Second, time.Hour} {
				if got := (Plan{day, now.Add(late)}).Due(fetched, since.Add(late)); got != onTime {
					t.Errorf("the same for %d days, %d runs later, %v late: due is %v", same, runs, late, got)
				}
			}
		}
	}
}

func TestLastModRecord(t *testing.T) {
	var r LastModRecord
	add := func(count int, claimed, changed, wantTrust bool) {
		t.Helper()
		for range count {
			r.Add(claimed, changed)
		}
		if r.Fade(); r.Trusted() != wantTrust {
			t.Errorf("%+v: trusted is %v", r, r.Trusted())
		}
	}
	add(100, false, false, false)
	add(2, true, true, false)
	add(1000, true, true, true)
	add(6, false, true, false) // The sitemap has stopped being updated.
	add(20, true, true, true)
	add(50, true, false, false) // It dates every page today.
}
