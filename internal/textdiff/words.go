package textdiff

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// An Edit is a run of text that stayed, and then one that was replaced.
type Edit struct{ Same, Removed, Added string }

// Compare returns the edits that turn one text into another, or nil if the two
// are [Equal]. Each paragraph ends with a line feed.
func Compare(before, after string) []Edit {
	deadline := time.Now().Add(maxTime)
	old, now := paragraphs(before), paragraphs(after)
	var edits []Edit
	same, at := "", 0
	for _, block := range match(old, now, deadline) {
		same += join(old[at:block.from])
		at = block.to
		removed, added := words(join(old[block.from:block.to])), words(join(now[block.newFrom:block.newTo]))
		word := 0
		for _, c := range phrases(removed, match(removed, added, deadline)) {
			edits = append(edits, Edit{same + join(removed[word:c.from]), join(removed[c.from:c.to]), join(added[c.newFrom:c.newTo])})
			same, word = "", c.to
		}
		same += join(removed[word:])
	}
	if edits == nil {
		return nil
	}
	return append(edits, Edit{Same: same + join(old[at:])})
}

func join(tokens []string) string { return strings.Join(tokens, "") }

// phrases joins changes that only a space, or a chance word or two, keeps apart.
// A rewritten sentence reads better as one change than as one for each word.
func phrases(before []string, changes []change) (joined []change) {
	const longestChance = 5 // two words, and the spaces around them
	size := func(c change) int { return max(c.to-c.from, c.newTo-c.newFrom) }
	for _, c := range changes {
		for len(joined) > 0 {
			last := joined[len(joined)-1]
			between := before[last.to:c.from]
			byChance := len(between) <= min(longestChance, size(last), size(c))
			if (!byChance || join(between) == "\n") && join(between) != " " {
				break
			}
			c.from, c.newFrom, joined = last.from, last.newFrom, joined[:len(joined)-1]
		}
		joined = append(joined, c)
	}
	return joined
}

// words splits text into words, numbers such as 4.99, and single other
// characters. Scripts that are written without spaces are split at each letter.
func words(text string) (all []string) {
	start, inWord, previous := 0, false, rune(0)
	for at, r := range text {
		letter := unicode.In(r, unicode.Letter, unicode.Digit) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		if unicode.IsDigit(previous) && strings.ContainsRune(".,:", r) {
			next, _ := utf8.DecodeRuneInString(text[at+1:])
			letter = unicode.IsDigit(next)
		}
		if unicode.IsMark(r) {
			continue
		}
		if at > 0 && (!letter || !inWord) {
			all, start = append(all, text[start:at]), at
		}
		inWord, previous = letter, r
	}
	if text != "" {
		all = append(all, text[start:])
	}
	return all
}
