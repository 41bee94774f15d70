package main

import (
	"iter"
	"math"
	"math/rand/v2"

	"github.com/tiptoe/tiptoe/crawler/document/internal/maincontent"
)

// A term is one word of a block, by its number in a wordModel.
type term struct {
	word  int32
	share float32
}

// A wordModel learns a weight for each word, by logistic regression.
type wordModel struct {
	words []string
	terms [][]term // of each sample
}

type wordsOf func(*maincontent.Page, int) iter.Seq2[string, float32]

// newWordModel takes only the words that many sites use, so that the model
// knows nothing of any one site.
func newWordModel(samples []sample, of wordsOf, leastSites int) *wordModel {
	type use struct {
		word string
		site uint32
	}
	m, seen, sites, numbers := &wordModel{}, map[use]bool{}, map[string]int{}, map[string]int32{}
	for _, s := range samples {
		for word := range of(s.page.Page, s.block) {
			if sites[word] >= leastSites || seen[use{word, s.page.site}] || word[0] <= '9' {
				continue
			}
			seen[use{word, s.page.site}] = true
			if sites[word]++; sites[word] == leastSites {
				numbers[word], m.words = int32(len(m.words)), append(m.words, word)
			}
		}
	}
	m.terms = make([][]term, len(samples))
	for i, s := range samples {
		for word, share := range of(s.page.Page, s.block) {
			if number, ok := numbers[word]; ok {
				m.terms[i] = append(m.terms[i], term{number, share})
			}
		}
	}
	return m
}

// fit learns from the samples outside one fold, by AdaGrad.
func (m *wordModel) fit(samples []sample, without int) maincontent.Weights {
	const (
		passes, rate = 2, 0.12
		damping      = 2 // keeps the first steps for a rare word small
	)
	weights, squares := make([]float32, len(m.words)), make([]float32, len(m.words))
	var bias float32
	random := rand.New(rand.NewPCG(1, 1))
	for range passes {
		for _, i := range random.Perm(len(samples)) {
			s := samples[i]
			if s.fold == without {
				continue
			}
			sum := bias
			for _, t := range m.terms[i] {
				sum += weights[t.word] * t.share
			}
			slope := (maincontent.Chance(sum) - s.label) * s.weight
			bias -= slope * 0.002
			for _, t := range m.terms[i] {
				step := slope * t.share
				squares[t.word] += step * step
				weights[t.word] -= rate * step / float32(math.Sqrt(float64(squares[t.word]+damping)))
			}
		}
	}
	named := maincontent.Weights{}
	for i, word := range m.words {
		named[word] = float32(math.Round(float64(weights[i])*100) / 100)
	}
	return named
}
