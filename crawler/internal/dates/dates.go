// Package dates reads dates as feeds and pages write them, in many forms and languages.
package dates

import (
	"strings"
	"time"
)

// Parse reads a date in any of the forms that feeds carry, to the second.
// It returns the zero time if the date is unreadable, ambiguous or before 1971,
// which is what an unset clock or field gives. A time with no zone is UTC.
func Parse(s string) time.Time {
	const longest = 128
	if s = strings.TrimSpace(s); s == "" || len(s) > longest {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		var d date
		t = d.read(s)
	}
	if t = t.UTC().Truncate(time.Second); t.Year() < 1971 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

// A date collects what the pieces of a date's text say.
type date struct {
	numbers              [3]piece // of the day, month and year, as ordered in the text
	count                int
	month                time.Month // if given by name
	weekday              string
	hour, minute, second int
	hasClock             bool
	meridiem             meridiem
	offset               int
	hasOffset            bool
	zone                 string
}

func (d *date) read(s string) time.Time {
	s, location, ok := cutLocation(s)
	if !ok {
		return time.Time{}
	}
	pieces := splitDate(make([]piece, 0, 16), strings.ToLower(s))
	if len(pieces) == 1 && (pieces[0].digits == 10 || pieces[0].digits == 13) {
		if p := pieces[0]; p.digits == 13 {
			return time.UnixMilli(p.value)
		}
		return time.Unix(pieces[0].value, 0)
	}
	for len(pieces) > 0 {
		n := d.take(pieces)
		if n == 0 {
			return time.Time{}
		}
		pieces = pieces[n:]
	}

	year, month, day := d.calendar()
	hour := d.meridiem.adjust(d.hour)
	if !isDay(year, month, day) || hour > 24 || d.minute > 59 || d.second > 60 || hour == 24 && d.minute+d.second > 0 {
		return time.Time{}
	}
	offset := d.offset
	if !d.hasOffset {
		if location == nil {
			location = regionOf(d.zone)
		}
		if location != nil {
			return time.Date(year, month, day, hour, d.minute, d.second, 0, location)
		}
		offset, _ = zoneOffset(d.zone)
	}
	return time.Date(year, month, day, hour, d.minute-offset, d.second, 0, time.UTC)
}

// take reads from the start of pieces, and returns how many it used, or 0 if
// they have no place in a date.
func (d *date) take(pieces []piece) int {
	p := pieces[0]
	if p.digits == 0 {
		d.takeWord(p.word)
		return 1
	}
	if (d.hasClock || d.count == 3 && p.sign() > 0 || d.zone != "") && !d.hasOffset {
		if n := d.takeOffset(pieces); n > 0 {
			return n
		}
	}
	if !d.hasClock {
		if n := d.takeClock(pieces); n > 0 {
			return n
		}
	}
	switch {
	case len(pieces) > 2 && isMonthUnit(pieces[1]) && (d.count == 0 || pieces[2].digits == 4):
		d.month = p.month() // "7月" where RFC 822 has "Jul"
	case d.count == 0 && (p.digits == 8 || p.digits == 12 || p.digits == 14):
		d.takeCompact(p)
	case d.hasClock && d.isComplete() && p.value == 0: // an unsigned offset, or an offset's seconds
	case d.count < len(d.numbers) && p.digits <= 4:
		d.numbers[d.count] = p
		d.count++
	case !d.hasOffset || p.sign() == 0: // Go prints the offset twice
		return 0
	}
	return 1
}

func (d *date) takeWord(word string) {
	if _, isZone := zoneOffset(word); isZone && (d.hasClock || d.isComplete()) {
		d.zone = word
	} else if m := meridiemOf(word); m != noMeridiem && (m == pm || d.hasClock || len(word) > 2) {
		d.meridiem = m // before the clock, "am" is German
	} else if month := monthOf(word); month != 0 && (d.month == 0 || !d.isComplete()) {
		d.month = month // the later of two, since "mar" is also a Tuesday
	} else if d.count == 0 && d.weekday == "" {
		d.weekday = word
	}
}

func (d *date) isComplete() bool { return d.count == 3 || d.count == 2 && d.month != 0 }

// takeCompact reads yyyymmdd, and any hhmm or hhmmss after it.
func (d *date) takeCompact(p piece) {
	if p.digits == 12 {
		p.value *= 100
	}
	if p.digits > 8 {
		d.setClock(p.value % 1e6)
		p.value /= 1e6
	}
	d.numbers = [3]piece{{value: p.value / 1e4, digits: 4}, {value: p.value / 100 % 100, digits: 2}, {value: p.value % 100, digits: 2}}
	d.count = 3
}

// calendar puts the numbers in their places. It returns a zero month if it cannot.
func (d *date) calendar() (year int, month time.Month, day int) {
	a, b, c := d.numbers[0], d.numbers[1], d.numbers[2]
	switch {
	case d.count == 3 && a.digits == 4:
		return a.year(), b.month(), c.int()
	case d.count == 3 && c.digits == 4, d.count == 3 && b.before == ".":
		return d.dayAndMonth(a, b, c.year())
	case d.count == 2 && d.month != 0 && a.digits == 4:
		return a.year(), d.month, b.int()
	case d.count == 2 && d.month != 0:
		return b.year(), d.month, a.int()
	case d.count == 2 && a.digits == 4 && !d.hasClock:
		return a.year(), b.month(), 1
	case d.count == 1 && a.digits == 4 && !d.hasClock:
		return a.year(), d.month, 1
	}
	return 0, 0, 0
}

// dayAndMonth tells 06/07 from 07/06 where the text gives a way to.
func (d *date) dayAndMonth(a, b piece, year int) (int, time.Month, int) {
	dayFirst, monthFirst := isDay(year, b.month(), a.int()), isDay(year, a.month(), b.int())
	if dayFirst && monthFirst && a.value != b.value {
		if strings.HasPrefix(b.before, ".") {
			monthFirst = false
		} else {
			dayFirst, monthFirst = d.fallsOn(year, b.month(), a.int()), d.fallsOn(year, a.month(), b.int())
		}
		if dayFirst == monthFirst {
			dayFirst, monthFirst = false, d.meridiem != noMeridiem // the American way
		}
	}
	switch {
	case dayFirst:
		return year, b.month(), a.int()
	case monthFirst:
		return year, a.month(), b.int()
	}
	return 0, 0, 0
}

// fallsOn reports whether a day is the weekday that the text names in English.
func (d *date) fallsOn(year int, month time.Month, day int) bool {
	return len(d.weekday) >= 3 && strings.HasPrefix(strings.ToLower(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday().String()), d.weekday)
}

func isDay(year int, month time.Month, day int) bool {
	return time.January <= month && month <= time.December && time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Day() == day
}
