package console

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// ParseDuration reads ms, s, m, h, d and w, alone or joined as in 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
	total := 0.0
	for rest := strings.TrimSpace(text); rest != "0"; {
		number, unit, more := cutQuantity(rest)
		if units[unit] == 0 || math.IsNaN(number) {
			return 0, errors.New("want a duration such as 500ms, 2s, 5m, 1h, 3d or 1w")
		}
		if total += number * float64(units[unit]); total >= math.MaxInt64/2 {
			return 0, errors.New("the duration is too long")
		}
		if rest = more; rest == "" {
			break
		}
	}
	return time.Duration(total), nil
}

// cutQuantity splits off a leading number and its unit. The number is NaN if there is none.
func cutQuantity(text string) (number float64, unit, rest string) {
	rest = strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	if err != nil {
		number = math.NaN()
	}
	text = strings.TrimSpace(rest)
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return number, text[:len(text)-len(rest)], rest
}

// ParseSize reads a number of bytes, KiB, MiB or GiB.
func ParseSize(text string) (int64, error) {
	units := map[string]float64{"": 1, "b": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "kb": 1e3, "mb": 1e6, "gb": 1e9}
	number, unit, rest := cutQuantity(strings.TrimSpace(text))
	size := number * units[strings.ToLower(unit)]
	if rest != "" || !(size >= 1 && size < 1<<50) {
		return 0, errors.New("want a size such as 512KiB, 32MiB or 1GiB")
	}
	return int64(size), nil
}

// ParseSince reads a date, or a duration before now.
func ParseSince(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	ago, err := ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w, or a date such as 2026-07-06", err)
	}
	return time.Now().Add(-ago), nil
}

// Duration writes a duration in a form that ParseDuration reads, such as 2d.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d == 0:
		return "0"
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return d.String()
}
