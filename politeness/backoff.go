package politeness

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	burstLength = 3
	// More failures are allowed in one section of a host that is otherwise healthy.
	sectionBurstLength = 50
	maxPause           = time.Hour
)

// MaxHint is the longest wait that a server or a feed can ask for.
const MaxHint = 7 * 24 * time.Hour

// A Failure is a request that ended in 5xx, 408, 429, a timeout or a broken connection.
type Failure struct {
	// RetryAfter is the wait that the server asked for, if any.
	RetryAfter time.Duration
	// Throttled says that the answer was a 429 with no Retry-After.
	Throttled bool
	// Repeat says that this URL has failed before.
	Repeat bool
	// InBrokenSection says that the URL's neighbours fail while the rest of the host answers.
	InBrokenSection bool
}

// Backoff is a host's state after failures. Its zero value is a healthy host.
type Backoff struct {
	// Until is when the host's pause ends.
	Until time.Time
	// Pause is the length of the last pause after a burst. While it is set,
	// the next request is a probe.
	Pause time.Duration

	streak, sectionStreak int
}

// Succeed records a good answer, which is any that is not a Failure.
func (b *Backoff) Succeed() { *b = Backoff{} }

// Fail records a failure that ended at now, and reports whether it pauses the host.
func (b *Backoff) Fail(f Failure, now time.Time, firstPause time.Duration) bool {
	switch {
	case f.Repeat:
	case f.InBrokenSection:
		b.sectionStreak++
	default:
		b.streak++
	}
	burst := b.streak >= burstLength || b.sectionStreak >= sectionBurstLength
	switch {
	case b.Pause > 0:
		b.Pause = max(min(2*b.Pause, maxPause), firstPause)
	case burst, f.Throttled:
		b.Pause = firstPause
	case f.RetryAfter == 0:
		return false
	}
	b.Until = now.Add(max(b.Pause, f.RetryAfter))
	return true
}

// IsFailure reports whether a status is worth a retry.
func IsFailure(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// RetryWait returns the wait after a URL's nth failure, counting from 1. It
// doubles each time, and jitter, from 0 to 1, adds up to a quarter.
func RetryWait(first time.Duration, n int, jitter float64) time.Duration {
	wait := float64(first) * math.Exp2(float64(min(n-1, 32))) * (1 + jitter/4)
	return time.Duration(min(wait, float64(MaxHint)))
}

// RetryAfter returns the wait that a response's header asks for, up to seven
// days, and whether it names one (RFC 9110, section 10.2.3).
func RetryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if wait, ok := parseSeconds(value); ok {
		return wait, true
	}
	return timeUntil(value, header, now)
}

func parseSeconds(value string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(seconds) {
		return 0, false
	}
	return time.Duration(min(max(seconds, 0), MaxHint.Seconds()) * float64(time.Second)), true
}

// timeUntil measures an HTTP date by the server's own clock, which may differ from ours.
func timeUntil(date string, header http.Header, now time.Time) (time.Duration, bool) {
	then, ok := parseDate(date)
	if !ok {
		return 0, false
	}
	if sent, ok := parseDate(header.Get("Date")); ok {
		now = sent
	}
	return min(max(then.Sub(now), 0), MaxHint), true
}

func parseDate(value string) (time.Time, bool) {
	if value == "" {
		return time.Time{}, false
	}
	for _, layout := range []string{http.TimeFormat, time.RFC850, time.ANSIC, time.RFC1123, time.RFC1123Z, time.RFC3339} {
		if date, err := time.ParseInLocation(layout, value, time.UTC); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
