package politeness

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Rhythm is how often a feed publishes. It is zero for a feed with no dates.
type Rhythm struct {
	// Gap is the median time between its latest items.
	Gap time.Duration
	// Newest is the date of the last.
	Newest time.Time
}

// RhythmOf finds the rhythm in the dates of a feed's items. It ignores zero
// dates and those after now.
func RhythmOf(dates []time.Time, now time.Time) Rhythm {
	const latest = 12
	dates = slices.DeleteFunc(slices.Clone(dates), func(date time.Time) bool { return date.IsZero() || date.After(now) })
	slices.SortFunc(dates, func(a, b time.Time) int { return b.Compare(a) })
	dates = slices.CompactFunc(dates, time.Time.Equal)
	if len(dates) == 0 {
		return Rhythm{}
	}
	var gaps []time.Duration
	for i := 1; i < min(len(dates), latest); i++ {
		gaps = append(gaps, dates[i-1].Sub(dates[i]))
	}
	rhythm := Rhythm{Newest: dates[0]}
	if len(gaps) > 0 {
		slices.Sort(gaps)
		rhythm.Gap = gaps[(len(gaps)-1)/2]
	}
	return rhythm
}

// A Schedule bounds the interval between two polls of a feed.
type Schedule struct {
	Min, Max time.Duration
}

// Interval returns the time from a poll at now to the next. It is half the
// feed's usual gap, grows while the feed is silent, and doubles with each
// failed poll in a row after the first.
func (s Schedule) Interval(r Rhythm, failures int, now time.Time) time.Duration {
	interval := max(r.Gap/2, s.Min)
	if !r.Newest.IsZero() {
		interval = max(interval, now.Sub(r.Newest)/8)
	}
	for n := 1; n < min(failures, 32) && interval < s.Max; n++ {
		interval *= 2
	}
	return max(min(interval, s.Max), s.Min)
}

// Earliest returns when a one-off poll may take a feed that was polled at last
// and is due at next: a tenth of the interval early, so that a cron job does
// not miss it by seconds, but never before the server allows.
func Earliest(last, next, allowed time.Time) time.Time {
	if last.IsZero() || !next.After(last) {
		return next
	}
	if early := next.Add(-next.Sub(last) / 10); early.After(allowed) {
		return early
	}
	return allowed
}

// FreshFor returns how long a response asks to be left alone, up to seven days,
// and whether it says. That is what is left of its max-age or Expires after its
// Age, and nothing under no-cache or no-store (RFC 9111, section 4.2).
func FreshFor(header http.Header, now time.Time) (time.Duration, bool) {
	lifetime, says := FreshnessLifetime(header, now)
	return min(max(lifetime-ResponseAge(header), 0), MaxHint), says
}

// FreshnessLifetime is like FreshFor, for a response that has just left its origin. It may exceed seven days.
func FreshnessLifetime(header http.Header, now time.Time) (time.Duration, bool) {
	var maxAge time.Duration
	hasMaxAge := false
	for _, line := range header.Values("Cache-Control") {
		for directive := range strings.SplitSeq(line, ",") {
			name, value, _ := strings.Cut(directive, "=")
			switch name = strings.ToLower(strings.TrimSpace(name)); {
			case name == "no-store", name == "no-cache" && value == "": // With a value, it is about some headers only.
				return 0, true
			case name == "max-age" && !hasMaxAge:
				maxAge, hasMaxAge = deltaSeconds(strings.Trim(value, `" `))
			}
		}
	}
	if hasMaxAge {
		return maxAge, true
	}
	wait, _ := timeUntil(header.Get("Expires"), header, now)
	return wait, header.Get("Expires") != "" || header.Get("Cache-Control") != ""
}

// ResponseAge returns how long a response has been in caches (RFC 9111, section 5.1).
func ResponseAge(header http.Header) time.Duration {
	first, _, _ := strings.Cut(header.Get("Age"), ",")
	age, _ := deltaSeconds(strings.TrimSpace(first))
	return age
}

// deltaSeconds takes a number that is too large as 2^31 (RFC 9111, section 1.2.2).
func deltaSeconds(value string) (time.Duration, bool) {
	seconds, err := strconv.ParseUint(value, 10, 31)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return parseSeconds(value)
	}
	return time.Duration(seconds) * time.Second, true
}

// LastModified returns a response's Last-Modified, unless it is in the future.
// A server that is sent such a date answers 304 until that day comes.
func LastModified(header http.Header, now time.Time) string {
	const slack = time.Minute
	value := header.Get("Last-Modified")
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent // The server compares dates by its own clock.
	}
	if modified, err := http.ParseTime(value); err == nil && modified.After(now.Add(slack)) {
		return ""
	}
	return value
}

// SkipTimes holds the times at which a feed asks not to be polled: RSS's skipHours
// and skipDays, in UTC. Bit n stands for hour n, or for [time.Weekday] n.
type SkipTimes struct {
	Hours uint32
	Days  uint8
}

// Add adds an hour from 0 to 24, or the English name of a day. It ignores anything else.
func (s *SkipTimes) Add(value string) {
	value = strings.TrimSpace(value)
	if hour, err := strconv.Atoi(value); err == nil && hour >= 0 && hour <= 24 {
		s.Hours |= 1 << (hour % 24)
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if strings.EqualFold(value, day.String()) {
			s.Days |= 1 << day
		}
	}
}

// Next returns the first time from t on that is not skipped. If all are, it returns t.
func (s SkipTimes) Next(t time.Time) time.Time {
	for next := t.UTC(); next.Sub(t) < MaxHint; next = next.Truncate(time.Hour).Add(time.Hour) {
		if s.Hours&(1<<next.Hour()) == 0 && s.Days&(1<<next.Weekday()) == 0 {
			return next.In(t.Location())
		}
	}
	return t
}
