package storage

import (
	"time"

	"github.com/tiptoe/tiptoe/politeness"
)

const (
	// clockSlack is how far ahead the time of a past event may be before it is distrusted.
	clockSlack = 5 * time.Minute
	// A feed that is this overdue is polled even at a time that it skips. A daily
	// cron job may run at no other.
	maxSkipped = 2 * 24 * time.Hour
)

// DueAt returns when the feed should next be polled, as seen at now. That is
// NextPoll, unless a clock that was fast set it or the feed skips this hour.
func (f Feed) DueAt(now time.Time) time.Time {
	switch late := now.Sub(f.NextPoll); {
	case f.LastPoll.After(now.Add(clockSlack)), f.Status == PollDeferred && -late > politeness.MaxHint+clockSlack:
		return time.Time{}
	case late >= 0 && late < maxSkipped:
		return f.Polling.Skip().Next(now)
	}
	return f.NextPoll
}

// Skip returns the times at which the feed asks not to be polled.
func (p Polling) Skip() politeness.SkipTimes {
	return politeness.SkipTimes{Hours: p.SkipHours, Days: p.SkipDays}
}

// plausibleAt drops the times that only a fast clock can have set.
func (h Host) plausibleAt(now time.Time) Host {
	if h.LastResponse.After(now.Add(clockSlack)) {
		h.LastResponse = time.Time{}
	}
	if h.PausedUntil.After(now.Add(max(politeness.MaxHint, h.Pause) + clockSlack)) {
		h.PausedUntil, h.PauseCause = time.Time{}, ""
	}
	return h
}
