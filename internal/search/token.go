package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// No phrase reaches across a paragraphBreak.
const paragraphBreak = "\n\n"

// A token is one searchable term of a text.
type token struct {
	term string
	// position counts words, and in unspaced scripts characters.
	position int
	// start and end are offsets in the text.
	start, end int
	// covers is how many plain tokens this one stands for, from position on.
	// It is 0 for a plain token, 1 for Notepad++, and 2 for os.path or 订阅.
	covers int
}

// A class says how a character takes part in tokens.
type class int

const (
	separator class = iota
	// A letter or digit is part of a word.
	letter
	// An unspaced character is of a script that does not mark where its words
	// end. Each is a token, and so is each pair, which finds any word without a
	// dictionary. Korean counts, because its particles join the word.
	unspaced
	// A pictograph is a token by itself.
	pictograph
	// A mark belongs to the character before it.
	mark
)

func classOf(r rune) class {
	const firstUnspaced, zeroWidthSpace = 0x0e00, 0x200b
	switch {
	case r < utf8.RuneSelf:
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
			return letter
		}
		return separator
	case r == 'ﾞ', r == 'ﾟ', r >= 0x1160 && r <= 0x11ff: // Half-width voicing, and the rest of a Hangul syllable.
		return mark
	case unicode.IsLetter(r), unicode.IsDigit(r), unicode.Is(unicode.Nl, r):
		if r >= firstUnspaced && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
			unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)) {
			return unspaced
		}
		return letter
	case unicode.IsMark(r), unicode.Is(unicode.Cf, r) && r != zeroWidthSpace:
		return mark
	case r >= 0x2600 && r <= 0x27bf, r >= 0x1f000 && r <= 0x1faff:
		return pictograph
	}
	return separator
}

// A tokenizer splits text into tokens. It is not safe for concurrent use.
type tokenizer struct {
	// terms remembers the term of each word, since words repeat and stemming is slow.
	terms map[string]string
}

func newTokenizer() *tokenizer { return &tokenizer{terms: map[string]string{}} }

// tokens yields a token that covers others right after the last of them.
func (t *tokenizer) tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		var last token
		var lastClass class
		for start, end, class := nextUnit(text, 0); class != separator; start, end, class = nextUnit(text, end) {
			gap := text[last.end:start]
			next := token{term: t.term(text[start:end]), position: last.position + 1, start: start, end: end}
			if strings.Contains(gap, paragraphBreak) {
				next.position++
			}
			var suffix string
			if class == letter {
				suffix, end = wordEnding(text, start, end)
			}
			if suffix != "" && len(next.term) == 1 {
				next.term, next.end, suffix = next.term+suffix, end, "" // C++ is not C.
			}
			if !yield(next) {
				return
			}
			if between, ok := joins(lastClass, gap, class); ok && !yield(token{last.term + between + next.term, last.position, last.start, next.end, 2}) {
				return
			}
			if suffix != "" && !yield(token{next.term + suffix, next.position, start, end, 1}) {
				return
			}
			last, lastClass = next, class
		}
	}
}

// nextUnit finds the next word or lone character. At the text's end, its class is separator.
func nextUnit(text string, from int) (start, end int, unit class) {
	for offset, r := range text[from:] {
		switch class := classOf(r); {
		case unit == separator && class != separator && class != mark:
			start, unit = from+offset, class
		case unit == separator, class == mark, unit == letter && class == letter:
		default:
			return start, from + offset, unit
		}
	}
	return start, len(text), unit
}

// wordEnding takes what may follow a word: a suffix that makes it another
// word, or a possessive that does not.
func wordEnding(text string, start, end int) (suffix string, after int) {
	rest := text[end:]
	if rest == "" || rest[0] == ' ' {
		return "", end
	}
	isLast := func(length int) bool {
		r, _ := utf8.DecodeRuneInString(rest[length:])
		return classOf(r) != letter
	}
	for _, ending := range [...]struct{ written, suffix string }{
		{"++", "++"}, {"＋＋", "++"}, {"#", "#"}, {"＃", "#"}, {"♯", "#"}, {"'s", ""}, {"’s", ""}, {"'S", ""}, {"’S", ""},
	} {
		length := len(ending.written)
		// Unlike C++11, page#top is two words and no more.
		if strings.HasPrefix(rest, ending.written) && (ending.suffix == "++" || isLast(length)) &&
			(ending.suffix != "#" || utf8.RuneCountInString(text[start:end]) == 1) {
			return ending.suffix, end + length
		}
	}
	return "", end
}

// joins reports whether two units with a gap between them also make a token together.
func joins(before class, gap string, after class) (between string, ok bool) {
	switch {
	case before == letter && after == letter:
		return gap, gap == "." || gap == "_" || gap == "::"
	case before == unspaced && after == unspaced:
		// A line may be wrapped in the middle of a word.
		return "", gap == "" || gap == " " || gap == "\n"
	}
	return "", false
}

func (t *tokenizer) term(word string) string {
	const mostRemembered = 1 << 17
	term, known := t.terms[word]
	if !known {
		if len(t.terms) == mostRemembered {
			clear(t.terms)
		}
		word = strings.Clone(word) // Or the map would keep the whole text alive.
		term = termOf(word)
		t.terms[word] = term
	}
	return term
}
