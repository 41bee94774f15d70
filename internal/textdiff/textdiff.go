// Package textdiff compares two versions of a text: first its paragraphs, and
// then the words of those that changed. A paragraph is a line that is not blank.
package textdiff

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Past either limit, what is left to compare counts as replaced whole. That
// is still true, though longer than it need be.
const (
	maxTime = 3 * time.Second
	// maxTokens bounds the paragraphs, or the words, between the first and
	// the last difference. It keeps the runes of match below the surrogates.
	maxTokens = 50_000
)

// A change replaces before[from:to] with after[newFrom:newTo].
type change struct{ from, to, newFrom, newTo int }

// match returns the fewest changes that turn one list of tokens into another.
func match(before, after []string, deadline time.Time) []change {
	all := change{0, len(before), 0, len(after)}
	for all.from < min(all.to, all.newTo) && before[all.from] == after[all.from] {
		all.from++
	}
	all.newFrom = all.from
	for all.from < min(all.to, all.newTo) && before[all.to-1] == after[all.newTo-1] {
		all.to--
		all.newTo--
	}
	before, after = before[all.from:all.to], after[all.newFrom:all.newTo]
	differ := diffmatchpatch.New()
	differ.DiffTimeout = time.Until(deadline)
	switch size := len(before) + len(after); {
	case size == 0:
		return nil
	case size > maxTokens, differ.DiffTimeout <= 0:
		return []change{all}
	}

	// The library compares runes, so each distinct token is given one.
	codes := map[string]rune{}
	var changes []change
	at, newAt := all.from, all.newFrom
	for _, d := range differ.DiffMainRunes(encode(before, codes), encode(after, codes), false) {
		c, n := change{at, at, newAt, newAt}, utf8.RuneCountInString(d.Text)
		if d.Type != diffmatchpatch.DiffInsert {
			at += n
		}
		if d.Type != diffmatchpatch.DiffDelete {
			newAt += n
		}
		if d.Type == diffmatchpatch.DiffEqual || n == 0 {
			continue
		}
		if last := len(changes) - 1; last >= 0 && changes[last].to == c.from {
			c, changes = changes[last], changes[:last]
		}
		c.to, c.newTo = at, newAt
		changes = append(changes, c)
	}
	return changes
}

func encode(tokens []string, codes map[string]rune) []rune {
	runes := make([]rune, len(tokens))
	for i, token := range tokens {
		if codes[token] == 0 {
			codes[token] = rune(len(codes) + 1)
		}
		runes[i] = codes[token]
	}
	return runes
}

// paragraphs returns the lines that are not blank, each with a line feed.
func paragraphs(text string) (all []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			all = append(all, line+"\n")
		}
	}
	return all
}

// Equal reports whether two texts have the same paragraphs.
func Equal(before, after string) bool {
	return strings.Join(paragraphs(before), "") == strings.Join(paragraphs(after), "")
}
