package maincontent

import (
	"iter"
	"math"
)

// Weights say how much each word speaks for content, or against it.
type Weights map[string]float32

// A Vocabulary weighs the words in the names of elements, and those in text.
type Vocabulary struct {
	Names, Text Weights
}

// isWrapper is true of an element around nearly all of a page. Its names, such
// as "has-sidebar", tell no block from another.
func (p *Page) isWrapper(e int) bool {
	return p.elements[e].depth <= 2 || p.within(e).words*100 >= p.within(0).words*97 && p.elements[e].inside == 0
}

// Names yields the names of the elements around block i, each with its share.
func (p *Page) Names(i int) iter.Seq2[string, float32] {
	return func(yield func(string, float32) bool) {
		for e := p.Blocks[i].owner; e >= 0 && !p.isWrapper(e); e = p.elements[e].parent {
			for _, name := range p.elements[e].names {
				if !yield(name, shareOfEach(p.elements[e].names)) {
					return
				}
			}
		}
	}
}

// Text yields the first words of block i, each with its share.
func (p *Page) Text(i int) iter.Seq2[string, float32] {
	const most = 40
	return func(yield func(string, float32) bool) {
		words := p.Blocks[i].Words
		words = words[:min(len(words), most)]
		share := shareOfEach(words)
		for _, word := range words {
			if !yield(word, share) {
				return
			}
		}
	}
}

func shareOfEach(words []string) float32 { return float32(1 / math.Sqrt(float64(len(words)))) }

// A nameScore weighs the names of an element and of those above it.
type nameScore struct {
	sum, lowest, highest float32
	near                 float32 // a sum in which each step up counts for less
}

func (p *Page) nameScores(weights Weights) []nameScore {
	scores := make([]nameScore, len(p.elements))
	for i, e := range p.elements {
		if e.parent < 0 || p.isWrapper(i) {
			continue
		}
		var own float32
		for _, name := range e.names {
			own += weights[name]
		}
		if own != 0 {
			own *= shareOfEach(e.names)
		}
		above := scores[e.parent]
		scores[i] = nameScore{above.sum + own, min(above.lowest, own), max(above.highest, own), own + above.near*0.6}
	}
	return scores
}

// textScores weighs each block's words. known is the share of the page's words
// that have a weight, which is low for a language that the model has not seen.
func (p *Page) textScores(weights Weights) (scores []float32, known float32) {
	scores = make([]float32, len(p.Blocks))
	var found, all int
	for i := range p.Blocks {
		for word, share := range p.Text(i) {
			weight, ok := weights[word]
			scores[i] += weight * share
			if all++; ok {
				found++
			}
		}
	}
	return scores, ratio(found, all)
}
