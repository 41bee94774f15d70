package view

import (
	"testing"
	"time"
)

func TestMoments(t *testing.T) {
	now := time.Date(2026, 7, 6, 12, 0, 0, 0, time.Local)
	for want, from := range map[string]time.Duration{
		"in 1 h 59 min": 119*time.Minute + 25*time.Second, "in 2 h": 2 * time.Hour, "in 45 s": 45 * time.Second, "just now": -59 * time.Second,
		"2 h ago": -119 * time.Minute, "6 days ago": -6 * Day, "26 Jun": -10 * Day, "6 Jul 2025": -365 * Day,
	} {
		if got := MomentOf(now.Add(from), now).Text; got != want {
			t.Errorf("%v from now is %q, want %q", from, got, want)
		}
	}
}
