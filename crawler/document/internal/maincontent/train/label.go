package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document/internal/maincontent"
)

// A reference is a page's known content, whose words blocks claim. Each word
// is claimed once, so a menu gets no credit for repeating a heading.
type reference struct {
	words   []string
	at      map[string][]int
	starts  []bool // whether a line or a cell starts at each word
	claimed []bool
}

func newReference(text string) *reference {
	r := &reference{at: map[string][]int{}}
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '|' || c == '\t' }) {
		start := len(r.words)
		r.words = maincontent.AppendWords(r.words, line)
		for i := start; i < len(r.words); i++ {
			r.starts, r.at[r.words[i]] = append(r.starts, i == start), append(r.at[r.words[i]], i)
		}
	}
	r.starts, r.claimed = append(r.starts, true), make([]bool, len(r.words)+1)
	return r
}

// claim takes the runs of words that the reference has, and returns their share.
func (r *reference) claim(words []string) float32 {
	const run = 4 // A shorter match inside a line may be chance.
	var runs [][2]int
	found := 0
	for i := 0; i < len(words); {
		start, length := r.longestMatch(words[i:], run)
		if length < min(run, len(words)) {
			i++
			continue
		}
		r.mark(start, length, true)
		runs, found, i = append(runs, [2]int{start, length}), found+length, i+length
	}
	if found*3 < len(words) {
		for _, taken := range runs {
			r.mark(taken[0], taken[1], false)
		}
		return 0
	}
	return float32(found) / float32(max(len(words), 1))
}

func (r *reference) mark(start, length int, claimed bool) {
	for i := range length {
		r.claimed[start+i] = claimed
	}
}

func (r *reference) longestMatch(words []string, run int) (start, length int) {
	for _, at := range r.at[words[0]] {
		n := 0
		for n < len(words) && at+n < len(r.words) && !r.claimed[at+n] && r.words[at+n] == words[n] {
			n++
		}
		if n > length && (n >= run || r.starts[at] || r.starts[at+n] || r.claimed[at-1] || r.claimed[at+n]) {
			start, length = at, n
		}
	}
	return start, length
}

// labels returns the share of each block that is in the known content. Long
// blocks claim their words first, and then short ones that are near to those.
func labels(blocks []maincontent.Block, text string) []float32 {
	r, shares := newReference(text), make([]float32, len(blocks))
	longest := int(^uint(0) >> 1)
	for _, shortest := range []int{12, 4, 1} {
		var turn []int
		for i := range blocks {
			if n := len(blocks[i].Words); n >= shortest && n < longest {
				turn = append(turn, i)
			}
		}
		far := distances(shares)
		for i := range blocks {
			if blocks[i].IsLink() {
				far[i] += 3
			}
		}
		slices.SortStableFunc(turn, func(a, b int) int { return cmp.Compare(far[a], far[b]) })
		for _, i := range turn {
			shares[i] = r.claim(blocks[i].Words)
		}
		longest = shortest
	}
	return shares
}

// distances says how many blocks each is from one that is content.
func distances(shares []float32) []int {
	far, since := make([]int, len(shares)), len(shares)
	step := func(i int) int {
		if since++; shares[i] > 0.5 {
			since = 0
		}
		return since
	}
	for i := range shares {
		far[i] = step(i)
	}
	since = len(shares)
	for i := range slices.Backward(shares) {
		far[i] = min(far[i], step(i))
	}
	return far
}

// f1 is WCXB's measure: the harmonic mean of precision and recall, over words.
func f1(got, want []string) float64 {
	if len(want) == 0 {
		return float64(1 - min(len(got), 1))
	}
	left, common := map[string]int{}, 0
	for _, word := range want {
		left[word]++
	}
	for _, word := range got {
		if left[word] > 0 {
			left[word]--
			common++
		}
	}
	return 2 * float64(common) / float64(len(got)+len(want))
}
