package dates

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A piece is a number or a word in a date.
type piece struct {
	before string // the punctuation and spaces that lead to it
	word   string
	value  int64
	digits int
}

func (p piece) int() int          { return int(p.value) }
func (p piece) month() time.Month { return time.Month(p.value) }

func (p piece) year() int {
	switch {
	case p.digits != 2:
		return p.int()
	case p.value < 69: // as in POSIX
		return 2000 + p.int()
	}
	return 1900 + p.int()
}

// sign returns 1 or -1 for a signed number, and otherwise 0.
func (p piece) sign() int {
	switch {
	case strings.Contains(p.before, "+"):
		return 1
	case strings.HasSuffix(p.before, "-"), strings.HasSuffix(p.before, "\u2212"):
		return -1
	}
	return 0
}

// splitDate appends the numbers and words of s to pieces.
func splitDate(pieces []piece, s string) []piece {
	s = strings.Map(plainDigit, s)
	if strings.Contains(s, ".m") || strings.Contains(s, ". m.") {
		for _, dotted := range [...]string{"a.m", "p.m", "a. m.", "p. m."} {
			s = strings.Replace(s, dotted, dotted[:1]+"m", 1)
		}
	}
	for start, i := 0, 0; i < len(s); {
		p, from := piece{before: s[start:i]}, i
		for ; i < len(s) && '0' <= s[i] && s[i] <= '9'; i++ {
			if p.digits++; p.digits < 18 {
				p.value = p.value*10 + int64(s[i]-'0')
			}
		}
		for p.digits == 0 && i < len(s) {
			r, size := utf8.DecodeRuneInString(s[i:])
			if !unicode.IsLetter(r) && !unicode.IsMark(r) {
				break
			}
			i += size
			p.word = s[from:i]
		}
		if i == from {
			_, size := utf8.DecodeRuneInString(s[i:])
			i += size
			continue
		}
		pieces, start = append(pieces, p), i
	}
	return pieces
}

// plainDigit maps full-width and Arabic digits, and the full-width colon, to ASCII.
func plainDigit(r rune) rune {
	switch {
	case '０' <= r && r <= '：':
		return r - '０' + '0'
	case '\u0660' <= r && r <= '\u0669':
		return r - '\u0660' + '0'
	}
	return r
}

// takeClock reads a time of day from the start of pieces, and returns how many
// it used: 9:30:15.5, 9.30, 9h30, 9時30分15秒, 093015 or the 9 of 9 pm.
func (d *date) takeClock(pieces []piece) int {
	at := func(i int) piece {
		if i < len(pieces) {
			return pieces[i]
		}
		return piece{}
	}
	first, next := pieces[0], at(1)
	switch {
	case d.isComplete() && first.digits == 6:
		d.setClock(first.value)
		return 1
	case d.isComplete() && first.digits == 4 && first.before == "":
		d.setClock(first.value * 100)
		return 1
	case first.digits > 2:
		return 0
	}

	fields, n := [3]int{first.int()}, 1
	switch {
	case next.digits > 0 && (next.before == ":" || d.isComplete() && (next.before == "." || next.before == "-")):
		for ; n < 3 && at(n).digits > 0 && at(n).before == next.before; n++ {
			fields[n] = at(n).int()
		}
		if fraction := at(n); n == 3 && fraction.digits > 0 && (fraction.before == "." || fraction.before == "," || fraction.before == ":") {
			n++
		}
	case isHourUnit(next.word):
		for field := 1; field < 3 && at(n).word != "" && at(n+1).digits > 0 && at(n+1).digits <= 2 && at(n+1).sign() == 0; field++ {
			fields[field] = at(n + 1).int()
			n += 2
		}
	case !d.isComplete() || meridiemOf(next.word) == noMeridiem && next.word != "uhr":
		return 0
	}
	d.hour, d.minute, d.second, d.hasClock = fields[0], fields[1], fields[2], true
	return n
}

func (d *date) setClock(hhmmss int64) {
	d.hour, d.minute, d.second, d.hasClock = int(hhmmss/1e4), int(hhmmss/100%100), int(hhmmss%100), true
}

// takeOffset reads +0530, +05:30 or +5 from the start of pieces, and returns
// how many it used. An offset whose plus was lost to URL decoding is read too.
func (d *date) takeOffset(pieces []piece) int {
	p, n := pieces[0], 1
	sign := p.sign()
	hasMinutes := len(pieces) > 1 && pieces[1].before == ":" && pieces[1].digits > 0
	switch {
	case sign == 0 && d.isComplete() && d.hasClock && (p.digits == 4 || hasMinutes):
		sign = 1
		if strings.Contains(p.before, "-") {
			sign = -1
		}
	case sign < 0 && d.count > 0 && !d.isComplete() && p.before == "-" && d.zone == "":
		return 0 // the dash in "09:00 06-07-2026"
	}
	hours, minutes := p.int(), 0
	if p.digits > 2 {
		hours, minutes = hours/100, hours%100
	} else if hasMinutes {
		minutes, n = pieces[1].int(), 2
	}
	if sign == 0 || p.digits > 4 || hours > 14 || minutes > 59 {
		return 0
	}
	d.offset, d.hasOffset = sign*(hours*60+minutes), true
	return n
}
