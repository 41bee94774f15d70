package page

import (
	"bytes"
	neturl "net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/tiptoe/tiptoe/filters"
)

// maxBreaks bounds the lines that are told apart. The rest of a page is one line.
const maxBreaks = 16384

// maxEchoWords bounds the words of an address that each word of its page is compared with.
const maxEchoWords = 64

// SentenceWords is the length of a line that says something by itself.
const SentenceWords = 12

// A Line stands for a title, a paragraph, a table's row, a link's text or a
// picture, so that a crawl can tell whether it has seen that before. Whatever
// only repeats the page's address is left out, and so are dates and times.
type Line struct {
	// Wording is a hash of the words alone, and Whole of the words and the figures.
	Wording, Whole uint32
	// Words counts the words, and Figures those with a digit, which are not among them.
	Words, Figures uint8
}

// A textBreak is a tag's place in the text. It ends a word, and perhaps a line.
type textBreak struct {
	at       int
	endsLine bool
}

// addBreak is called at each tag. All but those within a sentence or a row end a line.
func (v *view) addBreak(tagName []byte) {
	endsLine := true
	var buffer nameBuffer
	switch string(buffer.lower(tagName)) {
	case "span", "b", "i", "u", "em", "strong", "font", "code", "small", "sub", "sup", "time", "abbr", "td", "th":
		endsLine = false
	}
	switch n := len(v.breaks); {
	case n > 0 && v.breaks[n-1].at == len(v.text):
		v.breaks[n-1].endsLine = v.breaks[n-1].endsLine || endsLine
	case n < maxBreaks:
		v.breaks = append(v.breaks, textBreak{len(v.text), endsLine})
	}
}

func (v *view) lines(title, url string) (lines []Line) {
	echo := newEcho(url)
	var line lineBuilder
	endLine := func() {
		if line.Words > 0 || line.Figures > 0 {
			lines = append(lines, line.Line)
		}
		line = lineBuilder{}
	}
	line.add([]byte(title), echo)
	endLine()
	start := 0
	for _, b := range v.breaks {
		line.add(v.text[start:b.at], echo)
		if start = b.at; b.endsLine {
			endLine()
		}
	}
	line.add(v.text[start:], echo)
	endLine()
	for address := range bytes.Lines(v.media) {
		words := uint8(SentenceWords)
		if bytes.Contains(address, []byte("?")) {
			words = 1 // It may only count the visit.
		}
		if hash := uint32(xxhash.Sum64(address)); len(lines) < maxBreaks {
			lines = append(lines, Line{Wording: hash, Whole: hash, Words: words})
		}
	}
	return lines
}

// An echo holds the words in a page's address, as hashes, and its numbers.
type echo struct {
	words   []uint32
	numbers []int64
}

func newEcho(url string) *echo {
	target := filters.RequestTarget(url)
	if unescaped, err := neturl.QueryUnescape(target); err == nil {
		target = unescaped
	}
	e := &echo{}
	for rest := []byte(target); len(rest) > 0 && len(e.words) < maxEchoWords; {
		var w word
		rest = w.read(rest)
		e.words = append(e.words, w.hash)
		for part := range bytes.FieldsFuncSeq(w.text, func(r rune) bool { return r == '-' || r == '/' }) {
			e.addNumber(part)
		}
	}
	return e
}

func (e *echo) addNumber(written []byte) {
	n, ok := numberOf(written)
	if !ok {
		return
	}
	e.numbers = append(e.numbers, n)
	switch len(written) { // The year in a date that is written as one number.
	case len("200601"):
		e.numbers = append(e.numbers, n/100)
	case len("20060102"):
		e.numbers = append(e.numbers, n/10_000)
	case len("999999999"), len("1136239445"):
		e.numbers = append(e.numbers, int64(time.Unix(n, 0).UTC().Year()))
	}
}

// has also knows the numbers near the address's own, which links to other pages and years show.
func (e *echo) has(w *word) bool {
	const near = 10
	if n, ok := numberOf(w.text); ok {
		return slices.ContainsFunc(e.numbers, func(own int64) bool { return own-near <= n && n-near <= own })
	}
	return slices.Contains(e.words, w.hash)
}

func numberOf(text []byte) (n int64, ok bool) {
	for _, c := range text {
		if !isDigit(c) {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, len(text) > 0
}

// isTimeOrDate knows "15:04:05", "2.1.2006", "1/2/2006", "2006-01", "2006/01/02" and "20060102".
func (w *word) isTimeOrDate() bool {
	const year = len("2006")
	if !w.joined {
		n, isNumber := numberOf(w.text)
		month, day := n/100%100, n%100
		return isNumber && len(w.text) == len("20060102") && month >= 1 && month <= 12 && day >= 1 && day <= 31
	}
	first, last := bytes.IndexAny(w.text, ".-/"), bytes.LastIndexAny(w.text, ".-/")
	switch {
	case first < 0:
		return bytes.Count(w.text, []byte(":")) == 2
	case first == year:
		return first < last && len(w.text) <= len("2006-01-02") || w.text[first] != '.' && len(w.text) <= len("2006-01")
	}
	return first < last && first <= 2 && last == len(w.text)-year-1
}

// months holds their names in English, German and French, and the usual short ones.
var months = strings.Fields(`january february march april may june july august september october november december
	jan feb mar apr jun jul aug sep sept oct nov dec januar februar mai juni juli oktober dezember
	janvier mars avril juin juillet septembre octobre novembre`)

type lineBuilder struct {
	Line
	// previous is the last word, and afterDay says that it was a day that followed its month.
	previous []byte
	afterDay bool
}

// inDate reports whether a word is the day or the year beside a month's name. rest follows it.
func (line *lineBuilder) inDate(w *word, rest []byte) bool {
	previous, afterDay := line.previous, line.afterDay
	line.previous, line.afterDay = w.text, false
	if !w.hasDigit || len(w.text) > len("2006") || !isDigit(w.text[0]) || w.joined && bytes.Contains(w.text, []byte(".")) {
		return false
	}
	if isMonth(previous) {
		line.afterDay = true
		return true
	}
	var next word
	next.read(rest)
	return afterDay && len(w.text) == len("2006") || isMonth(next.text)
}

func isMonth(word []byte) bool {
	var buffer nameBuffer
	if len(word) < len("may") || !isLetter(word[0]) || !isLetter(word[1]) || !isLetter(word[2]) {
		return false
	}
	return slices.Contains(months, string(buffer.lower(word)))
}

func (line *lineBuilder) add(text []byte, e *echo) {
	var w word
	for len(text) > 0 {
		if text = w.read(text); len(w.text) == 0 {
			continue
		}
		if line.inDate(&w, text) || e.has(&w) || w.hasDigit && w.isTimeOrDate() {
			continue
		}
		line.Whole = mix(line.Whole, w.hash)
		if w.hasDigit {
			line.Figures = min(line.Figures, 254) + 1
			continue
		}
		// Chinese and the like have no spaces, so a long run counts as several words.
		const longestWord, bytesPerWord = 30, 6
		words := 1
		if len(w.text) > longestWord && w.text[0] >= utf8.RuneSelf {
			words = len(w.text) / bytesPerWord
		}
		line.Wording, line.Words = mix(line.Wording, w.hash), uint8(min(int(line.Words)+words, 255))
	}
}

// A word is a run of ASCII letters and digits, such as "w3c", "12.50", "2006-01" or
// "10:45:00", or a run of other letters. Its hash ignores the case of ASCII.
type word struct {
	text     []byte
	hash     uint32
	hasDigit bool
	// joined says that it has a mark between two digits.
	joined bool
}

// These are the classes of byte in a word.
const (
	letterByte = 1 << iota
	digitByte
	otherScriptByte
)

var wordBytes = func() (classes [256]uint8) {
	for c := range classes {
		switch c := byte(c); {
		case c >= utf8.RuneSelf:
			classes[c] = otherScriptByte
		case isLetter(c):
			classes[c] = letterByte
		case isDigit(c):
			classes[c] = digitByte
		}
	}
	return classes
}()

// read reads the first word of a text, and returns what follows it.
func (w *word) read(text []byte) (rest []byte) {
	start := 0
	for start < len(text) && wordBytes[text[start]] == 0 {
		start++
	}
	wanted := uint8(letterByte | digitByte)
	if start < len(text) && text[start] >= utf8.RuneSelf {
		wanted = otherScriptByte
	}
	end, hash, seen, joined := start, uint32(0), uint8(0), false
	for ; end < len(text); end++ {
		c := text[end]
		class := wordBytes[c]
		if class&wanted == 0 {
			if seen&digitByte == 0 || !joinsDigits(text, end) {
				break
			}
			joined = true
		}
		if class == letterByte {
			c |= 0x20
		}
		hash, seen = (hash^uint32(c))*0x9e3779b1, seen|class
	}
	w.text, w.hash, w.hasDigit, w.joined = text[start:end], hash, seen&digitByte != 0, joined
	return text[end:]
}

func joinsDigits(text []byte, at int) bool {
	return strings.IndexByte(".:-/", text[at]) >= 0 && isDigit(text[at-1]) && at+1 < len(text) && isDigit(text[at+1])
}

func mix(hash, value uint32) uint32 {
	hash = (hash ^ value) * 0x9e3779b1
	return hash ^ hash>>15
}
