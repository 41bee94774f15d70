package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These are in bytes, which gives wide scripts fewer characters, as it should.
const (
	snippetLength = 200
	snippetLead   = 60
	// A snippet's edge moves up to this far, so as not to cut a word.
	snippetSlack = 24
)

// A span is where a text has one of the phrases.
type span struct{ start, end, phrase int }

// snippet returns the part of a text that has the most phrases, or else its start.
func snippet(words *tokenizer, text string, phrases []phrase) (fragments []Fragment) {
	spans := findSpans(words, text, phrases)
	start, end := 0, snippetLength
	if len(spans) > 0 {
		best := densest(spans)
		start = max(min(best.start-snippetLead, len(text)-snippetLength), 0)
		end = max(start+snippetLength, min(best.end, start+4*snippetLength))
	}
	start, end = edge(text, start, -1), edge(text, end, +1)

	add := func(piece string, match bool) {
		if last := len(fragments) - 1; last >= 0 && fragments[last].Match == match {
			fragments[last].Text += piece
		} else if piece != "" {
			fragments = append(fragments, Fragment{piece, match})
		}
	}
	at := start
	if start > 0 {
		add("…", false)
	}
	for _, s := range spans {
		if from, to := max(s.start, at), min(s.end, end); from < to {
			add(text[at:from], false)
			add(text[from:to], true)
			at = to
		}
	}
	add(text[at:end], false)
	if end < len(text) {
		add("…", false)
	}
	for i := range fragments {
		fragments[i].Text = oneLine(fragments[i].Text)
	}
	return fragments
}

// places holds the tokens of a text that some phrases need, by their terms.
type places map[string][]token

func findPlaces(words *tokenizer, text string, phrases []phrase) places {
	found := places{}
	for _, t := range slices.Concat(phrases...) {
		found[t.term] = nil
	}
	for t := range words.tokens(text) {
		if earlier, wanted := found[t.term]; wanted {
			found[t.term] = append(earlier, t)
		}
	}
	return found
}

// spans returns where a phrase occurs, labelled with its number.
func (found places) spans(p phrase, number int) (spans []span) {
candidates:
	for _, first := range found[p[0].term] {
		end := first.end
		for _, t := range p[1:] {
			at, ok := slices.BinarySearchFunc(found[t.term], first.position+t.position, func(t token, position int) int {
				return cmp.Compare(t.position, position)
			})
			if !ok {
				continue candidates
			}
			end = max(end, found[t.term][at].end)
		}
		spans = append(spans, span{first.start, end, number})
	}
	return spans
}

// findSpans returns where the phrases occur, in order.
func findSpans(words *tokenizer, text string, phrases []phrase) (spans []span) {
	found := findPlaces(words, text, phrases)
	for i, p := range phrases {
		spans = append(spans, found.spans(p, i)...)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

// densest returns the first span that has the most different phrases close after it.
func densest(spans []span) (best span) {
	near, most, next := map[int]int{}, 0, 0
	for _, s := range spans {
		for ; next < len(spans) && spans[next].start < s.start+snippetLength-snippetLead; next++ {
			near[spans[next].phrase]++
		}
		if len(near) > most {
			best, most = s, len(near)
		}
		if near[s.phrase]--; near[s.phrase] == 0 {
			delete(near, s.phrase)
		}
	}
	return best
}

// edge moves an offset outwards to the end of a word or, failing that, of a character.
func edge(text string, offset, direction int) int {
	isSpace := func(at int) bool { return at < 0 || at >= len(text) || text[at] == ' ' || text[at] == '\n' }
	offset = min(offset, len(text))
	for moved := range snippetSlack {
		if at := offset + moved*direction; isSpace(at + min(direction, 0)) {
			return at
		}
	}
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset += direction
	}
	return offset
}

// oneLine turns each run of white space and control characters into one space.
func oneLine(text string) string {
	afterSpace := false
	return strings.Map(func(r rune) rune {
		repeated := afterSpace
		if afterSpace = unicode.IsSpace(r) || unicode.IsControl(r); !afterSpace {
			return r
		} else if repeated {
			return -1
		}
		return ' '
	}, text)
}
