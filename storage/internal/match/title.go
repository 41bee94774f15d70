package match

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// isCorrection reports whether two titles differ only as a correction would make
// them: in case, accents or punctuation, by a small word, or by a typo in one or
// two words. A different number always makes a different title.
func isCorrection(before, after string) bool {
	a, b := titleWords(before), titleWords(after)
	if len(a) == 0 || len(b) == 0 || !slices.Equal(numbers(a), numbers(b)) {
		return false
	}
	if strings.Join(a, "") == strings.Join(b, "") {
		return true
	}
	a, b = withoutCommonEnds(a, b)
	if len(a) != len(b) {
		const smallWord = 3
		added := slices.Concat(a, b)
		return len(added) == 1 && len(added[0]) > 1 && len(added[0]) <= smallWord
	}
	typos := 0
	for i := range a {
		if a[i] == b[i] {
			continue
		}
		if typos++; typos > 2 || !isTypo([]rune(a[i]), []rune(b[i])) {
			return false
		}
	}
	return true
}

func titleWords(title string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(title))
	return strings.FieldsFunc(norm.NFC.String(plain), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) && r != '#' })
}

// numbers returns the numerals of each word that has some: digits, Roman
// numerals, and the Chinese characters that count or name parts.
func numbers(words []string) (found []string) {
	for _, word := range words {
		if strings.Trim(word, "ivx") != "" {
			word = strings.Map(func(r rune) rune {
				if unicode.IsNumber(r) || strings.ContainsRune("〇零一二三四五六七八九十百千万上中下前後后", r) {
					return r
				}
				return -1
			}, word)
		}
		if word != "" {
			found = append(found, word)
		}
	}
	return found
}

// isTypo reports whether one letter was added, dropped or replaced, or two were
// swapped. In a short word most such changes make another word.
func isTypo(a, b []rune) bool {
	longest := max(len(a), len(b))
	a, b = withoutCommonEnds(a, b)
	switch {
	case len(a) == 2 && len(b) == 2:
		return longest >= 3 && a[0] == b[1] && a[1] == b[0]
	case len(a)+len(b) == 1:
		return longest >= 4
	}
	return len(a) == 1 && len(b) == 1 && longest >= 5
}

func withoutCommonEnds[T comparable](a, b []T) (restOfA, restOfB []T) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}
