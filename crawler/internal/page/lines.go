package page

import (
	"bytes"
	neturl "net/url"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/tiptoe/tiptoe/filters"
)

// maxBreaks bounds the lines that are told apart. The rest of a page is one line.
const maxBreaks = 16384

// A Line stands for a title, a paragraph, a table's row, a link's text or a
// picture, so that a crawl can tell whether it has seen that before. Whatever
// only repeats the page's address, and the time of day, is left out.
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
	var line Line
	endLine := func() {
		if line != (Line{}) {
			lines, line = append(lines, line), Line{}
		}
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
		if hash := uint32(xxhash.Sum64(address)); len(lines) < maxBreaks {
			lines = append(lines, Line{Wording: hash, Whole: hash, Words: 1})
		}
	}
	return lines
}

// An echo holds the hashes of the words in a page's address. With each number
// it holds the two next to it, which are those of the pages before and after.
type echo map[uint32]bool

func newEcho(url string) echo {
	target := filters.RequestTarget(url)
	if unescaped, err := neturl.QueryUnescape(target); err == nil {
		target = unescaped
	}
	e := echo{}
	for rest := []byte(target); len(rest) > 0; {
		var w word
		w, rest = nextWord(rest)
		e[w.hash] = true
		n, err := strconv.ParseInt(string(w.text), 10, 64)
		if err != nil {
			continue
		}
		e.addNumber(n)
		switch len(w.text) { // The year in a date that is written as one number.
		case len("200601"):
			e.addNumber(n / 100)
		case len("20060102"):
			e.addNumber(n / 10_000)
		case len("999999999"), len("1136239445"):
			e.addNumber(int64(time.Unix(n, 0).UTC().Year()))
		}
	}
	return e
}

func (e echo) addNumber(n int64) {
	for near := n - 1; near-n <= 1; near++ {
		w, _ := nextWord(strconv.AppendInt(nil, near, 10))
		e[w.hash] = true
	}
}

// isTimeOrDate knows "15:04:05" and "2.1.2006".
func (w word) isTimeOrDate() bool {
	return w.hasDigit && (bytes.Count(w.text, []byte(":")) == 2 ||
		bytes.Count(w.text, []byte(".")) == 2 && bytes.LastIndexByte(w.text, '.') == len(w.text)-len(".2006"))
}

func (line *Line) add(text []byte, e echo) {
	for len(text) > 0 {
		var w word
		if w, text = nextWord(text); len(w.text) == 0 || e[w.hash] || w.isTimeOrDate() {
			continue
		}
		line.Whole = mix(line.Whole, w.hash)
		if w.hasDigit {
			line.Figures = min(line.Figures, 254) + 1
		} else {
			line.Wording, line.Words = mix(line.Wording, w.hash), min(line.Words, 254)+1
		}
	}
}

// A word is a run of ASCII letters and digits, such as "w3c", "12.50" or
// "10:45:00", or a run of other letters. Its hash ignores the case of ASCII.
type word struct {
	text     []byte
	hash     uint32
	hasDigit bool
}

func nextWord(text []byte) (w word, rest []byte) {
	start := 0
	for start < len(text) && text[start] < utf8.RuneSelf && !isLetter(text[start]) && !isDigit(text[start]) {
		start++
	}
	end := start
	for ; end < len(text); end++ {
		c := text[end]
		if (c >= utf8.RuneSelf) != (text[start] >= utf8.RuneSelf) || c < utf8.RuneSelf && !isLetter(c) && !isDigit(c) && !joinsDigits(text, end) {
			break
		}
		if isLetter(c) {
			c |= 0x20
		}
		w.hash, w.hasDigit = mix(w.hash, uint32(c)), w.hasDigit || isDigit(c)
	}
	w.text = text[start:end]
	return w, text[end:]
}

func joinsDigits(text []byte, at int) bool {
	return (text[at] == '.' || text[at] == ':') && isDigit(text[at-1]) && at+1 < len(text) && isDigit(text[at+1])
}

func mix(hash, value uint32) uint32 {
	hash = (hash ^ value) * 0x9e3779b1
	return hash ^ hash>>15
}
