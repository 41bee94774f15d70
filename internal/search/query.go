package search

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxQueryLength = 500
	quotes         = `"“”„«»＂`
	titlePrefix    = "title:"
)

// An expression is a parsed query. A record matches if it has a clause from
// each group of wanted, and no clause of excluded.
type expression struct {
	wanted   [][]clause
	excluded []clause
}

// A clause is a word or a quoted phrase of a query. All its phrases must occur.
// It has several if it is a word in mixed scripts, such as Python爬虫.
type clause struct {
	phrases   []phrase
	titleOnly bool
}

// A phrase is tokens that must occur as far apart as their positions, of which the first is 0.
type phrase []token

// phrases returns all that a match may be marked for.
func (e expression) phrases() (all []phrase) {
	for _, c := range slices.Concat(e.wanted...) {
		all = append(all, c.phrases...)
	}
	return all
}

// Check returns the error that Search would give if the query is malformed. It
// needs no index, and so can spare the wait for one.
func (q Query) Check() error {
	_, err := q.parse()
	return err
}

func badQuery(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadQuery, fmt.Sprintf(format, args...))
}

func (q Query) parse() (expression, error) {
	switch {
	case q.Kind != "" && q.Kind != Pages && q.Kind != Items:
		return expression{}, badQuery("the kind %q is neither %s nor %s", q.Kind, Pages, Items)
	case q.Kind == Pages && q.Feed+q.Tag != "":
		return expression{}, badQuery("a feed or a tag selects items, not pages")
	case q.Offset < 0 || q.Limit < 0:
		return expression{}, badQuery("the offset and the limit cannot be negative")
	}
	e, err := parseText(q.Text)
	if err == nil && len(e.wanted) == 0 {
		err = badQuery("it only excludes; add a word to search for")
	}
	return e, err
}

func parseText(text string) (e expression, _ error) {
	if !utf8.ValidString(text) {
		return e, badQuery("it is not valid UTF-8")
	} else if utf8.RuneCountInString(text) > maxQueryLength {
		return e, badQuery("it is longer than %d characters", maxQueryLength)
	}
	words := newTokenizer()
	var afterOR, afterExclusion bool
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		// Two dashes begin an option's name, which people do search for.
		excluded := text[0] == '-' && !strings.HasPrefix(text, "--")
		if excluded {
			text = text[1:]
		}
		titleOnly := len(text) > len(titlePrefix) && strings.EqualFold(text[:len(titlePrefix)], titlePrefix) && text[len(titlePrefix)] != ':'
		if titleOnly {
			text = strings.TrimSpace(text[len(titlePrefix):])
		}
		part, rest, quoted, err := cutPart(text)
		if err != nil {
			return e, err
		}
		text = rest
		// At either end, as in "Portland OR", it is a word.
		if part == "OR" && !quoted && !excluded && !titleOnly && rest != "" && len(e.wanted)+len(e.excluded) > 0 {
			afterOR = true
			continue
		}
		c := clause{phrasesOf(words, part, quoted), titleOnly}
		switch last := len(e.wanted) - 1; {
		case len(c.phrases) == 0:
			continue
		case afterOR && (excluded || afterExclusion):
			return e, badQuery("OR cannot join an exclusion; to leave out two words, write -one -other")
		case afterOR:
			e.wanted[last] = append(e.wanted[last], c)
		case excluded:
			e.excluded = append(e.excluded, c)
		default:
			e.wanted = append(e.wanted, []clause{c})
		}
		afterOR, afterExclusion = false, excluded
	}
	if len(e.wanted)+len(e.excluded) == 0 {
		return e, badQuery("it has no word to search for")
	}
	return e, nil
}

// cutPart splits text after its first word or quoted phrase.
func cutPart(text string) (part, rest string, quoted bool, _ error) {
	isQuote := func(r rune) bool { return strings.ContainsRune(quotes, r) }
	if first, size := utf8.DecodeRuneInString(text); isQuote(first) {
		length := strings.IndexFunc(text[size:], isQuote)
		if length < 0 {
			return "", "", true, badQuery("the phrase %s has no closing quote", text)
		}
		_, closing := utf8.DecodeRuneInString(text[size+length:])
		return text[size : size+length], text[size+length+closing:], true, nil
	}
	if end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isQuote(r) }); end >= 0 {
		return text[:end], text[end:], false, nil
	}
	return text, "", false, nil
}

// phrasesOf splits an unquoted word where it enters or leaves a script without
// spaces, since writers of those scripts put no space between a query's words there.
func phrasesOf(words *tokenizer, part string, quoted bool) (phrases []phrase) {
	from, previous := 0, separator
	for start, end, class := nextUnit(part, 0); class != separator && !quoted; start, end, class = nextUnit(part, end) {
		if first, _ := utf8.DecodeRuneInString(part[start:]); unicode.IsDigit(first) {
			continue // 3月 and 第2章 are single words.
		}
		if previous != separator && (class == unspaced) != (previous == unspaced) {
			phrases, from = append(phrases, phraseOf(words, part[from:start])), start
		}
		previous = class
	}
	if last := phraseOf(words, part[from:]); len(last) > 0 {
		phrases = append(phrases, last)
	}
	return phrases
}

// phraseOf returns the tokens of a text, less those that others cover.
func phraseOf(words *tokenizer, text string) (tokens phrase) {
	for next := range words.tokens(strings.Join(strings.Fields(text), " ")) {
		next.position--
		if next.covers > 0 {
			tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.covers == 0 && t.position >= next.position })
		}
		tokens = append(tokens, next)
	}
	return tokens
}
